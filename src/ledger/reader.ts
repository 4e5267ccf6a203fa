import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Entry, eventTime, type Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { limits } from '../model/limits.js';
import { ERASED, idOfName, isOpaqueName, type Name, opaqueName } from '../model/names.js';
import type { Cosigned, SignedCheckpoint } from '../proof/checkpoint.js';
import type { PayloadRow, PayloadSize, Position, Tables } from '../store/tables.js';
import { decodeEntry, decodePayload, readPayloads } from './decode.js';
import { microseconds } from './indexing.js';
import { storedSize, withPayloads } from './pages.js';
import { Prover } from './prover.js';
import { checkedById, checkedUnder, isTalliedTerm, ScanCheck, startOfMinute } from './tallies.js';

export type Order = 'oldest' | 'newest';

export interface Scan {
  readonly order?: Order;
  /** Event times, both included. */
  readonly since?: number;
  readonly until?: number;
  /** Starts past this entry, where an earlier scan in the same order stopped. */
  readonly after?: Entry;
  /** The `weightOf` all entries up to and with `after`. With it, a scan that goes on from there is checked too. */
  readonly passed?: number;
  readonly pageSize?: number;
  /** A second term. Entries that are not filed under it as well are passed over in the index, unread. */
  readonly also?: string;
}

export interface EntryWithPayloads {
  readonly entry: Entry;
  /** Those that survive. */
  readonly payloads: Payloads;
}

/** Reads one tenant's entries, payloads and checkpoints, and hides how they are stored. Only payloads need keys. */
export class LedgerReader {
  readonly #tables: Tables;

  constructor(tables: Tables) {
    this.#tables = tables;
  }

