import type { Basis, Draft, Entry, Kind, Payloads } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { type Id, newId } from '../model/ids.js';
import type { Json } from '../model/json.js';
import { limits } from '../model/limits.js';
import { idOfName, type Name, opaqueName } from '../model/names.js';
import type { LockedTables } from '../store/locked-tables.js';
import type { Posting } from '../store/tables.js';
import { dateOf } from './clock.js';
import { refuseIfStopped } from './damage-stop.js';
import { readPayloads } from './decode.js';
import type { Head } from './head.js';
import { type Digest, type Indexer, undeclared } from './indexing.js';
import { LedgerReader } from './reader.js';
import { type Sealed, seal } from './seal.js';
import { checkedById, talliesOf } from './tallies.js';
import { growTree } from './tree.js';
import { type Fold, foldStored, type Question, type View } from './view.js';

/** The ledger as one request sees it under the write lock, with every entry before it, committed or not. */
export interface Transaction extends View {
  /** A kind in the ledger that this version does not know. While there is one, nothing may be admitted. */
  readonly unknownKind: string | undefined;
  /** Throws if the ledger is known to be damaged. Whatever gives or uses authority asks first. */
  requireSound(): void;
  /** For reading in bulk. It does not see the entries of this batch. */
  readonly committed: LedgerReader;
  /** Looks many ids up at once, so that each `get` of them is free. */
  prefetch(ids: readonly Id[]): Promise<void>;
  /** An id for an entry that must know its own. */
  newId(): Id;
  /** How an entry refers to a name that the contract does not declare. */
  name(text: string, basis: Basis): Name;
  /** A draft that brings an id must have had it from `newId`, or have found it free with `get`. */
  append<K extends Kind>(draft: Draft<K>): Entry<K>;
  /** Keeps a value for an action that this request appended, outside the record, until the action has an outcome. */
  withhold(action: Entry<'action'>, value: Json): void;
  withheld(action: Entry<'action'>): Promise<Json | undefined>;
  /** For an action of the committer's that stays `unknown`. That outcome alone drops nothing, since a retry may follow. */
  dropWithheld(action: Entry<'action'>): void;
}

interface Pending extends Sealed {
  readonly postings: readonly Posting[];
  /** As JSON. */
  withheld?: string;
}

/** The requests that share one commit. Their entries wait in memory until `flush`, so one can be undone alone. */
export class Batch implements Transaction {
  readonly now: number;
  readonly digest: Digest;
  readonly committed: LedgerReader;
  readonly #tables: LockedTables;
  readonly #head: Head;
  readonly #indexer: Indexer;
  readonly #pending: Pending[] = [];
  /** Every id looked up or appended; `undefined` means that it is free. */
  readonly #byId = new Map<Id, Entry | undefined>();
  readonly #pendingUnder = new Map<string, Entry[]>();
  readonly #newNames = new Map<string, { readonly id: Id; readonly basis: Basis }>();
  readonly #dropped = new Set<number>();
  #bytes = 0;
  #isFlushed = false;

  constructor(tables: LockedTables, head: Head, indexer: Indexer, digest: Digest, now: number) {
    this.now = now;
    this.digest = digest;
    this.committed = new LedgerReader(tables);
    this.#tables = tables;
    this.#head = head;
    this.#indexer = indexer;
  }

  get unknownKind(): string | undefined {
    return this.#head.unknownKind;
  }

