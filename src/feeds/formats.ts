import type { Ledger } from '../ledger/ledger.js';
import type { Id } from '../model/ids.js';
import type { Content } from './attribution.js';
import { ocsfEvents } from './ocsf/events.js';
import { provDocument } from './prov/document.js';
import { type ProvRecord, provRecords } from './prov/records.js';
import { selectedPages } from './selection.js';

export interface Conversion {
  readonly format: 'ocsf' | 'prov';
  readonly content: Content;
  readonly run?: Id;
  /** The start of the path of any temporary folder. */
  readonly scratch: string;
}

/** The ledger as it stands, in another system's format. `count` is the number of events or activities given so far. */
export function convert(
  ledger: Ledger,
  { format, content, run, scratch }: Conversion,
): { readonly parts: AsyncIterable<string | Uint8Array>; count(): number } {
  let count = 0;

  async function* events(): AsyncGenerator<string> {
    const size = await ledger.size();
    for await (const page of selectedPages(ledger, size, run)) {
      for await (const { text } of ocsfEvents(ledger, page, { content, size })) {
        count++;
        yield `${text}\n`;
      }
    }
  }

  async function* records(): AsyncGenerator<ProvRecord> {
    const size = await ledger.size();
    for await (const page of selectedPages(ledger, size, run)) {
      for await (const record of provRecords(ledger, page, { content, size })) {
        if (record.section === 'activity') count++;
        yield record;
      }
    }
  }

  const parts = format === 'ocsf' ? events() : provDocument(ledger.genesis.origin, records(), scratch);
  return { parts, count: () => count };
}
