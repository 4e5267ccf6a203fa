import { LRUCache } from 'lru-cache';
import type { GrantChain } from '../../authority/standing.js';
import { balancesOf, type Cost, chargesFor, overBudget, Spending } from '../../gate/budgets.js';
import { charged } from '../../gate/index-gate.js';
import type { Digest } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Fold, Question, View } from '../../ledger/view.js';
import { type Entry, eventTime, type Payloads } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { byEventTime } from '../../steps/order.js';

const REMEMBERED_FOLDS = 10_000;
const FIRST_SWEEP = 1000;

interface Admission {
  /** Where in the record it happens. */
  readonly at: Entry;
  readonly chain: GrantChain;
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
  readonly #spending = new Map<string, Spending>();
  /** Until when each key makes a later call a duplicate. */
  readonly #businessKeys = new Map<Id, number>();
  /** Soonest first. */
  readonly #admissions: Admission[] = [];
  #sweepAt = FIRST_SWEEP;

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
    const initial = fold.initial();
    if (initial instanceof Spending) return (this.#spending.get(term) ?? initial) as State;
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

  isDuplicate(key: Id): boolean {
    return (this.#businessKeys.get(key) ?? this.now) > this.now;
  }

  claimKey(key: Id, until: number): void {
    this.#businessKeys.set(key, Math.max(until, this.#businessKeys.get(key) ?? until));
  }

  async #charge({ at, chain, costs }: Admission): Promise<void> {
    this.now = Math.max(this.now, eventTime(at));
    // Others may have spent the budget while it waited.
    if (overBudget(await balancesOf(this, chain, costs))) return;
    const { charges = [], keys } = chargesFor(this, chain, costs);
    for (const [index, { budget, amount }] of costs.entries()) {
      for (const account of charges[index]?.accounts ?? []) {
        const term = charged(budget.name, account, keys?.[index]);
        this.#spending.set(term, (this.#spending.get(term) ?? new Spending(budget.perMs)).add(this.now, amount));
      }
    }
    if (this.#spending.size >= this.#sweepAt) this.#forgetIdleAccounts();
  }

  #forgetIdleAccounts(): void {
    for (const [term, spending] of this.#spending) if (spending.totalAt(this.now) === 0n) this.#spending.delete(term);
    this.#sweepAt = Math.max(FIRST_SWEEP, 2 * this.#spending.size);
  }
}
