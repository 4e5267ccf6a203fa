import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Body, Entry, Payloads } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { DECLARED_NAME_PATTERN, ERASED, idOfName, isOpaqueName, type Name, opaqueName } from '../model/names.js';
import { parseNote, type VerifierKey } from '../proof/note.js';
import type { Store, TenantStore } from '../store/store.js';
import type { Order, Position } from '../store/tables.js';
import { decodeEntry, readPayloads, tampered } from './decode.js';
import { type Digest, type Index, Indexer, microseconds, undeclared } from './indexing.js';
import { storedKeyChain } from './key-chain.js';
import { LedgerKeys } from './keys.js';
import { SigningStop } from './signing-stop.js';
import { type Fold, foldStored, type View } from './view.js';
import type { SoleWork, Work, Writer } from './writer.js';

export interface LedgerOptions {
  readonly tenant: string;
  /** The folder that holds the keys. */
  readonly data: string;
  readonly indexes: readonly Index[];
  /** To write, the keys must be at hand. `create` also begins the ledger if the tenant has none. */
  readonly access: 'read' | 'write' | 'create';
  readonly clock?: () => number;
}

export interface Scan {
  readonly order?: Order;
  /** Event times, both included. */
  readonly since?: number;
  readonly until?: number;
  readonly pageSize?: number;
  /** A second term. Entries that are not filed under it as well are passed over in the index, unread. */
  readonly also?: string;
}

export const TENANT_PATTERN = /^[a-z0-9][a-z0-9._-]{0,62}$/i;

/** One tenant's ledger. Its reads see only what is committed. */
export class Ledger implements View {
  readonly store: TenantStore;
  readonly genesis: Body<'genesis'>;
  readonly indexer: Indexer;
  readonly options: LedgerOptions;
  readonly signingStop: SigningStop;
  #keys: LedgerKeys | undefined;
  #writer: Promise<Writer> | undefined;

  private constructor(store: TenantStore, genesis: Body<'genesis'>, options: LedgerOptions) {
    this.store = store;
    this.genesis = genesis;
    this.indexer = new Indexer(options.indexes, this.digest);
    this.options = options;
    this.signingStop = new SigningStop(options.data, genesis.origin);
  }

  static async open(store: Store, options: LedgerOptions): Promise<Ledger> {
    const { tenant, data, indexes, access, clock = Date.now } = options;
    if (!TENANT_PATTERN.test(tenant)) {
      throw new CustodyError(
        'invalid-input',
        "A tenant's name is up to 63 letters, digits, dots, dashes or underscores.",
      );
    }
    if (access === 'create' && !(await store.tenant(tenant))) {
      const { begin } = await import('./writer.js');
      await store.addTenant(tenant, (tables) => begin(tables, data, indexes, clock()));
    }
    const part = await store.tenant(tenant);
    if (!part)
      throw new CustodyError('not-found', `The store has no ledger for the tenant "${tenant}". Check --tenant.`);
    return Ledger.over(part, options);
  }

  static async over(part: TenantStore, options: LedgerOptions): Promise<Ledger> {
    const [first] = (await part.tables.entriesAt([0])).map(decodeEntry);
    if (first?.kind !== 'genesis') throw tampered('The ledger has no entry 0');
    const ledger = new Ledger(part, first.body, options);
    if (options.access !== 'read') await ledger.#requireKeys();
    return ledger;
  }

