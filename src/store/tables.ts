import type { KeyObject } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { CustodyError } from '../model/errors.js';
import type { Payload } from '../proof/bundle.js';
import type { Cosigned, SignedCheckpoint } from '../proof/checkpoint.js';
import type { Subtree, TreeNode } from '../proof/merkle.js';
import { ContentCipher } from './cipher.js';
import type { Reader, Session } from './driver.js';
import { openPayloads, type SealedRow, sealPayloads } from './sealed-payloads.js';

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

export interface Rows {
  readonly entries?: readonly EntryRow[];
  /** All of an entry's payloads come in one call, next to each other, once entry 0 is stored. */
  readonly payloads?: readonly PayloadRow[];
  /** Payloads that another store of this ledger encrypted. */
  readonly sealed?: readonly SealedRow[];
  readonly postings?: readonly Posting[];
  readonly nodes?: readonly TreeNode[];
  readonly checkpoints?: readonly SignedCheckpoint[];
}

/** A place in one term's postings. */
export type Position = Pick<Posting, 'time' | 'seq'>;

type EntryName = Pick<EntryRow, 'seq' | 'id'>;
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
 * One tenant's rows. Every query here names the tenant, and no other file writes SQL on these tables.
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
    const sql = 'SELECT seq, id, checksum, bytes FROM entries WHERE tenant = ? ORDER BY seq DESC LIMIT 1';
    return (await this.select<EntryRow>(sql))[0];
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

  entriesById(ids: readonly string[]): Promise<EntryRow[]> {
    return this.select('SELECT seq, id, checksum, bytes FROM entries WHERE tenant = ? AND id IN LIST(?)', ids);
  }

  entriesByIdPrefix(prefix: string, limit: number): Promise<EntryRow[]> {
    const sql =
      'SELECT seq, id, checksum, bytes FROM entries WHERE tenant = ? AND id >= ? AND id < ? ORDER BY id LIMIT ?';
    return this.select(sql, prefix, `${prefix}~`, limit);
  }

  /** Everything filed under any of the terms, in ledger order. An entry comes once for each of its terms. */
  async entriesUnder(terms: readonly string[]): Promise<(EntryRow & Posting)[]> {
    return (await this.select<EntryRow & Posting>(`${POSTED} term IN LIST(?)`, terms)).sort(bySeq);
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

  cosignatures(): Promise<Cosigned[]> {
    return this.select('SELECT witness, size, time, note FROM cosignatures WHERE tenant = ? ORDER BY witness');
  }
}

/** A tenant's rows under its write lock. */
export class LockedTables extends Tables<Session> {
  async insert({
    entries = [],
    payloads = [],
    sealed = [],
    postings = [],
    nodes = [],
    checkpoints = [],
  }: Rows): Promise<void> {
    const { tenant } = this;
    const rows = payloads.length === 0 ? sealed : [...sealed, ...sealPayloads(await this.cipher(), payloads)];
    await this.sql.insert({
      entries: entries.map(({ seq, id, bytes }) => [tenant, seq, id, checksumOf(bytes), bytes]),
      payloads: rows.map(({ seq, part, names, sealed }) => [tenant, seq, part, names, sealed]),
      postings: postings.map(({ term, time, seq }) => [tenant, term, time, seq]),
      nodes: nodes.map((node) => [tenant, positionOf(node), node.hash]),
      checkpoints: checkpoints.map(({ size, note }) => [tenant, size, note]),
    });
  }

  /** Removes every payload of the entries, with its salt, and what was withheld from them. */
  async removePayloads(seqs: readonly number[]): Promise<void> {
    await this.select('DELETE FROM payloads WHERE tenant = ? AND seq IN LIST(?)', seqs);
    await this.removeWithheld(seqs);
  }

  /** Keeps what the gate needs of a waiting call and the record must not hold. No export, backup or feed has it. */
  async keepWithheld({ seq, id }: EntryName, text: string): Promise<void> {
    const sealed = (await this.cipher()).seal(seq, `withheld ${id}`, Buffer.from(text));
    await this.sql.query('INSERT INTO withheld (tenant, seq, sealed) VALUES (?, ?, ?)', this.tenant, seq, sealed);
  }

  async removeWithheld(seqs: readonly number[]): Promise<void> {
    await this.select('DELETE FROM withheld WHERE tenant = ? AND seq IN LIST(?)', seqs);
  }

  async removePostings(postings: readonly Posting[]): Promise<void> {
    for (const { term, time, seq } of postings) {
      await this.select('DELETE FROM postings WHERE tenant = ? AND term = ? AND time = ? AND seq = ?', term, time, seq);
    }
  }

  /** Takes the place of the witness's last, unless that one is further on. */
  async keepCosignature({ witness, size, time, note }: Cosigned): Promise<void> {
    const sql = `INSERT INTO cosignatures (tenant, witness, size, time, note) VALUES (?, ?, ?, ?, ?)
      ON CONFLICT (tenant, witness) DO UPDATE SET size = excluded.size, time = excluded.time, note = excluded.note
      WHERE (excluded.size, excluded.time) > (cosignatures.size, cosignatures.time)`;
    await this.select(sql, witness, size, time, note);
  }

  /** Removes what can be computed again from the entries and payloads. */
  async clearDerived(): Promise<void> {
    await this.select('DELETE FROM postings WHERE tenant = ?');
    await this.select('DELETE FROM nodes WHERE tenant = ?');
  }
}

// Subqueries, because a planner is free to start a join from the entries and read them all.
const POSTED = `SELECT term, time, seq,
  (SELECT id FROM entries e WHERE e.tenant = p.tenant AND e.seq = p.seq) AS id,
  (SELECT checksum FROM entries e WHERE e.tenant = p.tenant AND e.seq = p.seq) AS checksum,
  (SELECT bytes FROM entries e WHERE e.tenant = p.tenant AND e.seq = p.seq) AS bytes
  FROM postings p WHERE tenant = ? AND`;

const ALSO_UNDER = `(SELECT 1 FROM postings q
  WHERE q.tenant = p.tenant AND q.term = ? AND q.time = p.time AND q.seq = p.seq) IS NOT NULL`;

function bySeq(a: { seq: number }, b: { seq: number }): number {
  return a.seq - b.seq;
}

/** No stored key holds NUL. PostgreSQL would refuse it, and with it every request that shares the transaction. */
function sendable(key: Key): Key {
  return typeof key === 'string' && key.includes('\0') ? key.replaceAll('\0', '\ufffd') : key;
}

/** A node's place in an in-order walk of the tree, so that nodes made together are stored together. */
function positionOf({ level, index }: Subtree): number {
  return (2 * index + 1) * 2 ** level - 1;
}
