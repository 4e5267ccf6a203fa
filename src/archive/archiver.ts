import { tampered } from '../ledger/decode.js';
import type { Ledger } from '../ledger/ledger.js';
import { PAGE_ENTRIES } from '../ledger/pages.js';
import { CustodyError } from '../model/errors.js';
import { limits } from '../model/limits.js';
import { parseCheckpoint, type SignedCheckpoint } from '../proof/checkpoint.js';
import { sameBytes } from '../proof/primitives.js';
import { provesConsistency } from '../proof/proofs.js';
import { countInWords } from '../proof/verifier/report.js';
import type { Bucket } from './bucket.js';
import {
  bytesOf,
  keyOf,
  type ListedSegment,
  listSegments,
  readSegment,
  rootAt,
  type Segment,
  type SegmentContents,
} from './segment.js';
import { openingOf, signerOf } from './signers.js';

export interface Copied {
  /** The number of entries that the archive holds. */
  readonly size: number;
  /** How many of them this round wrote. */
  readonly copied: number;
}

/** The archive holds what the ledger does not. */
export class ArchiveMismatch extends CustodyError {
  readonly archive: string;

  constructor(bucket: Bucket, tenant: string, fact: string) {
    super(
      'tampered',
      `The archive ${bucket.name}/${tenant} ${fact}. Run \`custody verify\` with --archive to see where.`,
    );
    this.archive = bucket.name;
  }
}

type End = Pick<Segment, 'end' | 'root'>;

/**
 * Copies one tenant's signed entries to the archive. The archive alone says how far it has got, and a segment is
 * created only if none has its name, so any number of these may run at once, and any may die at any point.
 */
export class Archiver {
  readonly #ledger: Ledger;
  readonly #bucket: Bucket;
  readonly #tenant: string;
  /** The archive's end, when it was last found to match the ledger. */
  #reached: End | undefined;

  constructor(ledger: Ledger, bucket: Bucket) {
    this.#ledger = ledger;
    this.#bucket = bucket;
    this.#tenant = ledger.options.tenant;
  }

  /** How many entries the archive was last seen to hold. */
  get position(): number {
    return this.#reached?.end ?? 0;
  }