  requireSound(): void {
    refuseIfStopped(this.#head.stop);
  }

  /** The size of the payloads that have been appended. */
  get bytes(): number {
    return this.#bytes;
  }

  async prefetch(ids: readonly Id[]): Promise<void> {
    const wanted = ids.filter((id) => !this.#byId.has(id) && !this.#head.entries.has(id));
    if (wanted.length === 0) return;
    const found = new Map((await checkedById(this.#tables, wanted)).map((entry) => [entry.id, entry]));
    // An id may have been appended while the store was being asked.
    for (const id of wanted) if (!this.#byId.has(id)) this.#byId.set(id, found.get(id));
  }

  async get(id: Id): Promise<Entry | undefined> {
    const cached = this.#head.entries.get(id);
    if (cached) return cached;
    if (!this.#byId.has(id)) await this.prefetch([id]);
    const entry = this.#byId.get(id);
    if (entry) this.#head.entries.set(id, entry);
    return entry;
  }

  async payloadsOf(entry: Entry, names?: readonly string[]): Promise<Payloads> {
    const pending = this.#pending[entry.seq - this.#head.frontier.size];
    if (!pending) return (await readPayloads(this.#tables, [entry], names)).get(entry.seq) ?? {};
    if (!names) return pending.payloads;
    return Object.fromEntries(
      names.filter((name) => Object.hasOwn(pending.payloads, name)).map((name) => [name, pending.payloads[name]]),
    );
  }

  async fold<State>(term: string, fold: Fold<State>): Promise<State> {
    const cached = this.#head.folds.get(term);
    if (cached?.fold === fold) return cached.state as State;
    let state: State = await foldStored(this.#tables, term, fold, this.now);
    for (const entry of this.#pendingUnder.get(term) ?? []) state = fold.apply(state, entry);
    this.#head.folds.set(term, { fold, state });
    return state;
  }

  once<Answer>(question: Question<Answer>): Promise<Answer> {
    return this.#head.answers.to(question, this.committed);
  }

  newId(): Id {
    const id = newId();
    this.#byId.set(id, undefined);
    return id;
  }

  name(text: string, basis: Basis): Name {
    const known = this.#head.names.get(text) ?? this.#newNames.get(text)?.id;
    if (known) return opaqueName(known);
    if (text.length > limits.nameChars) {
      throw new CustodyError('limit-exceeded', `A name may have at most ${limits.nameChars} characters.`);
    }
    const id = idOfName(undeclared(text, this.digest));
    this.#newNames.set(text, { id, basis });
    return opaqueName(id);
  }

  append<K extends Kind>(draft: Draft<K>): Entry<K> {
    // An entry appended after the flush would change the cached folds, and never be stored.
    if (this.#isFlushed) throw new CustodyError('conflict', 'The transaction has ended.');
    const { id = this.newId() } = draft;
    // A duplicate that reached the store would fail every request in the batch.
    if (!this.#byId.has(id) || this.#byId.get(id)) throw new CustodyError('conflict', `The id ${id} is not free.`);
    const seq = this.#head.frontier.size + this.#pending.length;
    const sealed = seal(draft as Draft, { id, seq, ...dateOf(draft as Draft, this.now, this.#head.time) });
    const { entry, payloads, row, payloadRows } = sealed;
    const postings = this.#indexer.postings(entry, payloads);
    this.#pending.push({ entry, payloads, row, payloadRows, postings });
    for (const { bytes } of payloadRows) this.#bytes += bytes.length;
    this.#byId.set(id, entry);
    for (const { term } of postings) {
      const under = this.#pendingUnder.get(term);
      if (under) under.push(entry);
      else this.#pendingUnder.set(term, [entry]);
    }
    this.#head.apply(entry, postings);
    return entry as Entry<K>;
  }

  withhold(action: Entry<'action'>, value: Json): void {
    const pending = this.#pending[action.seq - this.#head.frontier.size] as Pending;
    pending.withheld = JSON.stringify(value);
    this.#bytes += pending.withheld.length;
  }

  async withheld(action: Entry<'action'>): Promise<Json | undefined> {
    const pending = this.#pending[action.seq - this.#head.frontier.size];
    const text = pending ? pending.withheld : await this.#tables.withheldFrom(action);
    return text === undefined ? undefined : JSON.parse(text);
  }

  dropWithheld({ seq }: Entry<'action'>): void {
    this.#dropped.add(seq);
  }

  /** Runs one request. If it throws, the batch is left as if the request had never come. */
  async attempt<T>(work: (transaction: Transaction) => T | Promise<T>): Promise<T> {
    const entries = this.#pending.length;
    const names = this.#newNames.size;
    try {
      return await work(this);
    } catch (error) {
      for (const undone of this.#pending.splice(entries)) this.#undo(undone);
      for (const text of [...this.#newNames.keys()].slice(names)) this.#newNames.delete(text);
      throw error;
    }
  }

  #undo({ entry, postings }: Pending): void {
    this.#byId.set(entry.id, undefined);
    this.#head.entries.delete(entry.id);
    for (const { term } of postings) {
      this.#pendingUnder.get(term)?.pop();
      this.#head.folds.delete(term);
    }
  }

  async flush(): Promise<void> {
    await this.#appendNames();
    this.#isFlushed = true;
    await this.#storeWithheld();
    if (this.#pending.length === 0) return;
    const entries = this.#pending.map(({ row }) => row);
    this.#head.last = entries.at(-1);
    await this.#tables.insert({
      entries,
      payloads: this.#pending.flatMap(({ payloadRows }) => payloadRows),
      postings: this.#pending.flatMap(({ postings }) => postings),
      tallies: talliesOf(this.#pending),
      nodes: growTree(this.#head.frontier, entries),
    });
  }

  /** Here, so that no way of ending an action can leave its credentials behind. */
  async #storeWithheld(): Promise<void> {
    for (const { entry, withheld } of this.#pending) {
      if (withheld !== undefined) await this.#tables.keepWithheld(entry, withheld);
      if (entry.kind !== 'outcome' || entry.basis === 'imported' || entry.parent === undefined) continue;
      const action = await this.get(entry.parent);
      if (action?.kind !== 'action' || !action.payloads?.withheld) continue;
      if (entry.body.status !== 'unknown' || action.body.executor !== 'committer') this.dropWithheld(action);
    }
    if (this.#dropped.size > 0) await this.#tables.removeWithheld([...this.#dropped]);
  }

  async #appendNames(): Promise<void> {
    await this.prefetch([...this.#newNames.values()].map(({ id }) => id));
    for (const [text, { id, basis }] of this.#newNames) {
      const payloads = { name: text.toWellFormed() };
      if (!(await this.get(id))) this.append({ kind: 'name', id, basis, body: {}, payloads });
      this.#head.names.set(text, id);
    }
  }
}
