import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { doubledAmong } from '../../watch/detectors/duplicate-effect.js';
import { spellOut } from '../../watch/spelling.js';
import type { RecordedRewrite } from './recorded-run.js';

/** The detector is asked directly, since its findings may not have been recorded yet. */
export async function rewritesIn(ledger: Ledger, entries: readonly Entry[]): Promise<RecordedRewrite[]> {
  const writes = entries.filter(
    (entry): entry is Entry<'state-write'> => entry.kind === 'state-write' && entry.attempt !== undefined,
  );
  const payloads = await ledger.payloads(writes, ['digest']);
  const found = doubledAmong(writes, ({ seq }) => payloads.get(seq) ?? {});
  return spellOut(
    ledger,
    found.map(({ about, detail, message }) => ({ id: about[0] as Id, key: String(detail?.key), message })),
  );
}
