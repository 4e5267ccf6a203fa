// An archive is a set of segments. Each is one object, `TENANT/START.jsonl`, with the position in 16 digits:
//
//   {"format":1,"checkpoint":NOTE,"before":[HASH…],"proof":[HASH…]} "\n" 1*(entry "\n")
//
// It holds entries from START on. `before` is the hashes of the complete subtrees over the entries before START,
// largest first, and `proof` is the consistency proof from the segment's end to the checkpoint. So a segment proves
// itself, and nobody without the signing key can make one. A `key-rotation` is always its segment's first entry.
import { CustodyError } from '../model/errors.js';
import { limits } from '../model/limits.js';
import { proofIn } from '../proof/bundle.js';
import { type Checkpoint, parseCheckpoint } from '../proof/checkpoint.js';
import { Frontier, type Hash, leafHash, subtreesOf } from '../proof/merkle.js';
import { encode, utf8 } from '../proof/primitives.js';
import { provesConsistency, type Range } from '../proof/proofs.js';
import { objectIn, SMALL_BYTES } from '../proof/verifier/text.js';
import type { Bucket, Version } from './bucket.js';

const SEGMENT_FORMAT = 1;
const READ_AHEAD = 8;

export interface SegmentContents {
  readonly start: number;
  /** The signed checkpoint, of the segment's end or later. */
  readonly note: string;
  readonly before: readonly Hash[];
  readonly proof: readonly Hash[];
  readonly entries: readonly string[];
}

/** Its entries lead to its checkpoint's root. Who signed that is for its reader to check. */
export interface Segment extends Range, SegmentContents {
  readonly checkpoint: Checkpoint;
  /** Over all the entries before `end`. */
  readonly root: Hash;
  readonly isLocked: boolean;
  readonly writtenMs: number;
}

export interface ListedSegment extends Version {
  readonly start: number;
}

const stemOf = (tenant: string, start: number): string => `${tenant}/${String(start).padStart(16, '0')}`;

export const keyOf = (tenant: string, start: number): string => `${stemOf(tenant, start)}.jsonl`;

export function bytesOf({ note, before, proof, entries }: SegmentContents): Buffer {
  const spelled = (hashes: readonly Hash[]): string[] => hashes.map((hash) => encode(hash, 'base64url'));
  const header = { format: SEGMENT_FORMAT, checkpoint: note, before: spelled(before), proof: spelled(proof) };
  return Buffer.from(`${[JSON.stringify(header), ...entries].join('\n')}\n`);
}

/** Every version that is named as a segment and starts at `from` or later, by position and then oldest first. */
export function listSegments(bucket: Bucket, tenant: string, from = 0): AsyncGenerator<ListedSegment> {
  return named(bucket.versions(`${tenant}/`, from > 0 ? stemOf(tenant, from) : undefined));
}

/** Those that start at entry 0, oldest first. */
export function listOpenings(bucket: Bucket, tenant: string): AsyncGenerator<ListedSegment> {
  return named(bucket.versions(stemOf(tenant, 0)));
}

async function* named(versions: AsyncIterable<Version>): AsyncGenerator<ListedSegment> {
  let same: ListedSegment[] = [];
  for await (const version of versions) {
    const start = Number(/^[^/]+\/(\d{16})\.jsonl$/.exec(version.key)?.[1]);
    if (!Number.isSafeInteger(start)) continue;
    const previous = same[0]?.start ?? start;
    if (start < previous) throw new CustodyError('unavailable', 'The archive did not list its objects in order.');
    if (start > previous) {
      yield* same.reverse();
      same = [];
    }
    same.push({ ...version, start });
  }
  yield* same.reverse();
}

/** Each in turn, with the next few on their way. */
export async function* readSegments(
  bucket: Bucket,
  listing: AsyncIterable<ListedSegment>,
): AsyncGenerator<Segment | undefined> {
  const reading: Promise<Segment | undefined>[] = [];
  for await (const listed of listing) {
    const segment = readSegment(bucket, listed);
    segment.catch(() => {}); // It is reported when its turn comes.
    if (reading.push(segment) > READ_AHEAD) yield reading.shift();
  }
  yield* reading;
}

/** Undefined for an object that is no sound segment. */
export async function readSegment(bucket: Bucket, listed: ListedSegment): Promise<Segment | undefined> {
  const { start, bytes, writtenMs } = listed;
  if (!(bytes <= limits.segmentBytes + SMALL_BYTES)) return undefined;
  const { body, isLocked } = await bucket.get(listed);
  const [first = '', ...entries] = body.toString().split('\n').slice(0, -1);
  const header = objectIn(first);
  const [before, proof, note] = [proofIn({ proof: header?.before }), proofIn(header), header?.checkpoint];
  if (header?.format !== SEGMENT_FORMAT || !proof || typeof note !== 'string') return undefined;
  if (entries.length === 0 || entries.length > limits.segmentEntries) return undefined;
  // With hashes of other lengths, bytes could move between two of them.
  if (before?.length !== subtreesOf(0, start).length || before.some((hash) => hash.length !== 32)) return undefined;
  const end = start + entries.length;
  const [checkpoint, root] = [checkpointIn(note), rootAt({ start, before, entries }, end)];
  if (!checkpoint || !provesConsistency(proof, { size: end, root }, checkpoint)) return undefined;
  return { start, end, note, before, proof, entries, checkpoint, root, isLocked, writtenMs };
}

/** The root of the tree of `size` entries, for a size from the segment's start to its end. */
export function rootAt(
  { start, before, entries }: Pick<SegmentContents, 'start' | 'before' | 'entries'>,
  size: number,
): Hash {
  const tree = new Frontier(start, before);
  for (const entry of entries.slice(0, size - start)) tree.push(leafHash(utf8(entry)));
  return tree.root();
}

function checkpointIn(note: string): Checkpoint | undefined {
  try {
    return parseCheckpoint(note);
  } catch (error) {
    if (error instanceof CustodyError) return undefined;
    throw error;
  }
}
