// What a call costs, whose allowances pay for it, and whether they have room. Nothing here reads the ledger.
import type { GrantChain } from '../authority/standing.js';
import { argumentAt } from '../contract/argument-path.js';
import type { Budget, Contract, Tool } from '../contract/contract.js';
import { type Spelling, spellingAt } from '../contract/spelling.js';
import type { Digest } from '../ledger/indexing.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { Denial } from '../model/reasons.js';

/** What a call would cost one budget. `by` is the value whose allowance pays, as digests. */
export interface Cost {
  readonly budget: Budget;
  readonly amount: number;
  readonly by?: Spelling;
}

/** Who made a call. Its person is that of its grants. */
export interface Spender {
  readonly run: Id;
  readonly chain: GrantChain;
}

/** One allowance that a cost falls on, and what it has spent in millionths. */
export interface Balance {
  readonly cost: Cost;
  readonly of: Budget['scope'] | 'grant';
  readonly max: number;
  readonly spent: bigint;
}

/** As much of the cost as the arguments show. */
export function costOf(budget: Budget, args: Json, digest: Digest): Partial<Cost> {
  const amount = budget.sum === undefined ? 1 : argumentAt(args, budget.sum);
  const by = budget.by === undefined ? undefined : spellingAt(args, budget.by);
  return {
    amount: typeof amount === 'number' && amount >= 0 ? amount : undefined,
    by: by?.map((form) => digest('budget-by', form)),
  };
}

/** A call that lacks an argument would otherwise dodge a limit. */
export function costsOf(tool: Tool | undefined, args: Json, digest: Digest): Cost[] | Denial {
  const costs: Cost[] = [];
  for (const budget of tool?.budgets ?? []) {
    const { amount, by } = costOf(budget, args, digest);
    if (amount === undefined) return lacking(budget, budget.sum, 'a number, zero or more');
    if (budget.by !== undefined && !by) return lacking(budget, budget.by, 'a number, or a text with a letter or digit');
    costs.push({ budget, amount, by });
  }
  return costs;
}

function lacking({ name }: Budget, path: string | undefined, what: string): Denial {
  const message = `The budget "${name}" needs the argument "${path}" to be ${what}.`;
  return { reason: 'invalid-arguments', rule: name, message };
}

export function overBudget(balances: readonly Balance[]): Denial | undefined {
  const over = balances.find(({ cost, max, spent }) => spent + millionths(cost.amount) > millionths(max));
  if (!over) return undefined;
  const { cost, of, max, spent } = over;
  const { budget, amount } = cost;
  const owners = [of === 'tenant' ? undefined : of, budget.by].filter((owner) => owner !== undefined);
  const whose = owners.length > 0 ? ` for this ${owners.join(' and ')}` : '';
  const message = `The budget "${budget.name}" allows ${max}${whose}; ${Number(spent) / 1e6} is used, and this call needs ${amount}.`;
  return { reason: 'over-budget', rule: budget.name, message };
}

/** The budgets that a grant's allowance bounds now: that of its name and, if it was renamed, those that took its place. */
export function successorsOf(name: string, then: Contract | undefined, { budgets }: Contract): Budget[] {
  const [old, namesake] = [then?.budgets.get(name), budgets.get(name)];
  const countsTheSame = ({ sum, tools }: Budget): boolean =>
    old !== undefined && sum === old.sum && tools.some((tool) => old.tools.includes(tool));
  if (namesake && countsTheSame(namesake)) return [namesake];
  const alike = [...budgets.values()].filter(countsTheSame);
  const renamed = alike.filter((budget) => !then?.budgets.has(budget.name));
  return [...(namesake ? [namesake] : []), ...(renamed.length > 0 ? renamed : alike)];
}

/** What has been spent against one budget over its sliding window. */
export class Tally {
  readonly #budget: Budget;
  readonly #charges: { time: number; amount: bigint; lines: readonly string[] }[] = [];
  readonly #totals = new Map<string, bigint>();
  #oldest = 0;

  constructor(budget: Budget) {
    this.#budget = budget;
  }

  /** Times never run backwards. A charge whose `by` is not known, as after an erasure, falls on every value. */
  add(time: number, spender: Spender, { amount, by = [''] }: Pick<Cost, 'amount' | 'by'>): void {
    const [exact, joined] = by;
    const values = joined === undefined ? [exact] : [exact, `joined:${joined}`];
    const grants = spender.chain.filter(({ body }) => body.budgets).map(({ id }) => id);
    const accounts = [...this.#accountsOf(spender), ...grants];
    const lines = accounts.flatMap((account) => values.map((value) => `${account} ${value}`));
    this.#charges.push({ time, amount: millionths(amount), lines });
    this.#post(lines, millionths(amount));
    this.#slideTo(time);
  }

  /** `people` are all the ids of the spender's human. Each grant's `budgets` must be under today's names. */
  balances(now: number, spender: Spender, people: readonly Id[], cost: Cost): Balance[] {
    this.#slideTo(now);
    const { name, scope, max } = this.#budget;
    const [exact, joined = `joined:${exact}`] = cost.by ?? [];
    const values = exact === undefined ? [''] : ['', exact, joined];
    const spentBy = (accounts: readonly string[]): bigint =>
      accounts
        .flatMap((account) => values.map((value) => this.#totals.get(`${account} ${value}`) ?? 0n))
        .reduce((sum, total) => sum + total, 0n);
    const shared = scope === 'person' ? [people] : this.#accountsOf(spender).map((account) => [account]);
    const allowances = spender.chain.flatMap(({ id, body }) =>
      (body.budgets ?? []).filter(({ budget }) => budget === name).map(({ max }) => ({ id, max })),
    );
    return [
      ...shared.map((accounts) => ({ cost, of: scope, max, spent: spentBy(accounts) })),
      ...allowances.map(({ id, max }) => ({ cost, of: 'grant' as const, max, spent: spentBy([id]) })),
    ];
  }

  /** Every agent in the chain pays, so that delegating gains nothing. */
  #accountsOf({ run, chain }: Spender): string[] {
    const { scope } = this.#budget;
    if (scope === 'agent') return [...new Set(chain.map(({ body }) => `agent:${body.agent}`))];
    return [{ tenant: '', person: chain[0]?.body.person ?? '', run }[scope]];
  }

  #post(lines: readonly string[], amount: bigint): void {
    for (const line of lines) {
      const total = (this.#totals.get(line) ?? 0n) + amount;
      if (total === 0n) this.#totals.delete(line);
      else this.#totals.set(line, total);
    }
  }

  #slideTo(now: number): void {
    const start = now - this.#budget.perMs;
    for (let old = this.#charges[this.#oldest]; old && old.time <= start; old = this.#charges[++this.#oldest]) {
      this.#post(old.lines, -old.amount);
    }
    if (this.#oldest > this.#charges.length / 2) {
      this.#charges.splice(0, this.#oldest);
      this.#oldest = 0;
    }
  }
}

/** Sums are kept in whole millionths, so that 0.1 and 0.2 fit a budget of 0.3 and no error builds up. */
function millionths(amount: number): bigint {
  return BigInt(Math.trunc(amount)) * 1_000_000n + BigInt(Math.round((amount % 1) * 1e6));
}
