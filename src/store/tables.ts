import type { KeyObject } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { CustodyError } from '../model/errors.js';
import type { Payload } from '../proof/bundle.js';
import type { Cosigned, SignedCheckpoint } from '../proof/checkpoint.js';
import type { Subtree } from '../proof/merkle.js';
import { ContentCipher } from './cipher.js';
import type { Reader } from './driver.js';
import { openPayloads, type SealedRow } from './sealed-payloads.js';

export interface EntryRow {
  readonly seq: number;
  readonly id: string;
  readonly bytes: string;
  /** As stored: the `checksumOf` the bytes when they were written. An insert computes it. */
  readonly checksum?: number;
}

/** CRC-32, signed so that it fits PostgreSQL's `integer`. */
export function checksumOf(bytes: string): number {
  return crc32(bytes) | 0;
}

export type PayloadRow = Payload;

export interface PayloadSize {
  readonly seq: number;
  readonly name: string;
  readonly size: number;
}

/** One line of the index: the entry at `seq`, which happened at `time` microseconds, is filed under `term`. */
export interface Posting {
  readonly term: string;
  readonly time: number;
  readonly seq: number;
}

/** The weights of the entries that are filed under `term` in one minute, added up. See `ledger/tallies.ts`. */
export interface Tally {
  readonly term: string;
  readonly minute: number;
  readonly total: number;
}

/** Rows, and the totals of some terms. One statement reads both, so that no commit can come between them. */
interface WithTotals<Row> {
  readonly rows: Row[];
  readonly totals: Map<string, number>;
}

/** A place in one term's postings. */
export type Position = Pick<Posting, 'time' | 'seq'>;

export type EntryName = Pick<EntryRow, 'seq' | 'id'>;
type Key = string | number;

/** Finds the content key of the ledger that begins with this entry, or throws. */
export type ContentKeyOf = (firstEntry: string | undefined) => KeyObject;

/** One tenant's cipher. It is made on first use, so that whatever needs no content needs no keys. */
export class TenantCipher {
  readonly #contentKeyOf: ContentKeyOf;
  #cipher: ContentCipher | undefined;

  constructor(contentKeyOf: ContentKeyOf) {
    this.#contentKeyOf = contentKeyOf;
  }

  async of(tables: Tables): Promise<ContentCipher> {
    this.#cipher ??= new ContentCipher(this.#contentKeyOf((await tables.entriesAt([0]))[0]?.bytes));
    return this.#cipher;
  }
}

/**
 * One tenant's rows. Every query names the tenant, here and in `locked-tables.ts`, which has the writes.
 * Content is encrypted on its way in and decrypted on its way out.
 */
export class Tables<R extends Reader = Reader> {
  protected readonly sql: R;
  protected readonly tenant: number;
  readonly #cipher: TenantCipher;

  constructor(sql: R, tenant: number, cipher: TenantCipher) {
    this.sql = sql;
    this.tenant = tenant;
    this.#cipher = cipher;
  }

  /** It throws if the ledger's keys are not at hand. */
  cipher(): Promise<ContentCipher> {
    return this.#cipher.of(this);
  }

  protected select<Row>(sql: string, ...values: readonly (Key | readonly Key[])[]): Promise<Row[]> {
    const keys = values.map((value) =>
      typeof value === 'object' ? [...new Set(value.map(sendable))] : sendable(value),
    );
    return this.sql.query<Row>(sql, this.tenant, ...keys);
  }

  async lastEntry(): Promise<EntryRow | undefined> {
    return (await this.select<EntryRow>(`SELECT seq, id, checksum, bytes ${LAST}`))[0];
  }

  /** For a writer, which needs both at each commit. */
  async lastEntryAndStop(): Promise<(EntryRow & { stop: string | null }) | undefined> {
    const sql = `SELECT last.*, (${STOP}) AS stop FROM (SELECT seq, id, checksum, bytes ${LAST}) last`;
    return (await this.select<EntryRow & { stop: string | null }>(sql, this.tenant))[0];
  }

  /** Why the ledger is stopped, if a process has said so here. */
  async stop(): Promise<string | undefined> {
    return (await this.select<{ reason: string }>(STOP))[0]?.reason;
  }

