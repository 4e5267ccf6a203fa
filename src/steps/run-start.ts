import { inRun, ofKind } from '../ledger/indexing.js';
import type { Ledger, Scan } from '../ledger/ledger.js';
import { type Entry, eventTime } from '../model/entry.js';
import { byEventTime } from './order.js';

/** A trace that lasts longer than this may be listed out of its place. The bound lets a listing stream. */
const LONGEST_TRACE_MS = 24 * 60 * 60 * 1000;

/** An implied trigger bears the time of whichever span arrived first. This dates it by its earliest span instead. */
export async function dated<E extends Entry>(ledger: Ledger, entry: E): Promise<E> {
  if (entry.kind !== 'trigger' || !entry.body.implied) return entry;
  const [first = entry] = await ledger.firstPage(inRun(entry.id), { pageSize: 1 });
  return { ...entry, at: Math.min(eventTime(entry), eventTime(first)) };
}

/** Triggers in the order in which their runs began. Some that began outside `since` and `until` come too. */
export async function* triggersByStart(ledger: Ledger, { until, ...scan }: Scan): AsyncGenerator<Entry> {
  const waiting: Entry[] = [];
  // Oldest first, a day is read ahead in any case, and a longer trace's place depends on where the pages end.
  const pageSize = scan.order === 'newest' ? scan.pageSize : undefined;
  const bounded = { ...scan, pageSize, until: until === undefined ? undefined : until + LONGEST_TRACE_MS };
  for await (const page of ledger.scan(ofKind('trigger'), bounded)) {
    for (const trigger of page) waiting.push(await dated(ledger, trigger));
    waiting.sort(byEventTime(scan.order));
    const reached = eventTime(page.at(-1) as Entry);
    const mayBeOvertaken = (trigger: Entry): boolean =>
      scan.order === 'newest' ? eventTime(trigger) <= reached : eventTime(trigger) >= reached - LONGEST_TRACE_MS;
    yield* waiting.splice(0, waiting.findLastIndex((trigger) => !mayBeOvertaken(trigger)) + 1);
  }
  yield* waiting;
}
