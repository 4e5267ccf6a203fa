import type { Entry } from '../model/entry.js';
import type { EntryRow, PayloadRow, Posting, Tables } from '../store/tables.js';
import { decodeEntry, requireCommitted, tampered } from './decode.js';
import type { Indexer } from './indexing.js';
import { entryPages, withPayloads } from './pages.js';

interface Projection {
  readonly row: EntryRow;
  readonly entry: Entry;
  readonly postings: readonly Posting[];
}

const text = new TextDecoder();

/** What the index should hold for the entries from `start` up to, and without, `end`, in batches. */
export async function* projections(
  tables: Tables,
  indexer: Indexer,
  start: number,
  end: number,
): AsyncGenerator<Projection[]> {
  for await (const page of entryPages(tables, start, end)) {
    for await (const batch of withPayloads(tables, page, indexer.reads)) {
      yield batch.map(({ row, payloads }) => {
        const entry = decodeEntry(row);
        for (const payload of payloads) requireCommitted(entry, payload);
        const postings = postingsOf(indexer, entry, payloads);
        if (!postings) throw tampered(`Entry ${row.seq} is damaged`);
        return { row, entry, postings };
      });
    }
  }
}

/** Undefined if the entry or a payload is not of the shape that its kind has. */
export function postingsOf(indexer: Indexer, entry: Entry, payloads: readonly PayloadRow[]): Posting[] | undefined {
  const read = payloads.filter(({ name }) => indexer.reads.includes(name));
  try {
    const values = read.map(({ name, bytes }) => [name, JSON.parse(text.decode(bytes))]);
    return indexer.postings(entry, Object.fromEntries(values));
  } catch (error) {
    if (error instanceof TypeError || error instanceof SyntaxError) return undefined;
    throw error;
  }
}