  /** From `start` up to, and without, `end`. */
  entriesBetween(start: number, end: number): Promise<EntryRow[]> {
    const sql = 'SELECT seq, id, checksum, bytes FROM entries WHERE tenant = ? AND seq >= ? AND seq < ? ORDER BY seq';
    return this.select(sql, start, end);
  }

  async entriesAt(seqs: readonly number[]): Promise<EntryRow[]> {
    const sql = 'SELECT seq, id, checksum, bytes FROM entries WHERE tenant = ? AND seq IN LIST(?)';
    return (await this.select<EntryRow>(sql, seqs)).sort(bySeq);
  }

  async entriesById(ids: readonly string[], tallied: readonly string[] = []): Promise<WithTotals<EntryRow>> {
    const sql = `SELECT seq, id, checksum, bytes, ${NO_TOTAL} FROM entries WHERE tenant = ? AND id IN LIST(?)
      UNION ALL SELECT 0, term, 0, '', total FROM tallies WHERE tenant = ? AND term IN LIST(?)`;
    return withTotals(await this.select<EntryRow & Totalled>(sql, ids, this.tenant, tallied), 'id');
  }

  entriesByIdPrefix(prefix: string, limit: number): Promise<EntryRow[]> {
    const sql =
      'SELECT seq, id, checksum, bytes FROM entries WHERE tenant = ? AND id >= ? AND id < ? ORDER BY id LIMIT ?';
    return this.select(sql, prefix, `${prefix}~`, limit);
  }

  /** Everything filed under any of the terms, in ledger order. An entry comes once for each of its terms. */
  async entriesUnder(terms: readonly string[], tallied: readonly string[]): Promise<WithTotals<EntryRow & Posting>> {
    const sql = `${POSTED} term IN LIST(?) UNION ALL ${TOTALS} term IN LIST(?)`;
    return withTotals(await this.select<EntryRow & Posting & Totalled>(sql, terms, this.tenant, tallied), 'term');
  }

  /** One term's entries from `time` on, in ledger order, and its total from `minute` on. */
  async entriesSince(term: string, time: number, minute: number): Promise<WithTotals<EntryRow & Posting>> {
    const sql = `${POSTED} term = ? AND time >= ? UNION ALL ${TOTALS} term = ? AND minute >= ?`;
    const rows = await this.select<EntryRow & Posting & Totalled>(sql, term, time, this.tenant, term, minute);
    return withTotals(rows, 'term');
  }

  /** A term's total from `minute` on, and the ledger's size at the same moment. */
  async totalSince(term: string, minute: number): Promise<{ total: number; size: number }> {
    const sql = `SELECT (SELECT seq ${LAST}) AS last,
      (SELECT CAST(sum(total) AS bigint) FROM tallies WHERE tenant = ? AND term = ? AND minute >= ?) AS total`;
    const [row] = await this.select<{ last: number | null; total: number | null }>(sql, this.tenant, term, minute);
    return { total: row?.total ?? 0, size: (row?.last ?? -1) + 1 };
  }

  /** A page of all the tallies, in their own order, and the ledger's size at the same moment. */
  async talliesAfter(after: Omit<Tally, 'total'>, limit: number): Promise<{ tallies: Tally[]; size: number }> {
    const sql = `SELECT last.seq, page.* FROM (SELECT seq ${LAST}) last LEFT JOIN (SELECT term, minute, total FROM tallies
      WHERE tenant = ? AND (term, minute) > (?, ?) ORDER BY term, minute LIMIT ?) page ON true ORDER BY term, minute`;
    const rows = await this.select<Tally & { seq: number }>(sql, this.tenant, after.term, after.minute, limit);
    return { tallies: rows.filter(({ term }) => term !== null), size: (rows[0]?.seq ?? -1) + 1 };
  }

  /** The position that the index of ids gives for each of these. */
  positionsOf(ids: readonly string[]): Promise<EntryName[]> {
    return this.select('SELECT seq, id FROM entries WHERE tenant = ? AND id IN LIST(?)', ids);
  }

