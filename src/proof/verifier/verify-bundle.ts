import { CustodyError } from '../../model/errors.js';
import { TooLong } from '../../model/lines.js';
import { type Bundle, FILES } from '../bundle.js';
import { type Anchors, parseAnchors } from './anchors.js';
import { PayloadFeed } from './bundle-payloads.js';
import { BundleReader } from './bundle-reader.js';
import type { Verification } from './report.js';
import { checkRunBundle } from './run-bundle.js';
import { Verifier } from './verifier.js';
import { checkWholeBundle } from './whole-bundle.js';

/**
 * Checks a bundle against a key and checkpoints that came from somewhere else. Tampering is a result, not an error.
 * It throws a `CustodyError` if an anchor cannot be read, if this is no bundle at all, or if its format is newer.
 */
export async function verifyBundle(bundle: Bundle, anchors: Anchors = {}): Promise<Verification> {
  const parsed = parseAnchors(anchors);
  const reader = new BundleReader(bundle);
  const { run, payloads } = await reader.manifest();
  const checkpoint = await reader.checkpoint();
  const cosigned = await reader.cosigned();
  const verifier = new Verifier(parsed, {
    partOf: run === undefined ? undefined : (checkpoint?.size ?? 0),
    withholdsPayloads: payloads === 'withheld',
  });
  for (const { code, message } of reader.problems) verifier.problems.add(code, message);
  if (checkpoint) verifier.own.expect(checkpoint);
  for (const earlier of cosigned) verifier.cosigned.expect(earlier);
  try {
    const feed = new PayloadFeed(await reader.lines(FILES.payloads), verifier);
    if (run === undefined) await checkWholeBundle(verifier, reader, feed, checkpoint);
    else if (checkpoint) await checkRunBundle(verifier, reader, feed, checkpoint, run);
    else verifier.entries.lostAt = 0;
    if (verifier.count > 0 && verifier.entries.lostAt === undefined) await feed.finish();
  } catch (error) {
    if (!(error instanceof TooLong)) throw error;
    verifier.entries.lose('bundle-malformed', error.message);
  } finally {
    await reader.close();
  }
  if (reader.lacks(FILES.entries) && reader.lacks(FILES.checkpoint)) {
    throw new CustodyError('invalid-input', `That is not a bundle: it has no ${FILES.entries} and no checkpoint.`);
  }
  verifier.finish();
  return verifier.result();
}
