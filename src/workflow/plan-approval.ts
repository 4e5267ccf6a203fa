// Who stands behind a plan: the people who approved it, and the ledger's key.

import { requireContract } from '../authority/in-force.js';
import { statementOf } from '../authority/signatures.js';
import { type Quorum, validApprovals } from '../gate/approvals.js';
import { childOf } from '../ledger/indexing.js';
import type { LedgerKeys } from '../ledger/keys.js';
import { everyEntry, type View } from '../ledger/view.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { canonicalJson } from '../model/json.js';
import { parseVerifierKey, type VerifierKey } from '../proof/note.js';
import { decode, encode, utf8, verifyEd25519 } from '../proof/primitives.js';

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

// The ledger's own key signs each plan that passes its checks: `custody-plan-v1`, a newline, the plan's statement as
// canonical JSON, and a newline. No checkpoint can start so, since a checkpoint's first line is the ledger's origin.
function signedText(origin: string, plan: Entry<'plan'>): string {
  return `custody-plan-v1\n${canonicalJson(statementOf(origin, plan))}\n`;
}

export function signPlan(keys: LedgerKeys, key: VerifierKey, plan: Entry<'plan'>): string {
  return encode(keys.require(key).sign(utf8(signedText(keys.genesis.origin, plan))), 'base64url');
}

/** `key` is the one that was in force at the plan. */
export function isPlanSigned(
  { origin, key }: { origin: string; key: string },
  plan: Entry<'plan'>,
  signature: string,
): boolean {
  const bytes = decode(signature, 'base64url');
  return !!bytes && verifyEd25519(parseVerifierKey(key).publicKey, utf8(signedText(origin, plan)), bytes);
}