  /** Copies up to the latest checkpoint. */
  async copy(): Promise<Copied> {
    const latest = await this.#ledger.latestCheckpoint();
    if (!latest) throw tampered('The ledger has no checkpoint');
    if (latest.size === this.#reached?.end) return { size: latest.size, copied: 0 };
    await this.#bucket.requireRetention();
    let [size, copied] = [await this.compare(), 0];
    while (size < latest.size) {
      const { end, root, ...contents } = await this.#segmentFrom(size, latest);
      const [key, bytes] = [keyOf(this.#tenant, size), bytesOf(contents)];
      if (!(await this.#bucket.create(key, bytes))) {
        const start = size;
        size = await this.compare();
        if (size > start) continue;
        await this.#writeOverStray(start, bytes);
      }
      this.#reached = { end, root };
      copied += end - size;
      size = end;
    }
    return { size, copied };
  }

  /** Gives the number of entries in the archive. Throws a `ArchiveMismatch` unless the ledger begins with exactly those. */
  async compare(): Promise<number> {
    if (!this.#reached) await this.#requireSameLedger();
    const last = (await this.#lastSegment()) ?? this.#reached;
    if (!last) return 0;
    // Read after the archive, so that what another server has just copied is in it.
    const size = await this.#ledger.size();
    if (size < last.end) {
      throw this.#mismatch(
        `holds ${countInWords(last.end)}, and this ledger only ${size}. The ledger was cut, or is an old copy`,
      );
    }
    if (!sameBytes(await this.#ledger.tree(last.end).root(), last.root)) {
      throw this.#mismatch('holds another history than this ledger. One was rewritten, or an old copy was written to');
    }
    this.#reached = { end: last.end, root: last.root };
    return last.end;
  }

  async #requireSameLedger(): Promise<void> {
    const opening = await openingOf(this.#bucket, this.#tenant);
    if (opening && opening.checkpoint.origin !== this.#ledger.genesis.origin) {
      throw this.#mismatch("holds another ledger for this tenant. The ledger was replaced, or the folder is another's");
    }
  }

  /** It lists what is new. At first that is the archive's end, and further back only while it finds nothing. */
  async #lastSegment(): Promise<Segment | undefined> {
    if (this.#reached) return this.#lastFrom(this.#reached.end);
    const size = await this.#ledger.size();
    for (let back = limits.segmentEntries; ; back *= 8) {
      const segment = await this.#lastFrom(Math.max(0, size - back));
      if (segment || back >= size) return segment;
    }
  }

  async #lastFrom(from: number): Promise<Segment | undefined> {
    const listing: ListedSegment[] = [];
    for await (const listed of listSegments(this.#bucket, this.#tenant, from)) listing.push(listed);
    const keys = await this.#ledger.keyChain();
    for (const listed of listing.sort((a, b) => b.start - a.start)) {
      const segment = await readSegment(this.#bucket, listed);
      if (segment && signerOf(segment, keys.at(segment.start))) return segment;
    }
    return undefined;
  }

  /** Overwrites a stray object that has the next segment's name. Another writer's segment, even unfinished, is left alone. */
  async #writeOverStray(start: number, bytes: Buffer): Promise<void> {
    const { value: stray } = await listSegments(this.#bucket, this.#tenant, start).next();
    const own = stray?.start === start ? await readSegment(this.#bucket, stray) : undefined;
    if (stray?.start !== start || (own && signerOf(own, (await this.#ledger.keyChain()).at(start)))) {
      throw new CustodyError('unavailable', `Another writer is adding to the archive ${this.#bucket.name}. Try again.`);
    }
    await this.#bucket.put(stray.key, bytes);
  }

  async #segmentFrom(start: number, latest: SignedCheckpoint): Promise<SegmentContents & End> {
    const { size, note } = await this.#checkpointFor(start, latest);
    const entries = await this.#entriesFrom(start, size);
    const end = start + entries.length;
    if (end === start) throw tampered(`Entries are missing from position ${start} on`);
    const before = await this.#ledger.tree(start).frontier();
    const proof = await this.#ledger.tree(size).consistency(end);
    const [root, checkpoint] = [rootAt({ start, before, entries }, end), parseCheckpoint(note)];
    const segment = { start, end, root, note, checkpoint, before, proof, entries };
    // What is written cannot be taken back.
    if (
      provesConsistency(proof, { size: end, root }, checkpoint) &&
      signerOf(segment, (await this.#ledger.keyChain()).at(start))
    ) {
      return segment;
    }
    throw tampered('Nothing more was archived, because the ledger does not match its checkpoint');
  }

  /** Entry 0 goes alone, and no segment runs into a rotation, so a reader knows each key before it needs it. */
  async #checkpointFor(start: number, latest: SignedCheckpoint): Promise<SignedCheckpoint> {
    const bound = start === 0 ? 1 : (await this.#ledger.keyChain()).rotations.find(({ size }) => size > start)?.size;
    if (bound === undefined || bound >= latest.size) return latest;
    const checkpoint = await this.#ledger.latestCheckpoint(bound);
    if (checkpoint?.size !== bound) throw tampered(`The checkpoint of size ${bound} is missing`);
    return checkpoint;
  }

  async #entriesFrom(start: number, size: number): Promise<string[]> {
    const entries: string[] = [];
    let length = 0;
    const end = Math.min(size, start + limits.segmentEntries);
    for (let at = start; at < end; at += PAGE_ENTRIES) {
      for (const { bytes } of await this.#ledger.textsBetween(at, Math.min(at + PAGE_ENTRIES, end))) {
        length += Buffer.byteLength(bytes) + 1;
        if (length > limits.segmentBytes) return entries;
        entries.push(bytes);
      }
    }
    return entries;
  }

  #mismatch(fact: string): ArchiveMismatch {
    return new ArchiveMismatch(this.#bucket, this.#tenant, fact);
  }
}
