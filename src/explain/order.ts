import type { Ledger, Scan } from '../ledger/ledger.js';
import { type Entry, eventTime } from '../model/entry.js';
import type { Order } from '../store/tables.js';
import { sourceIn } from './index-steps.js';

export function byEventTime(order: Order = 'oldest'): (a: Entry, b: Entry) => number {
  return (a, b) => (eventTime(a) - eventTime(b) || a.seq - b.seq) * (order === 'oldest' ? 1 : -1);
}

/** The entries under any of the terms, merged in order of event time. */
export async function* scanAll(ledger: Ledger, terms: readonly string[], scan: Scan): AsyncGenerator<Entry> {
  const compare = byEventTime(scan.order);
  const cursors = terms.map((term) => ({ pages: ledger.scan(term, scan), waiting: [] as Entry[], isDone: false }));
  for (;;) {
    let first: Entry[] | undefined;
    for (const cursor of cursors) {
      if (cursor.waiting.length === 0 && !cursor.isDone) {
        const page = await cursor.pages.next();
        cursor.isDone = page.done === true;
        cursor.waiting = page.done ? [] : page.value.reverse();
      }
      const next = cursor.waiting.at(-1);
      if (next && (!first || compare(next, first.at(-1) as Entry) < 0)) first = cursor.waiting;
    }
    if (!first) return;
    yield first.pop() as Entry;
  }
}

const natural = new Intl.Collator('en', { numeric: true });

/** Orders imported neighbours of one instant by the source's ids, since ledger order is only their order of arrival. */
export async function inSourceOrder(
  ledger: Ledger,
  entries: readonly Entry[],
  order: Order = 'oldest',
): Promise<Entry[]> {
  const groups: Entry[][] = [];
  for (const entry of entries) {
    const group = groups.at(-1);
    if (group && entry.basis === 'imported' && group[0]?.at === entry.at) group.push(entry);
    else groups.push([entry]);
  }
  const payloads = await ledger.payloads(groups.filter((group) => group.length > 1).flat(), ['source']);
  const sourceId = ({ seq }: Entry): string => sourceIn(payloads.get(seq))?.id ?? '';
  const direction = order === 'oldest' ? 1 : -1;
  return groups.flatMap((group) => group.sort((a, b) => natural.compare(sourceId(a), sourceId(b)) * direction));
}
