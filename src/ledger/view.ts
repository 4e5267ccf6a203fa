import type { Entry, Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Tables } from '../store/tables.js';
import type { Digest } from './indexing.js';
import type { LedgerReader } from './reader.js';
import { checkedSince } from './tallies.js';

/** State that is computed from the entries under one term, in ledger order. `apply` may change `state` in place. */
export interface Fold<State> {
  initial(): State;
  apply(state: State, entry: Entry): State;
  /** Set if the state depends only on entries this recent, so that older ones need not be read. */
  readonly windowMs?: number;
}

/** What deciding code may ask, the same whether it runs under the write lock or only reads. */
export interface View {
  /** The ledger's clock. */
  readonly now: number;
  readonly digest: Digest;
  get(id: Id): Promise<Entry | undefined>;
  /** The entry's surviving payloads, or only those named. */
  payloadsOf(entry: Entry, names?: readonly string[]): Promise<Payloads>;
  /** The result may be cached and shared: do not change it, and do not keep it past the transaction. */
  fold<State>(term: string, fold: Fold<State>): Promise<State>;
  /** The answer is kept for as long as the ledger is open, so no later entry may change it. */
  once<Answer>(question: Question<Answer>): Promise<Answer>;
}

export type Question<Answer> = (committed: LedgerReader) => Promise<Answer>;

/** What `View.once` remembers. A question that failed is asked again. */
export class Answers {
  readonly #known = new Map<Question<unknown>, unknown>();

  async to<Answer>(question: Question<Answer>, committed: LedgerReader): Promise<Answer> {
    if (!this.#known.has(question)) this.#known.set(question, await question(committed));
    return this.#known.get(question) as Answer;
  }
}

export const everyEntry: Fold<Entry[]> = {
  initial: () => [],
  apply(entries, entry) {
    entries.push(entry);
    return entries;
  },
};

export const latestEntry: Fold<Entry | undefined> = { initial: () => undefined, apply: (_, entry) => entry };

export async function foldStored<State>(tables: Tables, term: string, fold: Fold<State>, now: number): Promise<State> {
  const entries = await checkedSince(tables, term, now - (fold.windowMs ?? Number.POSITIVE_INFINITY));
  return entries.reduce((state, entry) => fold.apply(state, entry), fold.initial());
}
