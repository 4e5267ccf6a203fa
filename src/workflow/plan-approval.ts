// Who stands behind a plan: the people who approved it, and the ledger's key.

import { requireContract } from '../authority/in-force.js';
import { statementOf } from '../authority/signatures.js';
import type { Contract } from '../contract/contract.js';
import { countApprovals, type Quorum } from '../gate/approvals.js';
import { type Need, needOf } from '../gate/needs.js';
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

/** A plan that waits needs one signature. */
export function needOfPlan({ workflow }: Opened): Need {
  return { roles: workflow.body.approvers ?? [], count: 1 };
}

/** `plan` is the entry whose position decides which keys and roles count. */
export async function quorumOfPlan(view: View, opened: Opened, plan: Entry): Promise<Quorum> {
  const { allowOwn } = (await requireContract(view)).contract.approvals;
  return {
    needs: [needOfPlan(opened)],
    excluded: allowOwn ? undefined : opened.trigger.body.person,
    proposedAt: plan.seq,
  };
}

/** Only the approvals that count now. */
export async function answersTo(
  view: View,
  opened: Opened,
  plan: Id,
  need = needOfPlan(opened),
): Promise<{ approvals: Entry<'approval'>[]; rejection?: Entry }> {
  const children = await view.fold(childOf(plan), everyEntry);
  const proposal = (await view.get(plan)) as Entry<'plan'>;
  const signed = { proposal, approvals: children.filter((child) => child.kind === 'approval') };
  const quorum = { ...(await quorumOfPlan(view, opened, proposal)), needs: [need] };
  return {
    approvals: (await countApprovals(view, signed, quorum)).approvals,
    rejection: children.find(({ kind }) => kind === 'rejection'),
  };
}

export function isByNamedPlanner({ planners }: Contract, { trigger, workflow: { actor } }: Opened): boolean {
  return planners.includes(actor?.type === 'agent' ? actor.id : (trigger.body.agent as string));
}

/**
 * Whether the plan stands in for a check on the calls of this tool that it lists. Unless the contract names its planner,
 * it skips no signature: a tool that has approvers needs as many of them to have signed the plan.
 */
export async function confirmsCalls(view: View, opened: Opened, plan: Id, tool: string): Promise<boolean> {
  const { contract } = await requireContract(view);
  if (isByNamedPlanner(contract, opened)) return true;
  const need = needOf(contract.tools.get(tool));
  if (need.roles.length > 0) return (await answersTo(view, opened, plan, need)).approvals.length >= need.count;
  // Any agent can write a plan, so someone other than that agent must stand behind it.
  return opened.workflow.actor?.type !== 'agent' || (await answersTo(view, opened, plan)).approvals.length > 0;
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