  /** A page of one term's entries, by time and then position, that lie past `from` and are `also` under another. */
  pageUnder(
    term: string,
    order: 'oldest' | 'newest',
    from: Position,
    limit: number,
    also?: string,
  ): Promise<(EntryRow & Posting)[]> {
    const rest = order === 'oldest' ? '> (?, ?) ORDER BY time, p.seq' : '< (?, ?) ORDER BY time DESC, p.seq DESC';
    const [filed, terms] = also === undefined ? ['term = ?', [term]] : [`term = ? AND ${ALSO_UNDER}`, [term, also]];
    return this.select(`${POSTED} ${filed} AND (time, p.seq) ${rest} LIMIT ?`, ...terms, from.time, from.seq, limit);
  }

  async termAfter(term: string): Promise<string | undefined> {
    const sql = 'SELECT term FROM postings WHERE tenant = ? AND term > ? ORDER BY term LIMIT 1';
    return (await this.select<{ term: string }>(sql, term))[0]?.term;
  }

  /** A page of the whole index, in its own order. */
  postingsAfter({ term, time, seq }: Posting, limit: number): Promise<Posting[]> {
    const sql = `SELECT term, time, seq FROM postings WHERE tenant = ? AND (term, time, seq) > (?, ?, ?)
      ORDER BY term, time, seq LIMIT ?`;
    return this.select(sql, term, time, seq, limit);
  }

  /** The entries' payloads as they are stored, encrypted. With `names`, large payloads of other names are left out. */
  async sealedAt(seqs: readonly number[], names?: readonly string[]): Promise<SealedRow[]> {
    const sql = 'SELECT seq, part, names, sealed FROM payloads WHERE tenant = ? AND seq IN LIST(?)';
    const rows = await (names
      ? this.select<SealedRow>(`${sql} AND (part = 0 OR names IN LIST(?))`, seqs, names)
      : this.select<SealedRow>(sql, seqs));
    return rows.sort((a, b) => bySeq(a, b) || a.part - b.part);
  }

  /** The entries' payloads, or only those with the given names. Check each against its entry's commitment. */
  async payloadsAt(seqs: readonly number[], names?: readonly string[]): Promise<PayloadRow[]> {
    const rows = names?.length === 0 ? [] : await this.sealedAt(seqs, names);
    if (rows.length === 0) return [];
    const cipher = await this.cipher();
    const payloads = rows.flatMap((row) => openPayloads(cipher, row, names));
    return payloads.sort((a, b) => bySeq(a, b) || (a.name < b.name ? -1 : 1));
  }

  /** Which of the named payloads have more than `bytes`, which is found without loading them. */
  async payloadsOver(bytes: number, seqs: readonly number[], names: readonly string[]): Promise<PayloadSize[]> {
    const sql = `SELECT seq, names AS name, length(sealed) AS size FROM payloads WHERE tenant = ? AND seq IN LIST(?)
      AND part > 0 AND length(sealed) > ?`;
    return (await this.select<PayloadSize>(sql, seqs, bytes)).filter(({ name }) => names.includes(name));
  }

  /** Those of the positions whose entries still have a payload, once for each row. */
  async seqsWithPayloads(seqs: readonly number[]): Promise<number[]> {
    const sql = 'SELECT seq FROM payloads WHERE tenant = ? AND seq IN LIST(?)';
    return (await this.select<{ seq: number }>(sql, seqs)).map(({ seq }) => seq);
  }

  /** The bytes of payload that each entry in a range has, so that a reader can bound what it loads at once. */
  async payloadSizesBetween(start: number, end: number): Promise<{ seq: number; size: number }[]> {
    // To group the rows, SQLite would load each in full.
    const sql =
      'SELECT seq, length(sealed) AS size FROM payloads WHERE tenant = ? AND seq >= ? AND seq < ? ORDER BY seq';
    const sizes = new Map<number, number>();
    for (const { seq, size } of await this.select<{ seq: number; size: number }>(sql, start, end)) {
      sizes.set(seq, (sizes.get(seq) ?? 0) + size);
    }
    return [...sizes].map(([seq, size]) => ({ seq, size }));
  }

