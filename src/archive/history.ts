import { CustodyError } from '../model/errors.js';
import type { SignedCheckpoint } from '../proof/checkpoint.js';
import type { VerifierKey } from '../proof/note.js';
import { sameBytes } from '../proof/primitives.js';
import { entriesInWords, type Problem } from '../proof/verifier/report.js';
import type { Bucket } from './bucket.js';
import { listSegments, readSegments, rootAt, type Segment } from './segment.js';
import { signerOf } from './signers.js';

/** What an archive was found to hold. */
export interface History {
  /** The number of entries, from entry 0, that it holds without a gap. */
  readonly size: number;
  /** The latest checkpoint within those. It falls short of them if a long copy was interrupted. */
  readonly checkpoint: SignedCheckpoint | undefined;
  readonly segments: number;
  /** Segments that could be removed today: their lock has run out, or is not in compliance mode. */
  readonly unlocked: number;
  /** Objects that are named as segments, and that the ledger did not sign. They are passed over. */
  readonly strays: number;
  readonly problems: readonly Problem[];
}

/** Hears of each segment that lengthens the history. Its entries before `from` have been heard of already. */
export type SegmentHandler = (segment: Segment, from: number) => void | Promise<void>;

/**
 * Reads every version of every segment. Where two that the ledger signed disagree, the history is the one that was
 * written first: the lock keeps it, whatever was written over it or beside it later.
 */
export async function readHistory(bucket: Bucket, tenant: string, visit: SegmentHandler): Promise<History> {
  await bucket.requireLock();
  const walk = new HistoryBuilder(visit);
  for await (const segment of readSegments(bucket, listSegments(bucket, tenant))) await walk.take(segment);
  const history = await walk.finish();
  if (history.size > 0) return history;
  const advice = history.strays > 0 ? 'Its first segment is gone.' : 'Check the URL and --tenant.';
  throw new CustodyError('not-found', `The archive ${bucket.name} has no ledger for the tenant "${tenant}". ${advice}`);
}

/** Takes segments in order of position. A choice among those that could come next waits until all have been seen. */
class HistoryBuilder {
  readonly #visit: SegmentHandler;
  /** The segment that ends the history so far. */
  #last: Segment | undefined;
  /** Those that start within the history or at its end, and go on past it. */
  #candidates: Segment[] = [];
  /** From the first to the one in force. */
  readonly #keys: VerifierKey[] = [];
  readonly #counts = { segments: 0, unlocked: 0, strays: 0 };
  #rotatedAt: number | undefined;
  #checkpoint: SignedCheckpoint | undefined;
  #fork: Problem | undefined;
  #gap: Problem | undefined;

  constructor(visit: SegmentHandler) {
    this.#visit = visit;
  }

  get #size(): number {
    return this.#last?.end ?? 0;
  }

  async take(segment: Segment | undefined): Promise<void> {
    if (!segment) return void this.#counts.strays++;
    await this.#growTo(segment.start);
    if (segment.start > this.#size) this.#noteGap(segment);
    else if (segment.end > this.#size) this.#candidates.push(segment);
    else this.#compare(segment);
  }

  async finish(): Promise<History> {
    await this.#growTo(Number.POSITIVE_INFINITY);
    const problems = [this.#fork, this.#gap].filter((problem) => problem !== undefined);
    return { size: this.#size, checkpoint: this.#checkpoint, ...this.#counts, problems };
  }

  async #growTo(size: number): Promise<void> {
    while (this.#size < size && this.#candidates.length > 0) {
      const oldest = this.#candidates.sort((a, b) => a.writtenMs - b.writtenMs).shift() as Segment;
      await this.#extend(oldest);
      for (const overtaken of this.#candidates.filter(({ end }) => end <= this.#size)) this.#compare(overtaken);
      this.#candidates = this.#candidates.filter(({ end }) => end > this.#size);
    }
  }

  async #extend(segment: Segment): Promise<void> {
    const from = this.#size;
    // One that overlaps the history may begin with the rotation that gave the key in force.
    const isRepeat = segment.start < from && segment.start === this.#rotatedAt;
    const signer = signerOf(segment, this.#keys.at(isRepeat ? -2 : -1));
    const joins = !this.#last || sameBytes(rootAt(segment, from), this.#last.root);
    if (!signer || !joins) {
      if (this.#isGenuine(segment)) this.#noteFork(segment);
      return;
    }
    if (!isRepeat && signer !== this.#keys.at(-1)) {
      this.#keys.push(signer);
      if (segment.start > 0) this.#rotatedAt = segment.start;
    }
    this.#count(segment);
    await this.#visit(segment, from);
    this.#last = segment;
    if (segment.checkpoint.size === segment.end) this.#checkpoint = { size: segment.end, note: segment.note };
  }

  /** For one that ends within the last. */
  #compare(segment: Segment): void {
    if (!this.#isGenuine(segment)) return;
    if (!sameBytes(segment.root, rootAt(this.#last as Segment, segment.end))) this.#noteFork(segment);
  }

  #noteFork({ start: first, end }: Segment): void {
    const message =
      "The archive also holds a second history, signed with the ledger's key, in a later copy of " +
      `${entriesInWords(first, end - 1)}. The first that was written is the one that counts.`;
    this.#fork ??= { code: 'archive-forked', first, last: end - 1, message };
  }

  #noteGap(segment: Segment): void {
    if (!this.#isGenuine(segment)) return;
    const [first, last] = [this.#size, segment.start - 1];
    const message = `The archive lacks ${entriesInWords(first, last)}, and holds later ones. Objects were removed from it.`;
    this.#gap ??= { code: 'archive-gap', first, last, message };
  }

  /** Whether any key that the ledger has had signed it. It is counted either way. */
  #isGenuine(segment: Segment): boolean {
    const isGenuine = this.#keys.some((key) => signerOf(segment, key));
    if (isGenuine) this.#count(segment);
    else this.#counts.strays++;
    return isGenuine;
  }

  #count({ isLocked }: Segment): void {
    this.#counts.segments++;
    if (!isLocked) this.#counts.unlocked++;
  }
}
