import type { Ledger } from '../ledger/ledger.js';
import { ERASED } from '../model/names.js';
import { keyAsNamed } from '../steps/events.js';

const REFERENCE = /#([0-9a-hjkmnp-tv-z]{24})/g;

/**
 * The value, with the text of each name or key that it refers to as `#` and an id. Findings hold only the references,
 * so that erasing a name or key takes it out of them too.
 */
export async function spellOut<T>(ledger: Ledger, value: T): Promise<T> {
  const json = JSON.stringify(value);
  const ids = new Set(Array.from(json.matchAll(REFERENCE), ([, id]) => id as string));
  const entries = (await ledger.getAll([...ids])).filter(({ kind }) => kind === 'name' || kind === 'key');
  const payloads = await ledger.payloads(entries);
  const texts = new Map(
    entries.map(({ id, seq }) => [id, payloads.get(seq)?.name ?? keyAsNamed(payloads.get(seq)?.key) ?? ERASED]),
  );
  return JSON.parse(
    json.replace(REFERENCE, (whole, id: string) =>
      texts.has(id) ? JSON.stringify(texts.get(id)).slice(1, -1) : whole,
    ),
  );
}
