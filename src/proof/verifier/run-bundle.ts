import { FILES, proofIn } from '../bundle.js';
import type { Checkpoint } from '../checkpoint.js';
import { type Hash, leafHash } from '../merkle.js';
import { provesConsistency, provesInclusion, rootBefore } from '../proofs.js';
import type { PayloadFeed } from './bundle-payloads.js';
import type { BundleReader } from './bundle-reader.js';
import { quoted } from './report.js';
import { objectIn } from './text.js';
import type { Verifier } from './verifier.js';

/** Checks the bundle of one run, by a proof for each entry and for each outside checkpoint. */
export async function checkRunBundle(
  verifier: Verifier,
  reader: BundleReader,
  payloads: PayloadFeed,
  checkpoint: Checkpoint,
  run: string,
): Promise<void> {
  const areIncluded = await checkEntries(verifier, reader, payloads, checkpoint, run);
  if (areIncluded) {
    verifier.own.settle(checkpoint.size, () => true);
    await checkEarlier(verifier, reader, checkpoint);
  } else {
    // A checkpoint vouches for nothing that is outside its tree, so none is credited. Signatures are still checked.
    const { own, outside, cosigned } = verifier;
    for (const check of [own, outside, cosigned]) for (const size of check.dueSizes) check.release(size);
  }
}

async function checkEntries(
  verifier: Verifier,
  reader: BundleReader,
  payloads: PayloadFeed,
  checkpoint: Checkpoint,
  run: string,
): Promise<boolean> {
  const { entries, problems } = verifier;
  const [lines, proofs] = [await reader.lines(FILES.entries), await reader.lines(FILES.inclusion)];
  let holdsRun = false;
  let areIncluded = true;
  for (let line = await lines.read(); line; line = await lines.read()) {
    const entry = entries.take(line);
    if (!entry) return false;
    const { seq } = entry;
    const fields = objectIn((await proofs.read()) ?? '');
    const proof = proofIn(fields);
    if (!proof || fields?.seq !== seq) {
      entries.lose('entry-misplaced', `The entries and ${FILES.inclusion} are out of step at entry ${seq}.`, seq);
      return false;
    }
    if (!provesInclusion(proof, leafHash(line), seq, checkpoint)) {
      problems.add('entry-altered', `Entry ${seq}, or its proof, is not what the ledger signed.`, seq);
      areIncluded = false;
    } else if (entry.kind === 'key-rotation') verifier.rotate(entry, rootBefore(proof, seq, checkpoint.size));
    verifier.count++;
    holdsRun ||= entry.id === run && entry.kind === 'trigger';
    await payloads.feed(entry);
  }
  if (verifier.count === 0) return false;
  if (await proofs.read()) problems.add('log-truncated', `${FILES.inclusion} has proofs for entries that were cut.`);
  if (!holdsRun) problems.add('bundle-malformed', `The bundle lacks the trigger of its run, ${quoted(run)}.`);
  return areIncluded;
}

/** A checkpoint later than the bundle's is left waiting, and so is reported as any other that the record falls short of. */
async function checkEarlier(verifier: Verifier, reader: BundleReader, own: Checkpoint): Promise<void> {
  const { outside, cosigned, problems } = verifier;
  const sizes = [...new Set([...outside.dueSizes, ...cosigned.dueSizes])]
    .filter((size) => size <= own.size)
    .sort((a, b) => a - b);
  const proofs = new Map<unknown, Hash[] | undefined>([[own.size, []]]);
  const lines = await reader.lines(FILES.consistency);
  for (let line = await lines.read(); line; line = await lines.read()) {
    const fields = objectIn(line);
    if (sizes.some((size) => size === fields?.size)) proofs.set(fields?.size, proofIn(fields));
  }
  for (const size of sizes) {
    const proof = proofs.get(size);
    if (proof) {
      for (const check of [outside, cosigned]) check.settle(size, (kept) => provesConsistency(proof, kept, own));
      continue;
    }
    if (cosigned.release(size).length > 0) {
      problems.add('bundle-malformed', `The bundle has no proof for its cosigned checkpoint of size ${size}.`);
    }
    if (outside.release(size).length > 0) {
      const message =
        `This bundle of one run has no proof for your checkpoint of size ${size}. Send the checkpoint to the ` +
        "ledger's keeper and ask for `custody export --run ID --checkpoint FILE`, or for the whole ledger.";
      problems.add('checkpoint-unproven', message);
    }
  }
}
