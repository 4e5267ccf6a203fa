// A row that an index has lost looks just like a row that was never there, and for a revocation the difference
// matters. So the commit that files an entry under a term also adds the entry's weight to that term's tally, in a table
// of its own. Whoever reads the term adds the weights up again, and damage to either table shows as a difference.
//
// A term has one tally for each minute, so that a window of time can be checked without reading all that came before.
// What is tallied, and how, is part of the stored format: a change here needs a migration.
import { crc32 } from 'node:zlib';
import { type Entry, eventTime } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { quoted } from '../proof/verifier/report.js';
import type { EntryRow, Posting, Tables, Tally } from '../store/tables.js';
import { decodeEntry, tampered } from './decode.js';
import { childOf, microseconds, ofKind } from './indexing.js';

const MINUTE = 60_000_000;

// The lists say what is left out, so that a new kind or term is covered unless someone decides otherwise.

/** Entries that only tell what happened. They are most of a ledger, and give or take no authority. */
const NARRATIVE = new Set(['decision', 'reply', 'span', 'cursor']);
/** The same is true of these, if they came from another system's log. */
const STEPS = new Set(['trigger', 'delegation', 'handoff', 'action', 'outcome', 'conflict']);
/** The gate finds these through their ids or their parents, and never by their kind or their charges. */
const UNTALLIED_TERMS =
  /^(charge:|k:(decision|reply|span|cursor|trigger|delegation|handoff|action|admission|outcome)$)/;

export interface Filed {
  readonly entry: Entry;
  readonly postings: readonly Pick<Posting, 'term'>[];
}

export const isTalliedTerm = (term: string): boolean => !UNTALLIED_TERMS.test(term);

/** The tally that shows an id to be taken. It sorts beside that of the entry's children, so one page takes both. */
const ownId = (id: Id): string => `${childOf(id)}=`;

/** Zero for an entry that is not tallied. It comes from the id, so another entry in the same position weighs differently. */
export function weightOf({ kind, basis, id }: Entry): number {
  return NARRATIVE.has(kind) || (basis === 'imported' && STEPS.has(kind)) ? 0 : weightOfId(id);
}

const weightOfId = (id: Id): number => (crc32(id) >>> 8) + 1;

export const minuteOf = (time: number): number => Math.floor(time / MINUTE);

/** The first moment, in the index's unit, of the minute in which `time` falls. */
export const startOfMinute = (time: number): number => Math.max(minuteOf(time) * MINUTE, Number.MIN_SAFE_INTEGER);

/** What new entries add to the tallies: one row for each term and minute. */
export function talliesOf(filed: Iterable<Filed>): Tally[] {
  const sums = new TallySums();
  for (const { entry, postings } of filed) {
    const weight = weightOf(entry);
    if (weight === 0) continue;
    for (const { term } of postings) sums.add(term, entry, weight);
    // An admission or an outcome that is asked for twice is found among its action's children.
    if (entry.kind !== 'admission' && entry.kind !== 'outcome') sums.add(ownId(entry.id), entry, weight);
  }
  return sums.list();
}

export class TallySums {
  readonly #rows = new Map<string, { term: string; minute: number; total: number }>();

  add(term: string, entry: Entry, weight: number): void {
    if (weight === 0 || !isTalliedTerm(term)) return;
    const minute = minuteOf(microseconds(eventTime(entry)));
    const key = `${minute} ${term}`;
    const row = this.#rows.get(key);
    if (row) row.total += weight;
    else this.#rows.set(key, { term, minute, total: weight });
  }

  list(): Tally[] {
    return [...this.#rows.values()];
  }
}

/** Everything that is filed under any of the terms, once each, in ledger order. */
export async function checkedUnder(tables: Tables, terms: readonly string[]): Promise<Entry[]> {
  return checked(await tables.entriesUnder(terms, terms.filter(isTalliedTerm)));
}

/** What is filed under the term from the time `since` on, in ledger order. */
export async function checkedSince(tables: Tables, term: string, since: number): Promise<Entry[]> {
  const first = microseconds(since);
  const start = isTalliedTerm(term) ? startOfMinute(first) : first;
  const entries = checked(await tables.entriesSince(term, start, minuteOf(first)));
  return entries.filter((entry) => microseconds(eventTime(entry)) >= first);
}

function checked({ rows, totals }: { rows: (EntryRow & Posting)[]; totals: Map<string, number> }): Entry[] {
  const entries: Entry[] = [];
  for (const row of rows) {
    if (entries.at(-1)?.seq !== row.seq) entries.push(decodeEntry(row));
    const weight = isTalliedTerm(row.term) ? weightOf(entries.at(-1) as Entry) : 0;
    if (weight > 0) totals.set(row.term, (totals.get(row.term) ?? 0) - weight);
  }
  for (const [term, difference] of totals) if (difference !== 0) throw mismatch(term);
  return entries;
}

/** The entries with these ids, in no particular order. One that is left out is known not to have been tallied. */
export async function checkedById(tables: Tables, ids: readonly Id[]): Promise<Entry[]> {
  const { rows, totals } = await tables.entriesById(ids, ids.map(ownId));
  for (const { id } of rows) totals.delete(ownId(id));
  const lost = totals.size > 0 && ids.find((id) => totals.has(ownId(id)));
  if (lost) throw tampered(`The entry ${lost} was recorded, and can no longer be found by its id`);
  return rows.map(decodeEntry);
}

/** Checks a term that is read in pages, to its end, while others may go on appending. */
export class ScanCheck {
  readonly #tables: Tables;
  readonly #term: string;
  /** The ledger's size when the tally was read. */
  readonly #size: number;
  #difference: number;

  private constructor(tables: Tables, term: string, { size, total }: { size: number; total: number }) {
    this.#tables = tables;
    this.#term = term;
    this.#size = size;
    this.#difference = total;
  }

  /** The scan must begin at the start of the minute in which `first` falls, or after entries that weigh `passed`. */
  static async begin(tables: Tables, term: string, first: number, passed = 0): Promise<ScanCheck> {
    const { size, total } = await tables.totalSince(term, minuteOf(first));
    return new ScanCheck(tables, term, { size, total: total - passed });
  }

  count(entries: readonly Entry[]): void {
    for (const entry of entries) if (entry.seq < this.#size) this.#difference -= weightOf(entry);
  }

  async finish(): Promise<void> {
    if (this.#difference === 0) return;
    // An erasure meanwhile takes entries out from under the terms that their payloads gave.
    const end = { time: Number.MAX_SAFE_INTEGER, seq: Number.MAX_SAFE_INTEGER };
    const [erasure] = await this.#tables.pageUnder(ofKind('erasure'), 'newest', end, 1);
    if (!erasure || erasure.seq < this.#size) throw mismatch(this.#term);
  }
}

function mismatch(term: string): Error {
  return tampered(`What the index lists under ${quoted(term)} does not add up to its tally`);
}
