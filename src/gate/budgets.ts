import type { GrantChain } from '../authority/standing.js';
import type { Budget } from '../contract/contract.js';
import type { Fold, View } from '../ledger/view.js';
import type { Body } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Denial } from '../model/reasons.js';
import type { Cost } from './argument-keys.js';
import { charged } from './index-gate.js';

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

export function overBudget({ budget, amount }: Cost, spent: bigint, max: number): Denial | undefined {
  if (spent + millionths(amount) <= millionths(max)) return undefined;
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

export async function budgetDenial(view: View, chain: GrantChain, costs: readonly Cost[]): Promise<Denial | undefined> {
  for (const cost of costs) {
    const keys = new Set([null, keyOf(view, cost)]);
    for (const { id, max } of accountsOf(chain, cost.budget)) {
      let spent = 0n;
      for (const key of keys)
        spent += (await view.fold(charged(cost.budget.name, id, key), spendingOf(cost.budget))).totalAt(view.now);
      const denial = overBudget(cost, spent, max);
      if (denial) return denial;
    }
  }
  return undefined;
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
