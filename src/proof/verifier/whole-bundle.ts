import { TooLong } from '../../model/lines.js';
import { FILES } from '../bundle.js';
import type { Checkpoint } from '../checkpoint.js';
import { Frontier, leafHash } from '../merkle.js';
import { decode, sameBytes } from '../primitives.js';
import type { PayloadFeed } from './bundle-payloads.js';
import type { BundleReader } from './bundle-reader.js';
import { entriesInWords } from './report.js';
import type { Verifier } from './verifier.js';

/** Checks a bundle of the whole ledger, by building its tree. */
export async function checkWholeBundle(
  verifier: Verifier,
  reader: BundleReader,
  payloads: PayloadFeed,
  checkpoint: Checkpoint | undefined,
): Promise<void> {
  const lines = await reader.lines(FILES.entries);
  for (let line = await lines.read(); line; line = lines.take() ?? (await lines.read())) {
    const entry = verifier.entries.take(line);
    if (entry?.kind === 'key-rotation') verifier.rotate(entry, verifier.tree.root());
    verifier.tree.push(leafHash(line));
    verifier.grown();
    const waiting = entry && payloads.feed(entry);
    if (waiting) await waiting;
  }
  if (checkpoint && verifier.count > checkpoint.size && verifier.entries.lostAt === undefined) {
    const [first, last] = [checkpoint.size, verifier.count - 1];
    const message = `The bundle's checkpoint does not cover ${entriesInWords(first, last)}, which no export would add.`;
    verifier.problems.add('entry-unsigned', message, first, last);
  }
  const { mismatch } = verifier.own;
  const exact = mismatch && (await firstAltered(reader, mismatch.checkpoint));
  if (mismatch && exact !== undefined) mismatch.first = mismatch.last = exact;
}

/** The leaf hashes are a hint that anyone could have changed. They count only if they hash to the signed root. */
async function firstAltered(reader: BundleReader, { size, root }: Checkpoint): Promise<number | undefined> {
  const [hints, entries] = [await reader.lines(FILES.leaves), await reader.lines(FILES.entries)];
  const text = new TextDecoder();
  const signed = new Frontier();
  let first: number | undefined;
  try {
    while (signed.size < size) {
      const leaf = decode(text.decode(hints.take() ?? (await hints.read())).trim(), 'base64url');
      if (leaf?.length !== root.length) return undefined;
      const entry = first === undefined ? (entries.take() ?? (await entries.read())) : undefined;
      if (entry && !sameBytes(leaf, leafHash(entry))) first = signed.size;
      signed.push(leaf);
    }
  } catch (error) {
    if (error instanceof TooLong) return undefined;
    throw error;
  }
  return sameBytes(signed.root(), root) ? first : undefined;
}
