// `context.untrustedDestination` takes a search of the run, which is too slow for the lock. So a request first asks,
// under the lock, whether a search is due. If one is, it searches outside, and then comes back with the answer.

import { contextDenial, contextOf } from '../authority/context.js';
import { contractInForce, type InForce } from '../authority/in-force.js';
import type { Caller } from '../authority/tokens.js';
import { argumentAt } from '../contract/argument-path.js';
import type { Contract } from '../contract/contract.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import { isWaiting } from '../model/action.js';
import { type Entry, FORMAT_VERSION } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { ToolTrust } from '../origins/untrusted.js';
import { requireAction } from './actions.js';
import { isExecutorOf, mayRetry } from './admit.js';
import { approvalsFor } from './approvals.js';
import type { Proposal } from './proposal.js';

/** A search that must be made before the policies can judge a call. */
export interface Search {
  readonly status: 'unsearched';
  readonly inForce: InForce;
  readonly call: Entry<'action'>;
  readonly arguments: Json;
}

/** Later than everything that is recorded. */
const NOT_YET = Number.MAX_SAFE_INTEGER;

export async function searchBeforeProposal(
  transaction: Transaction,
  caller: Caller,
  proposal: Proposal,
): Promise<Search | undefined> {
  const { id, tool } = proposal;
  const inForce = await contractInForce(transaction);
  if (!inForce || !isAsked(inForce.contract, tool) || (await transaction.get(id))) return undefined;
  const context = await contextOf(transaction, caller, proposal);
  if (await contextDenial(transaction, context)) return undefined;
  const place = { ...context.links, v: FORMAT_VERSION, seq: NOT_YET, time: NOT_YET, id } as const;
  const call = { ...place, kind: 'action', basis: 'enforced', body: { tool } } as const;
  return { status: 'unsearched', inForce, call, arguments: proposal.arguments };
}

/** Only once the call could be admitted, since an executor asks again and again while it waits. */
export async function searchBeforeAdmission(view: View, caller: Caller, id: Id): Promise<Search | undefined> {
  const action = await requireAction(view, id);
  const { proposal: call } = action;
  const inForce = await contractInForce(view);
  if (!inForce || !isAsked(inForce.contract, call.body.tool) || !isExecutorOf(call, caller)) return undefined;
  const { contract } = inForce;
  if (inForce.entry.id !== call.body.contract) return undefined;
  if (!isWaiting(action) && !mayRetry(action, contract, view.now)) return undefined;
  const needsApprovals = contract.mode === 'enforce' && call.body.verdict === 'held';
  if (needsApprovals && !(await approvalsFor(view, contract, action))) return undefined;
  const { arguments: args = null } = await view.payloadsOf(call, ['arguments']);
  return { status: 'unsearched', inForce, call, arguments: args };
}

/** Undefined where no policy would read the answer. `trustIn` is for a source that spells tools in its own way. */
export async function searchDestinations(
  ledger: Ledger,
  contract: Contract,
  { call, tool, arguments: args }: { readonly call: Entry<'action'>; readonly tool: string; readonly arguments: Json },
  trustIn = (name: string): ToolTrust | undefined => contract.tools.get(name),
): Promise<boolean | undefined> {
  if (!isAsked(contract, tool)) return undefined;
  const { hasUntrustedDestination } = await import('../origins/untrusted.js');
  const values = contract.tools.get(tool)?.destinations.map((path) => argumentAt(args, path) ?? null) ?? [];
  return hasUntrustedDestination(ledger, { call, values, trustIn });
}

function isAsked({ tools, policies }: Contract, tool: string): boolean {
  return !!tools.get(tool)?.destinations.length && policies.reads(tool, 'untrustedDestination');
}
