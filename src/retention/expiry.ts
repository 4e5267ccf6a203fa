import { setImmediate as nextTurn } from 'node:timers/promises';
import { eraseEntries, type Guard, isErasable } from '../ledger/erase.js';
import type { Ledger } from '../ledger/ledger.js';
import { PAGE_ENTRIES } from '../ledger/pages.js';
import type { Entry } from '../model/entry.js';
import { recordEarlierKeys } from './earlier-keys.js';
import { NEVER, RetentionPolicy } from './keeper.js';
import { retentionOfLabels, usesOf } from './labels.js';
import { isLabel } from './reading.js';
import { type Rules, RulesChanged } from './rules.js';

/** For each full page of the ledger that has been read, when something on it next expires. */
export type ExpiryCalendar = Map<number, number>;

const ERASED_AT_ONCE = 1000;

/**
 * Erases the content that is past its maximum, and gives how many entries had any.
 * It passes over the pages that the calendar says are not due, and over labels unless the calendar is empty.
 */
export async function expire(
  ledger: Ledger,
  calendar: ExpiryCalendar,
  guard: Guard,
  stopping?: AbortSignal,
): Promise<number> {
  const keeper = await RetentionPolicy.over(ledger);
  if (keeper.expiresNothing) return 0;
  const size = await ledger.size();
  const labels: Entry[] | undefined = calendar.size === 0 ? [] : undefined;
  let erased = 0;
  const erase = async (seqs: readonly number[], check: Guard): Promise<void> => {
    if (seqs.length > 0) await recordEarlierKeys(ledger);
    const erasures = await eraseEntries(ledger, seqs, { guard: check });
    for (const { body } of erasures) erased += body.entries.length;
  };

  const due: number[] = [];
  for await (const seqs of expiredContent(ledger, keeper, size, calendar, labels)) {
    if (due.push(...seqs) >= ERASED_AT_ONCE) await erase(due.splice(0), guard);
    if (stopping?.aborted) return erased;
  }
  await erase(due, guard);

  const spent = await expiredLabels(ledger, keeper, labels ?? [], size);
  await erase(
    spent.map(({ seq }) => seq),
    async (transaction, locked) => {
      await guard(transaction, locked);
      const since = usesOf(locked, new Set(spent.map(({ id }) => id)), size, await locked.size());
      if (!(await since.next()).done) throw new RulesChanged();
    },
  );
  return erased;
}

/** How many entries would lose their content now, under the ledger's rules or these. */
export async function countExpired(ledger: Ledger, rules?: Rules): Promise<number> {
  const keeper = await RetentionPolicy.over(ledger, rules);
  if (keeper.expiresNothing) return 0;
  const size = await ledger.size();
  const labels: Entry[] = [];
  let count = 0;
  for await (const seqs of expiredContent(ledger, keeper, size, new Map(), labels)) count += seqs.length;
  return count + (await expiredLabels(ledger, keeper, labels, size)).length;
}

async function* expiredContent(
  ledger: Ledger,
  keeper: RetentionPolicy,
  size: number,
  calendar: ExpiryCalendar,
  labels: Entry[] | undefined,
): AsyncGenerator<number[]> {
  for (let start = 0; start < size; start += PAGE_ENTRIES) {
    if ((calendar.get(start) ?? 0) > keeper.now) continue;
    const page = await ledger.between(start, Math.min(start + PAGE_ENTRIES, size));
    // The ledger's clock never runs backwards, so no later page is due either.
    if (!page[0] || keeper.soonestExpiry(page[0]) > keeper.now) return;
    const due: number[] = [];
    let next = NEVER;
    for (const entry of await ledger.withContent(page)) {
      // An undeclared name has one entry for good, so a tool that is still in use would lose its name with it.
      if (isLabel(entry) && entry.kind !== 'name') labels?.push(entry);
      if (isLabel(entry) || !isErasable(entry)) continue;
      const { expires } = await keeper.keeping(entry);
      if (expires <= keeper.now) due.push(entry.seq);
      else next = Math.min(next, expires);
    }
    calendar.set(start, page.length === PAGE_ENTRIES ? next : 0);
    yield due;
    await nextTurn();
  }
}

async function expiredLabels(
  ledger: Ledger,
  keeper: RetentionPolicy,
  labels: readonly Entry[],
  size: number,
): Promise<Entry[]> {
  const keepings = await retentionOfLabels(ledger, keeper, labels, size, ({ expires }) => expires > keeper.now);
  return labels.filter(({ id }) => {
    const { bars = [], expires = NEVER } = keepings.get(id) ?? {};
    return bars.length === 0 && expires <= keeper.now;
  });
}
