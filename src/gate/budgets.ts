import type { GrantChain } from '../authority/standing.js';
import { argumentAt } from '../contract/argument-path.js';
import type { Budget, Tool } from '../contract/contract.js';
import type { Fold, View } from '../ledger/view.js';
import type { Body } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { Denial } from '../model/reasons.js';
import { charged } from './index-gate.js';

/** What a call would cost one budget. `by` is the value whose allowance pays. */
export interface Cost {
  readonly budget: Budget;
  readonly amount: number;
  readonly by?: string;
}

/** One account that a cost falls on: its allowance, and what it has spent in millionths. */
export interface Balance {
  readonly cost: Cost;
  readonly max: number;
  readonly spent: bigint;
}

/** What the budgets and the business key read from a call. One that lacks an argument would otherwise dodge a limit. */
export function readArguments(
  tool: Tool | undefined,
  args: Json,
): { costs: Cost[]; businessKey?: string[]; missing?: Denial } {
  const costs: Cost[] = [];
  for (const budget of tool?.budgets ?? []) {
    const amount = budget.sum === undefined ? 1 : argumentAt(args, budget.sum);
    if (typeof amount !== 'number' || amount < 0) return lacking(budget.sum, 'a number, zero or more', budget.name);
    const by = budget.by === undefined ? undefined : keyAt(args, budget.by);
    if (by === '') return lacking(budget.by, 'a text or a number', budget.name);
    costs.push({ budget, amount, by });
  }
  const absent = tool?.businessKey?.find((path) => keyAt(args, path) === '');
  if (absent !== undefined) return lacking(absent, 'a text or a number');
  return { costs, businessKey: tool?.businessKey?.map((path) => keyAt(args, path)) };
}

/**
 * Letters and digits alone, so that `INV-7`, `inv 7` and `ＩＮＶ７` are one key. So are -5 and 5, which errs
 * towards stopping a call. It uses capitals, because the lower case of a Greek sigma depends on the next letter.
 */
function keyAt(args: Json, path: string): string {
  const value = argumentAt(args, path);
  if (typeof value !== 'string' && typeof value !== 'number') return '';
  return String(value)
    .normalize('NFKD')
    .toUpperCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

function lacking(path: string | undefined, what: string, budget?: string): { costs: Cost[]; missing: Denial } {
  const reader = budget === undefined ? 'The business key' : `The budget "${budget}"`;
  const message = `${reader} needs the argument "${path}" to be ${what}.`;
  return { costs: [], missing: { reason: 'invalid-arguments', rule: budget, message } };
}

/** What one account has spent over a sliding window. */
export class Spending {
  readonly #windowMs: number;
  readonly #charges: { time: number; amount: bigint }[] = [];
  #oldest = 0;
  #total = 0n;

  constructor(windowMs: number) {
    this.#windowMs = windowMs;
  }

  /** Times never run backwards, here or in `totalAt`. */
  add(time: number, amount: number): this {
    this.#charges.push({ time, amount: millionths(amount) });
    this.#total += millionths(amount);
    return this.#slideTo(time);
  }

  totalAt(now: number): bigint {
    return this.#slideTo(now).#total;
  }

  #slideTo(now: number): this {
    for (
      let old = this.#charges[this.#oldest];
      old && old.time <= now - this.#windowMs;
      old = this.#charges[++this.#oldest]
    ) {
      this.#total -= old.amount;
    }
    if (this.#oldest > this.#charges.length / 2) {
      this.#charges.splice(0, this.#oldest);
      this.#oldest = 0;
    }
    return this;
  }
}

/** Sums are kept in whole millionths, so that 0.1 and 0.2 fit a budget of 0.3 and no error builds up. */
function millionths(amount: number): bigint {
  return BigInt(Math.trunc(amount)) * 1_000_000n + BigInt(Math.round((amount % 1) * 1e6));
}

export function overBudget(balances: readonly Balance[]): Denial | undefined {
  const over = balances.find(({ cost, max, spent }) => spent + millionths(cost.amount) > millionths(max));
  if (!over) return undefined;
  const { cost, max, spent } = over;
  const { budget, amount } = cost;
  const whose = budget.by === undefined ? '' : ` for this ${budget.by}`;
  const message = `The budget "${budget.name}" allows ${max}${whose}; ${Number(spent) / 1e6} is used, and this call needs ${amount}.`;
  return { reason: 'over-budget', rule: budget.name, message };
}

/** The whole tree shares the account of its root. A grant with a lower allowance has one too, for its own subtree. */
function accountsOf(chain: GrantChain, { name, max }: Budget): { id: Id; max: number }[] {
  const lower = chain.flatMap(
    ({ id, body }) => body.budgets?.filter(({ budget }) => budget === name).map(({ max }) => ({ id, max })) ?? [],
  );
  return [...chain.slice(0, 1).map(({ id, body }) => ({ id: body.account ?? id, max })), ...lower];
}

function keyOf(view: View, { budget, by }: Cost): Id | null {
  return by === undefined ? null : view.digest('budget', budget.name, by);
}

export async function balancesOf(view: View, chain: GrantChain, costs: readonly Cost[]): Promise<Balance[]> {
  const balances: Balance[] = [];
  for (const cost of costs) {
    const keys = new Set([null, keyOf(view, cost)]);
    for (const { id, max } of accountsOf(chain, cost.budget)) {
      let spent = 0n;
      for (const key of keys)
        spent += (await view.fold(charged(cost.budget.name, id, key), spendingOf(cost.budget))).totalAt(view.now);
      balances.push({ cost, max, spent });
    }
  }
  return balances;
}

/** The charges for an admission's body, and their keys for its payload. */
export function chargesFor(
  view: View,
  chain: GrantChain,
  costs: readonly Cost[],
): { charges: Body<'admission'>['charges']; keys: (Id | null)[] | undefined } {
  const charges = costs.map(({ budget, amount }) => ({
    budget: budget.name,
    amount,
    accounts: [...new Set(accountsOf(chain, budget).map(({ id }) => id))],
  }));
  const isKeyed = costs.some(({ by }) => by !== undefined);
  return {
    charges: costs.length > 0 ? charges : undefined,
    keys: isKeyed ? costs.map((cost) => keyOf(view, cost)) : undefined,
  };
}

// The ledger caches a fold's state for as long as it is asked with the same fold.
const folds = new WeakMap<Budget, Fold<Spending>>();

function spendingOf(budget: Budget): Fold<Spending> {
  const fold: Fold<Spending> = folds.get(budget) ?? {
    windowMs: budget.perMs,
    initial: () => new Spending(budget.perMs),
    apply(spending, entry) {
      const charge =
        entry.kind === 'admission' ? entry.body.charges?.find((each) => each.budget === budget.name) : undefined;
      return charge ? spending.add(entry.time, charge.amount) : spending;
    },
  };
  folds.set(budget, fold);
  return fold;
}
