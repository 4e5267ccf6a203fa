import { LRUCache } from 'lru-cache';
import { humanOf } from '../../authority/people.js';
import { type BusinessKey, isSameKey } from '../../contract/business-key.js';
import type { Budget } from '../../contract/contract.js';
import { type Balance, type Cost, overBudget, type Spender, Tally } from '../../gate/budgets.js';
import type { Digest } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Fold, Question, View } from '../../ledger/view.js';
import { type Entry, eventTime, type Payloads } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { fileUnder } from '../../model/lists.js';
import { byEventTime } from '../../steps/order.js';

const REMEMBERED_FOLDS = 10_000;

interface Admission {
  /** Where in the record it happens. */
  readonly at: Entry;
  readonly spender: Spender;
  readonly costs: readonly Cost[];
}

const inOrder = byEventTime();

/**
 * The ledger as the gate's own code sees it in a backtest: people are as they stand today, while the clock, the
 * budgets and the business keys follow the simulated verdicts. It cannot write.
 */
export class Simulation implements View {
  now = Number.NEGATIVE_INFINITY;
  readonly digest: Digest;
  readonly #ledger: Ledger;
  readonly #folds = new LRUCache<string, { fold: unknown; state: unknown }>({ max: REMEMBERED_FOLDS });
  readonly #tallies = new Map<Budget, Tally>();
  /** By group: each key, and until when it makes a later call a duplicate. */
  readonly #businessKeys = new Map<Id, { key: BusinessKey; until: number }[]>();
  /** Soonest first. */
  readonly #admissions: Admission[] = [];

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.digest = ledger.digest;
  }

  get(id: Id): Promise<Entry | undefined> {
    return this.#ledger.get(id);
  }

  payloadsOf(entry: Entry, names?: readonly string[]): Promise<Payloads> {
    return this.#ledger.payloadsOf(entry, names);
  }

  once<Answer>(question: Question<Answer>): Promise<Answer> {
    return this.#ledger.once(question);
  }

  async fold<State>(term: string, fold: Fold<State>): Promise<State> {
    const known = this.#folds.get(term);
    if (known?.fold === fold) return known.state as State;
    const state = await this.#ledger.fold(term, fold);
    this.#folds.set(term, { fold, state });
    return state;
  }

  /** Moves the clock to an entry, and charges the admissions that come before it. */
  async advanceTo(entry: Entry): Promise<void> {
    while (this.#admissions[0] && inOrder(this.#admissions[0].at, entry) < 0) {
      await this.#charge(this.#admissions.shift() as Admission);
    }
    this.now = Math.max(this.now, eventTime(entry));
  }

  admit(admission: Admission): void {
    if (admission.costs.length === 0) return;
    const before = this.#admissions.findLastIndex(({ at }) => inOrder(at, admission.at) <= 0);
    this.#admissions.splice(before + 1, 0, admission);
  }

  isDuplicate(key: BusinessKey): boolean {
    return (
      this.#businessKeys.get(key.group)?.some((used) => used.until > this.now && isSameKey(used.key, key)) ?? false
    );
  }

  claimKey(key: BusinessKey, until: number): void {
    fileUnder(this.#businessKeys, key.group, { key, until });
  }

  async balancesOf(spender: Spender, costs: readonly Cost[]): Promise<Balance[]> {
    if (costs.length === 0) return [];
    const { ids } = await humanOf(this, spender.chain[0]?.body.person ?? '');
    return costs.flatMap((cost) => this.#tallyOf(cost.budget).balances(this.now, spender, ids, cost));
  }

  async #charge({ at, spender, costs }: Admission): Promise<void> {
    this.now = Math.max(this.now, eventTime(at));
    // Others may have spent the budget while it waited.
    if (overBudget(await this.balancesOf(spender, costs))) return;
    for (const cost of costs) this.#tallyOf(cost.budget).add(this.now, spender, cost);
  }

  #tallyOf(budget: Budget): Tally {
    const tally = this.#tallies.get(budget) ?? new Tally(budget);
    this.#tallies.set(budget, tally);
    return tally;
  }
}
