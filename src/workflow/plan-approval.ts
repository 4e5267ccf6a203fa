import { requireContract } from '../authority/in-force.js';
import { type Quorum, validApprovals } from '../gate/approvals.js';
import { childOf } from '../ledger/indexing.js';
import { everyEntry, type View } from '../ledger/view.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';

interface Opened {
  readonly trigger: Entry<'trigger'>;
  readonly workflow: Entry<'workflow'>;
}

export async function quorumOfPlan(view: View, { trigger, workflow }: Opened): Promise<Quorum> {
  const { allowOwn } = (await requireContract(view)).contract.approvals;
  return { roles: workflow.body.approvers ?? [], count: 1, excluded: allowOwn ? undefined : trigger.body.person };
}

/** Only the approvals that count now. */
export async function answersTo(
  view: View,
  opened: Opened,
  plan: Id,
): Promise<{ approvals: Entry<'approval'>[]; rejection?: Entry }> {
  const children = await view.fold(childOf(plan), everyEntry);
  const signed = {
    proposal: (await view.get(plan)) as Entry<'plan'>,
    approvals: children.filter((child) => child.kind === 'approval'),
  };
  return {
    approvals: await validApprovals(view, signed, await quorumOfPlan(view, opened)),
    rejection: children.find(({ kind }) => kind === 'rejection'),
  };
}

export async function rejectionReason(view: View, rejection: Entry): Promise<string> {
  const { reason } = await view.payloadsOf(rejection);
  return `A person rejected it${reason === undefined ? '.' : `: ${reason}`}`;
}
