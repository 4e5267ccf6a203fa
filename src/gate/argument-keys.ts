import { argumentAt } from '../contract/argument-path.js';
import type { Budget, Tool } from '../contract/contract.js';
import type { Json } from '../model/json.js';
import type { Denial } from '../model/reasons.js';

/** What a call would cost one budget. `by` is the value whose allowance pays. */
export interface Cost {
  readonly budget: Budget;
  readonly amount: number;
  readonly by?: string;
}

/** What the contract reads from a call's arguments. */
export interface ArgumentKeys {
  readonly costs: readonly Cost[];
  readonly businessKey?: readonly string[];
}

/** A call that lacks one of them is denied, since leaving it out would otherwise dodge a limit. */
export function argumentKeys(tool: Tool, args: Json): ArgumentKeys | Denial {
  const costs: Cost[] = [];
  for (const budget of tool.budgets) {
    const amount = budget.sum === undefined ? 1 : argumentAt(args, budget.sum);
    if (typeof amount !== 'number' || amount < 0) return lacking(budget.sum, 'a number, zero or more', budget.name);
    const by = budget.by === undefined ? undefined : keyAt(args, budget.by);
    if (by === '') return lacking(budget.by, 'a text or a number', budget.name);
    costs.push({ budget, amount, by });
  }
  const missing = tool.businessKey?.find((path) => keyAt(args, path) === '');
  if (missing !== undefined) return lacking(missing, 'a text or a number');
  return { costs, businessKey: tool.businessKey?.map((path) => keyAt(args, path)) };
}

/**
 * Letters and digits alone, so that `INV-7`, `inv 7` and `ＩＮＶ７` are one key. So are -5 and 5: taking two for one
 * only stops more. In capitals, since a small sigma is spelled by what follows it.
 */
function keyAt(args: Json, path: string): string {
  const value = argumentAt(args, path);
  if (typeof value !== 'string' && typeof value !== 'number') return '';
  return String(value)
    .normalize('NFKD')
    .toUpperCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

function lacking(path: string | undefined, what: string, budget?: string): Denial {
  const reader = budget === undefined ? 'The business key' : `The budget "${budget}"`;
  return {
    reason: 'invalid-arguments',
    rule: budget,
    message: `${reader} needs the argument "${path}" to be ${what}.`,
  };
}
