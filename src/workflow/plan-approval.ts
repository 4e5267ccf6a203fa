// Who stands behind a plan: the people who approved it, or a planner that the contract names.

import { requireContract } from '../authority/in-force.js';
import type { Contract } from '../contract/contract.js';
import { countApprovals, type Quorum } from '../gate/approvals.js';
import { type Need, needOf } from '../gate/needs.js';
import { childOf } from '../ledger/indexing.js';
import { everyEntry, type View } from '../ledger/view.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Opening } from './opening.js';

/** A plan that waits needs one signature. */
export function needOfPlan({ workflow }: Opening): Need {
  return { roles: workflow.body.approvers ?? [], count: 1 };
}

/** `plan` is the entry whose position decides which keys and roles count. */
export async function quorumOfPlan(view: View, opening: Opening, plan: Entry): Promise<Quorum> {
  const { allowOwn } = (await requireContract(view)).contract.approvals;
  return {
    needs: [needOfPlan(opening)],
    excluded: allowOwn ? undefined : opening.trigger.body.person,
    proposedAt: plan.seq,
  };
}

/** Only the approvals that count now. */
export async function answersTo(
  view: View,
  opening: Opening,
  plan: Id,
  need = needOfPlan(opening),
): Promise<{ approvals: Entry<'approval'>[]; rejection?: Entry }> {
  const children = await view.fold(childOf(plan), everyEntry);
  const proposal = (await view.get(plan)) as Entry<'plan'>;
  const signed = { proposal, approvals: children.filter((child) => child.kind === 'approval') };
  const quorum = { ...(await quorumOfPlan(view, opening, proposal)), needs: [need] };
  return {
    approvals: (await countApprovals(view, signed, quorum)).approvals,
    rejection: children.find(({ kind }) => kind === 'rejection'),
  };
}

export function isByNamedPlanner({ planners }: Contract, { trigger, workflow: { actor } }: Opening): boolean {
  return planners.includes(actor?.type === 'agent' ? actor.id : (trigger.body.agent as string));
}

/**
 * Whether the plan stands in for a check on the calls of this tool that it lists. Unless the contract names its planner,
 * it skips no signature: a tool that has approvers needs as many of them to have signed the plan.
 */
export async function confirmsCalls(view: View, opening: Opening, plan: Id, tool: string): Promise<boolean> {
  const { contract } = await requireContract(view);
  if (isByNamedPlanner(contract, opening)) return true;
  const need = needOf(contract.tools.get(tool));
  if (need.roles.length > 0) return (await answersTo(view, opening, plan, need)).approvals.length >= need.count;
  // Any agent can write a plan, so someone other than that agent must stand behind it.
  return opening.workflow.actor?.type !== 'agent' || (await answersTo(view, opening, plan)).approvals.length > 0;
}

export async function rejectionReason(view: View, rejection: Entry): Promise<string> {
  const { reason } = await view.payloadsOf(rejection);
  return `A person rejected it${reason === undefined ? '.' : `: ${reason}`}`;
}
