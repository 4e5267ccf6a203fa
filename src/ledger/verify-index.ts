import type { Entry } from '../model/entry.js';
import { randomBytes } from '../model/ids.js';
import { isKnownKind } from '../model/known-kinds.js';
import { sha256, utf8 } from '../proof/primitives.js';
import { isCount } from '../proof/proofs.js';
import { Positions } from '../proof/verifier/positions.js';
import { type Problems, quoted } from '../proof/verifier/report.js';
import type { PayloadRow, Posting, Tables } from '../store/tables.js';
import { tampered } from './decode.js';
import type { Indexer } from './indexing.js';
import type { Pause } from './pacing.js';
import { storedSize } from './pages.js';
import { postingsOf, projections } from './projections.js';
import { TallyCheck } from './verify-tallies.js';

const BUCKET_ENTRIES = 4096;
const PAGE_POSTINGS = 1000;
const FIRST: Posting = { term: '', time: Number.MIN_SAFE_INTEGER, seq: Number.MIN_SAFE_INTEGER };
const REMEDY = 'Answers may be wrong until `custody reindex` rebuilds it.';

/**
 * Compares the stored index with the one that the entries give. The two come in different orders and neither fits
 * in memory, so each posting's hash is folded into a sum for its stretch of the ledger, where equal sets cancel out.
 * The hash has a fresh secret key: without one, postings could be chosen to cancel each other.
 */
export class IndexCheck {
  readonly #tables: Tables;
  readonly #indexer: Indexer;
  readonly #problems: Problems;
  readonly #pause: Pause;
  readonly #secret = randomBytes(32);
  readonly #sums: Uint8Array[] = [];
  readonly #tallies = new TallyCheck();
  #hasUnknownKind = false;
  /** Entries of kinds whose terms this version cannot know. */
  readonly #skipped = new Positions();

  constructor(tables: Tables, indexer: Indexer, problems: Problems, pause: Pause) {
    this.#tables = tables;
    this.#indexer = indexer;
    this.#problems = problems;
    this.#pause = pause;
  }

  expect(entry: Entry, payloads: readonly PayloadRow[]): void {
    const { seq, kind } = entry;
    if (!isKnownKind(kind)) this.#skipped.add(seq);
    this.#hasUnknownKind ||= !isKnownKind(kind);
    const postings = isKnownKind(kind) ? postingsOf(this.#indexer, entry, payloads) : [];
    if (!postings) this.#problems.add('entry-malformed', `Entry ${seq} lacks what every ${kind} has.`, seq);
    for (const posting of postings ?? []) this.#fold(posting, 1);
    this.#tallies.expect({ entry, postings: postings ?? [] });
  }

  /** Call it once all `size` entries were expected, and found sound. */
  async compare(size: number): Promise<void> {
    let furthest: Posting | undefined;
    for await (const page of this.#stored()) {
      for (const posting of page) {
        if (!isCount(posting.seq) || !Number.isSafeInteger(posting.time)) return this.#extra(posting);
        if (posting.seq < size) this.#fold(posting, -1);
        else if (posting.seq > (furthest?.seq ?? -1)) furthest = posting;
      }
    }
    // Postings past `size` are those of writers who went on meanwhile, provided that their entries exist.
    if (furthest && furthest.seq >= (await storedSize(this.#tables))) this.#extra(furthest);
    const bucket = this.#sums.findIndex((sum) => sum?.some((byte) => byte !== 0));
    if (bucket >= 0) await this.#name(bucket * BUCKET_ENTRIES, Math.min((bucket + 1) * BUCKET_ENTRIES, size));
    if (!this.#problems.isEmpty || this.#hasUnknownKind) return;
    if (await this.#tallies.agrees(this.#tables, this.#indexer, size, this.#pause)) return;
    const message = "The index's tallies differ from the entries. `custody reindex` rebuilds them.";
    this.#problems.add('tally-mismatch', message);
  }

  #fold(posting: Posting, sign: 1 | -1): void {
    if (this.#skipped.has(posting.seq)) return;
    const bucket = Math.floor(posting.seq / BUCKET_ENTRIES);
    const hash = sha256(this.#secret, utf8(keyOf(posting)));
    this.#sums[bucket] ??= new Uint8Array(hash.length);
    const sum = this.#sums[bucket];
    for (let at = 0; at < sum.length; at++) sum[at] = (sum[at] as number) + sign * (hash[at] as number);
  }

  /** Reads one stretch again, to say exactly which postings differ. */
  async #name(start: number, end: number): Promise<void> {
    const expected = new Map<string, Posting>();
    const isCompared = ({ seq }: Posting): boolean => seq >= start && seq < end && !this.#skipped.has(seq);
    for await (const batch of projections(this.#tables, this.#indexer, start, end)) {
      const postings = batch.flatMap((projection) => projection.postings).filter(isCompared);
      for (const posting of postings) expected.set(keyOf(posting), posting);
    }
    for await (const page of this.#stored()) {
      for (const posting of page.filter(isCompared)) if (!expected.delete(keyOf(posting))) this.#extra(posting);
    }
    for (const { seq, term } of expected.values()) {
      this.#problems.add('index-missing', `The index does not list entry ${seq} under ${quoted(term)}. ${REMEDY}`, seq);
    }
    if (this.#problems.isEmpty) {
      this.#problems.add('index-extra', 'The index was wrong, and then changed. Verify again.', start, end - 1);
    }
  }

  #extra({ seq, term }: Posting): void {
    const message = `The index wrongly lists entry ${seq} under ${quoted(String(term))}. ${REMEDY}`;
    this.#problems.add('index-extra', message, isCount(seq) ? seq : undefined);
  }

  async *#stored(): AsyncGenerator<Posting[]> {
    const ends = new Set<string>();
    for (let after: Posting | undefined = FIRST; after; ) {
      const page: Posting[] = await this.#tables.postingsAfter(after, PAGE_POSTINGS);
      yield page;
      await this.#pause();
      after = page[PAGE_POSTINGS - 1];
      // Rows that are out of order could lead the pages round in a circle.
      if (after && ends.has(keyOf(after))) throw tampered('The rows of the index are out of order');
      if (after) ends.add(keyOf(after));
    }
  }
}

function keyOf({ term, time, seq }: Posting): string {
  return JSON.stringify([term, time, seq]);
}
