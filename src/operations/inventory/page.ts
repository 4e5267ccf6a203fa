import { decodeEntry } from '../../ledger/decode.js';
import { microseconds } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, eventTime } from '../../model/entry.js';
import { CustodyError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';

/** The oldest entries under a term that come after the entry `after`. */
export async function pageOf<K extends Entry['kind']>(
  ledger: Ledger,
  term: string,
  after: Id | undefined,
  size: number,
): Promise<{ entries: Entry<K>[]; next?: Id }> {
  const last = after === undefined ? undefined : await ledger.get(after);
  if (after !== undefined && !last) throw new CustodyError('not-found', `No page ends at ${after}.`);
  const from = { time: microseconds(last ? eventTime(last) : Number.NEGATIVE_INFINITY), seq: last?.seq ?? -1 };
  const entries = (await ledger.store.tables.pageUnder(term, 'oldest', from, size)).map(decodeEntry) as Entry<K>[];
  return { entries, next: entries[size - 1]?.id };
}