  async #requireKeys(): Promise<void> {
    const { keys, store, genesis } = this;
    try {
      keys.require((await storedKeyChain(store.tables, genesis)).current);
    } catch (error) {
      // The rotations are found through the index, and `reindex` must be able to open a ledger whose index is wrong.
      const latest = await store.tables.latestCheckpoint();
      if (!latest || !keys.hasSigned(parseNote(latest.note))) throw error;
    }
  }

  get now(): number {
    return (this.options.clock ?? Date.now)();
  }

  /** A reader needs them only to look up by content, so it loads them on first use. */
  get keys(): LedgerKeys {
    this.#keys ??= LedgerKeys.load(this.options.data, this.genesis);
    return this.#keys;
  }

  readonly digest: Digest = (...parts) => this.keys.digest(...parts);

  /**
   * Runs `work` under the tenant's write lock, and resolves with its result once its entries are durable.
   * If it throws, it leaves no entry. It must wait for nothing but the transaction: no network, no user's code.
   * It must also await all that it starts.
   * `ids` are those that it will `get`; they are fetched for the whole batch at once.
   */
  async transact<T>(work: Work<T>, ids: readonly Id[] = []): Promise<T> {
    return (await this.#writing()).submit(work, ids);
  }

  /** As `transact`, in a commit that no other request shares, for work that also changes stored rows. */
  async transactAlone<T>(work: SoleWork<T>): Promise<T> {
    return (await this.#writing()).alone(work);
  }

  /** The signed checkpoint over everything committed. */
  async checkpoint(): Promise<string> {
    this.signingStop.refuse();
    return (await this.#writing()).checkpoint();
  }

  /** Gives the key that signs from now on. */
  async rotateKey(): Promise<VerifierKey> {
    this.signingStop.refuse();
    return (await this.#writing()).rotateKey();
  }

  /** Waits for this process's writes, and leaves a checkpoint over them unless signing has stopped. */
  async settle(): Promise<void> {
    const writer = await this.#writer;
    await writer?.flushed();
    if (writer?.isCheckpointDue && this.signingStop.reason === undefined) await writer.checkpoint();
  }

  // Loaded on first use, so that a command which only reads does not pay for the schemas.
  #writing(): Promise<Writer> {
    this.#writer ??= import('./writer.js').then(
      ({ Writer }) => new Writer(this.store, this.keys, this.indexer, () => this.now),
    );
    return this.#writer;
  }

  async size(): Promise<number> {
    return ((await this.store.tables.lastEntry())?.seq ?? -1) + 1;
  }

  async get(id: Id): Promise<Entry | undefined> {
    return (await this.getAll([id]))[0];
  }

  /** Those that exist, in no particular order. */
  async getAll(ids: readonly Id[]): Promise<Entry[]> {
    return ids.length === 0 ? [] : (await this.store.tables.entriesById(ids)).map(decodeEntry);
  }

  async withIdPrefix(prefix: string, limit: number): Promise<Entry[]> {
    return (await this.store.tables.entriesByIdPrefix(prefix, limit)).map(decodeEntry);
  }

  /** From `start` up to, and without, `end`. */
  async between(start: number, end: number): Promise<Entry[]> {
    return (await this.store.tables.entriesBetween(start, end)).map(decodeEntry);
  }

  /** Everything filed under any of the terms, once each, in ledger order. */
  async under(terms: readonly string[]): Promise<Entry[]> {
    const rows = terms.length === 0 ? [] : await this.store.tables.entriesUnder(terms);
    return rows.filter((row, at) => row.seq !== rows[at - 1]?.seq).map(decodeEntry);
  }

  /** Pages of the entries under a term, in order of event time. */
  async *scan(term: string, scan: Scan = {}): AsyncGenerator<Entry[]> {
    const { order = 'oldest', since, until, pageSize = 500, also } = scan;
    const first = microseconds(since ?? Number.NEGATIVE_INFINITY);
    const last = microseconds(until ?? Number.POSITIVE_INFINITY);
    let from: Position | undefined =
      order === 'oldest' ? { time: first, seq: -1 } : { time: last, seq: Number.MAX_SAFE_INTEGER };
    while (from) {
      const page = await this.store.tables.pageUnder(term, order, from, pageSize, also);
      const rows = page.filter(({ time }) => time >= first && time <= last);
      if (rows.length > 0) yield rows.map(decodeEntry);
      from = rows[pageSize - 1];
      // SQLite answers at once, so a long scan would otherwise keep the gate waiting.
      if (from) await nextTurn();
    }
  }

  fold<State>(term: string, fold: Fold<State>): Promise<State> {
    return foldStored(this.store.tables, term, fold, this.now);
  }

  /** The entries' surviving payloads, by position. */
  payloads(entries: readonly Entry[], names?: readonly string[]): Promise<Map<number, Payloads>> {
    return readPayloads(this.store.tables, entries, names);
  }

  async payloadsOf(entry: Entry, names?: readonly string[]): Promise<Payloads> {
    return (await this.payloads([entry], names)).get(entry.seq) ?? {};
  }

  /** The text that each name stands for. */
  async spell(names: Iterable<Name>): Promise<Map<Name, string>> {
    const spelled = new Map([...names].map((name) => [name, isOpaqueName(name) ? ERASED : name]));
    const entries = await this.getAll([...spelled.keys()].filter(isOpaqueName).map(idOfName));
    const payloads = await this.payloads(entries);
    for (const { id, seq } of entries) spelled.set(opaqueName(id), String(payloads.get(seq)?.name ?? ERASED));
    return spelled;
  }

  /** The two ways in which entries may refer to this text: as itself, if a contract declared it, or by its id. */
  namesFor(text: string): Name[] {
    return [undeclared(text, this.digest), ...(DECLARED_NAME_PATTERN.test(text) ? [text] : [])];
  }
}
