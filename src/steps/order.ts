import type { Ledger, Order, Scan } from '../ledger/ledger.js';
import { type Entry, eventTime } from '../model/entry.js';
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

/** The entries in pages of about `pageSize`, each in the source's order. */
export async function* inPages(
  ledger: Ledger,
  entries: AsyncIterable<Entry>,
  { order, pageSize = 1 }: Scan,
): AsyncGenerator<Entry[]> {
  let page: Entry[] = [];
  for await (const entry of entries) {
    const last = page.at(-1);
    // A page never ends among entries of one instant, since they are yet to be put in order.
    if (last && page.length >= pageSize && eventTime(last) !== eventTime(entry)) {
      yield await inSourceOrder(ledger, page, order);
      page = [];
    }
    page.push(entry);
  }
  yield await inSourceOrder(ledger, page, order);
}

/** Made on first use, since that takes longer than most questions do. */
let natural: Intl.Collator | undefined;

function compareNaturally(a = '', b = ''): number {
  natural ??= new Intl.Collator('en', { numeric: true });
  return natural.compare(a, b);
}

/** Orders imported neighbours of one instant by the source's ids, since ledger order is only their order of arrival. */
export async function inSourceOrder<E extends Entry>(
  ledger: Ledger,
  entries: readonly E[],
  order: Order = 'oldest',
): Promise<E[]> {
  const groups: E[][] = [];
  for (const entry of entries) {
    const group = groups.at(-1);
    if (group?.[0]?.basis === 'imported' && entry.basis === 'imported' && eventTime(group[0]) === eventTime(entry)) {
      group.push(entry);
    } else groups.push([entry]);
  }
  const payloads = await ledger.payloads(groups.filter((group) => group.length > 1).flat(), ['source']);
  const compare = (a: Entry, b: Entry): number => {
    const [first, second] = [sourceIn(payloads.get(a.seq)), sourceIn(payloads.get(b.seq))];
    return compareNaturally(first?.conversation, second?.conversation) || compareNaturally(first?.id, second?.id);
  };
  return groups.flatMap((group) => group.sort((a, b) => compare(a, b) * (order === 'oldest' ? 1 : -1)));
}
