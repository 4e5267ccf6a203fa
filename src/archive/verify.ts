import type { LedgerReader } from '../ledger/reader.js';
import { type Bundle, FILES } from '../proof/bundle.js';
import type { Hash } from '../proof/merkle.js';
import { sameBytes } from '../proof/primitives.js';
import { BundleReader } from '../proof/verifier/bundle-reader.js';
import { countInWords, entriesInWords, type Problem, type Verification } from '../proof/verifier/report.js';
import { smallText } from '../proof/verifier/text.js';
import type { Bucket } from './bucket.js';
import { type History, readHistory } from './history.js';
import { rootAt, type Segment } from './segment.js';

export interface ArchiveVerification extends Verification {
  readonly archive: Pick<History, 'size' | 'segments' | 'unlocked' | 'strays'>;
}

/** Checks the record as usual, with these as further checkpoints from outside. */
export type Check = (checkpoints: readonly string[]) => Promise<Verification>;

/** Compares each entry with its archived copy, so that the first that differs is named exactly. */
export async function verifyStoreAgainst(
  bucket: Bucket,
  tenant: string,
  reader: LedgerReader,
  check: Check,
): Promise<ArchiveVerification> {
  let differs: number | undefined;
  const history = await readHistory(bucket, tenant, async (segment, from) => {
    differs ??= await firstDifference(reader, segment, from);
  });
  const size = await reader.size();
  const problem = differs === undefined ? shortfall(size, history) : difference(differs);
  return withArchive(await check(problem ? [] : checkpointsOf(history)), history, problem);
}

/** An archive is usually longer than a bundle. It then vouches for the bundle's own checkpoint, or contradicts it. */
export async function verifyBundleAgainst(
  bucket: Bucket,
  tenant: string,
  bundle: Bundle,
  check: Check,
): Promise<ArchiveVerification> {
  const own = await new BundleReader(bundle).checkpoint();
  let archived: Hash | undefined;
  const history = await readHistory(bucket, tenant, (segment, from) => {
    if (own && own.size > from && own.size <= segment.end) archived = rootAt(segment, own.size);
  });
  if (!own || !archived) return withArchive(await check(checkpointsOf(history)), history);
  if (sameBytes(archived, own.root)) {
    const note = await smallText(FILES.checkpoint, (await bundle(FILES.checkpoint)) ?? []);
    return withArchive(await check([note]), history);
  }
  const last = own.size - 1;
  const message = `At least one of ${entriesInWords(0, last)} is not the one in the archive.`;
  return withArchive(await check([]), history, { code: 'history-differs', first: 0, last, message });
}

/** The first stored entry, from `from` on, that is not the segment's. */
export async function firstDifference(
  reader: LedgerReader,
  segment: Segment,
  from: number,
): Promise<number | undefined> {
  const stored = await reader.textsBetween(from, segment.end);
  return stored.find(({ seq, bytes }) => bytes !== segment.entries[seq - segment.start])?.seq;
}

function difference(seq: number): Problem {
  const cause =
    seq === 0
      ? "The ledger was replaced, or the archive is another ledger's."
      : 'The ledger was rewritten, or an old copy of it was written to.';
  return {
    code: 'history-differs',
    first: seq,
    last: seq,
    message: `Entry ${seq} is not the one in the archive. ${cause}`,
  };
}

function shortfall(size: number, history: History): Problem | undefined {
  if (size >= history.size) return undefined;
  const message = `The archive holds ${countInWords(history.size)}, and this ledger only ${size}. It was cut, or is an old copy.`;
  return { code: 'log-truncated', first: size, last: history.size - 1, message };
}

function checkpointsOf({ checkpoint }: History): string[] {
  return checkpoint ? [checkpoint.note] : [];
}

function withArchive(result: Verification, history: History, found?: Problem): ArchiveVerification {
  const { size, segments, unlocked, strays } = history;
  const problems = [...result.problems, ...(found ? [found] : []), ...history.problems];
  problems.sort((a, b) => (a.last ?? -1) - (b.last ?? -1));
  const message =
    `Whether the archive itself was rewritten. For ${unlocked} of its ${segments} segments, ` +
    'the bucket shows no lock in compliance mode that still holds.';
  const unchecked = [...result.unchecked, ...(unlocked > 0 ? [{ code: 'lock' as const, message }] : [])];
  return { ...result, ok: problems.length === 0, problems, unchecked, archive: { size, segments, unlocked, strays } };
}