  /** The stored hash of each subtree, in the order asked. */
  async nodeHashes(subtrees: readonly Subtree[]): Promise<(Uint8Array | undefined)[]> {
    const sql = 'SELECT position, hash FROM nodes WHERE tenant = ? AND position IN LIST(?)';
    const rows = await this.select<{ position: number; hash: Uint8Array }>(sql, subtrees.map(positionOf));
    const hashes = new Map(rows.map(({ position, hash }) => [position, hash]));
    return subtrees.map((subtree) => hashes.get(positionOf(subtree)));
  }

  /** Newest first. */
  checkpointsBelow(size: number, limit: number): Promise<SignedCheckpoint[]> {
    const sql = 'SELECT size, note FROM checkpoints WHERE tenant = ? AND size < ? ORDER BY size DESC LIMIT ?';
    return this.select(sql, size, limit);
  }

  async latestCheckpoint(): Promise<SignedCheckpoint | undefined> {
    return (await this.checkpointsBelow(Number.MAX_SAFE_INTEGER, 1))[0];
  }

  async withheldFrom({ seq, id }: EntryName): Promise<string | undefined> {
    const [row] = await this.select<{ sealed: Uint8Array }>(
      'SELECT sealed FROM withheld WHERE tenant = ? AND seq = ?',
      seq,
    );
    if (!row) return undefined;
    const clear = (await this.cipher()).open(seq, `withheld ${id}`, row.sealed);
    if (!clear) throw new CustodyError('tampered', `The credentials of entry ${seq} are not what was stored.`);
    return clear.toString();
  }

  /** The actions that have something withheld. */
  withholding(): Promise<{ seq: number }[]> {
    return this.select('SELECT seq FROM withheld WHERE tenant = ? ORDER BY seq');
  }

  cosignatures(): Promise<Cosigned[]> {
    return this.select('SELECT witness, size, time, note FROM cosignatures WHERE tenant = ? ORDER BY witness');
  }
}

const LAST = 'FROM entries WHERE tenant = ? ORDER BY seq DESC LIMIT 1';
const STOP = 'SELECT reason FROM stops WHERE tenant = ? LIMIT 1';
const NO_TOTAL = 'CAST(NULL AS bigint) AS total';

// Subqueries, because a planner is free to start a join from the entries and read them all.
const POSTED = `SELECT term, time, seq,
  (SELECT id FROM entries e WHERE e.tenant = p.tenant AND e.seq = p.seq) AS id,
  (SELECT checksum FROM entries e WHERE e.tenant = p.tenant AND e.seq = p.seq) AS checksum,
  (SELECT bytes FROM entries e WHERE e.tenant = p.tenant AND e.seq = p.seq) AS bytes,
  ${NO_TOTAL} FROM postings p WHERE tenant = ? AND`;

/** Tallies, in the columns of `POSTED`. */
const TOTALS = "SELECT term, 0, 0, '', 0, '', total FROM tallies WHERE tenant = ? AND";

const ALSO_UNDER = `(SELECT 1 FROM postings q
  WHERE q.tenant = p.tenant AND q.term = ? AND q.time = p.time AND q.seq = p.seq) IS NOT NULL`;

interface Totalled {
  /** Set if the row is a tally. */
  readonly total: number | null;
}

/** Parts the tallies, whose term is in `column`, from the other rows, which it puts in ledger order. */
function withTotals<Column extends string, Row extends Totalled & { seq: number } & Record<Column, string>>(
  mixed: readonly Row[],
  column: Column,
): WithTotals<Row> {
  const rows: Row[] = [];
  const totals = new Map<string, number>();
  for (const row of mixed) {
    if (row.total === null) rows.push(row);
    else totals.set(row[column], (totals.get(row[column]) ?? 0) + row.total);
  }
  return { rows: rows.sort(bySeq), totals };
}

function bySeq(a: { seq: number }, b: { seq: number }): number {
  return a.seq - b.seq;
}

/** No stored key holds NUL. PostgreSQL would refuse it, and with it every request that shares the transaction. */
function sendable(key: Key): Key {
  return typeof key === 'string' && key.includes('\0') ? key.replaceAll('\0', '\ufffd') : key;
}

/** A node's place in an in-order walk of the tree, so that nodes made together are stored together. */
export function positionOf({ level, index }: Subtree): number {
  return (2 * index + 1) * 2 ** level - 1;
}