  size(): Promise<number> {
    return storedSize(this.#tables);
  }

  async get(id: Id): Promise<Entry | undefined> {
    return (await this.getAll([id]))[0];
  }

  /** Those that exist, in no particular order. */
  async getAll(ids: readonly Id[]): Promise<Entry[]> {
    return ids.length === 0 ? [] : checkedById(this.#tables, ids);
  }

  async withIdPrefix(prefix: string, limit: number): Promise<Entry[]> {
    return (await this.#tables.entriesByIdPrefix(prefix, limit)).map(decodeEntry);
  }

  /** From `start` up to, and without, `end`. */
  async between(start: number, end: number): Promise<Entry[]> {
    return (await this.#tables.entriesBetween(start, end)).map(decodeEntry);
  }

  /** Those that exist, in ledger order. */
  async at(seqs: readonly number[]): Promise<Entry[]> {
    return (await this.#tables.entriesAt(seqs)).map(decodeEntry);
  }

  /** As `between`, but the exact text that the tree hashes, unchecked. */
  textsBetween(start: number, end: number): Promise<{ seq: number; bytes: string }[]> {
    return this.#tables.entriesBetween(start, end);
  }

  /** Everything filed under any of the terms, once each, in ledger order. */
  async under(terms: readonly string[]): Promise<Entry[]> {
    return terms.length === 0 ? [] : checkedUnder(this.#tables, terms);
  }

  /**
   * Pages of the entries under a term, in order of event time. Only a scan that goes oldest first and leaves nothing
   * out but what came before `since` is checked against the term's tally, and it throws after its last page.
   */
  async *scan(term: string, scan: Scan = {}): AsyncGenerator<Entry[]> {
    const { order = 'oldest', since, until, after, passed, also } = scan;
    const isWhole = order === 'oldest' && (!after || passed !== undefined) && until === undefined && also === undefined;
    const first = microseconds(since ?? Number.NEGATIVE_INFINITY);
    const check = isWhole && isTalliedTerm(term) ? await ScanCheck.begin(this.#tables, term, first, passed) : undefined;
    yield* this.#pages(term, scan, check);
    await check?.finish();
  }

  /** The first page of such a scan, unchecked. */
  async firstPage(term: string, scan: Scan): Promise<Entry[]> {
    return (await this.#pages(term, scan).next()).value ?? [];
  }

  async *#pages(term: string, scan: Scan, check?: ScanCheck): AsyncGenerator<Entry[]> {
    const { order = 'oldest', since, until, after, pageSize = 500, also } = scan;
    const first = microseconds(since ?? Number.NEGATIVE_INFINITY);
    const last = microseconds(until ?? Number.POSITIVE_INFINITY);
    let from: Position | undefined =
      order === 'oldest'
        ? { time: check ? startOfMinute(first) : first, seq: -1 }
        : { time: last, seq: Number.MAX_SAFE_INTEGER };
    if (after) from = { time: microseconds(eventTime(after)), seq: after.seq };
    while (from) {
      const page = await this.#tables.pageUnder(term, order, from, pageSize, also);
      const rows = check ? page : page.filter(({ time }) => time >= first && time <= last);
      const read = rows.map(decodeEntry);
      check?.count(read);
      const entries = check ? read.filter((entry) => microseconds(eventTime(entry)) >= first) : read;
      if (entries.length > 0) yield entries;
      from = rows[pageSize - 1];
      // SQLite answers at once, so a long scan would otherwise keep the gate waiting.
      if (from) await nextTurn();
    }
  }

  /** Whether anything is filed under a term that starts with the prefix, and is longer. */
  async hasTermStarting(prefix: string): Promise<boolean> {
    return (await this.#tables.termAfter(prefix))?.startsWith(prefix) ?? false;
  }

  async latestUnder(term: string): Promise<Entry | undefined> {
    return (await this.firstPage(term, { order: 'newest', pageSize: 1 }))[0];
  }

  /** The entries' surviving payloads, by position. */
  payloads(entries: readonly Entry[], names?: readonly string[]): Promise<Map<number, Payloads>> {
    return readPayloads(this.#tables, entries, names);
  }

  async payloadsOf(entry: Entry, names?: readonly string[]): Promise<Payloads> {
    return (await this.payloads([entry], names)).get(entry.seq) ?? {};
  }

  /** For `large-content.ts`, as is the next. */
  async largePayloads(seqs: readonly number[], names: readonly string[]): Promise<PayloadSize[]> {
    return seqs.length === 0 ? [] : this.#tables.payloadsOver(limits.largeBytes, seqs, names);
  }

  /** The caller must check it against the entry's commitment. */
  async uncheckedPayload({ seq }: Entry, name: string): Promise<PayloadRow | undefined> {
    return (await this.#tables.payloadsAt([seq], [name]))[0];
  }

  /** Each entry of a page, in ledger order, with its payloads. It holds only a few megabytes of them at once. */
  async *withPayloads(page: readonly Entry[]): AsyncGenerator<EntryWithPayloads> {
    for await (const batch of withPayloads(this.#tables, page)) {
      for (const { row: entry, payloads } of batch) {
        yield { entry, payloads: Object.fromEntries(payloads.map((each) => [each.name, decodePayload(entry, each)])) };
      }
    }
  }

  /** Those of the entries that still have a payload. */
  async withContent(entries: readonly Entry[]): Promise<Entry[]> {
    const seqs = new Set(await this.#tables.seqsWithPayloads(entries.map(({ seq }) => seq)));
    return entries.filter(({ seq }) => seqs.has(seq));
  }

  /** The text that each name stands for. */
  async spell(names: Iterable<Name>): Promise<Map<Name, string>> {
    const spelled = new Map([...names].map((name) => [name, isOpaqueName(name) ? ERASED : name]));
    const entries = await this.getAll([...spelled.keys()].filter(isOpaqueName).map(idOfName));
    const payloads = await this.payloads(entries);
    for (const { id, seq } of entries) spelled.set(opaqueName(id), String(payloads.get(seq)?.name ?? ERASED));
    return spelled;
  }

  /** The stored checkpoints of at most this size, latest first. */
  checkpoints(limit: number, size = Number.MAX_SAFE_INTEGER - 1): Promise<SignedCheckpoint[]> {
    return this.#tables.checkpointsBelow(size + 1, limit);
  }

  async latestCheckpoint(size?: number): Promise<SignedCheckpoint | undefined> {
    return (await this.checkpoints(1, size))[0];
  }

  /** Each witness's latest. */
  cosignatures(): Promise<Cosigned[]> {
    return this.#tables.cosignatures();
  }

  /** The Merkle tree of the first `size` entries. */
  tree(size: number): Prover {
    return new Prover(this.#tables, size);
  }
}
