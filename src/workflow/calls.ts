import type { View } from '../ledger/view.js';
import { type Entry, isKind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Series } from './journal.js';

/**
 * The proposals of a step's call, and the id that another would have. Ids follow from the series of attempts and the
 * call's place in it, so a worker that is run again meets its own calls in the record.
 */
export async function proposalsOf(
  view: View,
  [first = '']: Series,
  order: number,
): Promise<{ readonly made: Entry<'action'>[]; readonly free: Id }> {
  for (const made: Entry<'action'>[] = []; ; ) {
    const id = view.digest('step-call', first, String(order), String(made.length));
    const entry = await view.get(id);
    if (!isKind(entry, 'action')) return { made, free: id };
    made.push(entry);
  }
}

/** The latest proposal of each call, in order. */
export async function callsOf(view: View, series: Series): Promise<Entry<'action'>[]> {
  for (const calls: Entry<'action'>[] = []; ; ) {
    const last = (await proposalsOf(view, series, calls.length)).made.at(-1);
    if (!last) return calls;
    calls.push(last);
  }
}

export function seedOf(view: View, [first = '']: Series): number {
  return Buffer.from(view.digest('seed', first)).reduce((seed, byte) => (seed * 31 + byte) % 2 ** 31, 0);
}
