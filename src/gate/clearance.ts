import type { RunContext } from '../authority/context.js';
import { memberOf } from '../authority/enrolment.js';
import type { Contract, Tool } from '../contract/contract.js';
import type { View } from '../ledger/view.js';
import { type ArgumentKeys, argumentKeys } from './argument-keys.js';
import { budgetDenial } from './budgets.js';
import { applyPolicies, type Breach, type Call, type Permit, reach } from './verdict.js';

/** A call that is within its grants, its budgets and the policies. */
export interface Clearance extends ArgumentKeys {
  readonly tool: Tool;
  readonly permit: Permit;
}

/** Run when a call is proposed, and again when it is admitted. A retry has been charged, so it skips the budgets. */
export async function clear(
  view: View,
  contract: Contract,
  { chain, person }: RunContext,
  proposed: Pick<Call, 'tool' | 'arguments' | 'untrustedDestination'> & { readonly isRetry?: boolean },
): Promise<Clearance | Breach> {
  const call = { ...proposed, chain: chain.map(({ body }) => body), roles: (await memberOf(view, person)).roles };
  const tool = reach(contract, call);
  if ('reason' in tool) return tool;
  const keys = argumentKeys(tool, call.arguments);
  if ('reason' in keys) return keys;
  const over = proposed.isRetry ? undefined : await budgetDenial(view, chain, keys.costs);
  if (over) return over;
  const permit = applyPolicies(contract, call);
  return 'reason' in permit ? permit : { ...keys, tool, permit };
}
