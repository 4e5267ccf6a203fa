import { tampered } from '../ledger/decode.js';
import { Follower } from '../ledger/follower.js';
import type { Ledger } from '../ledger/ledger.js';
import { PAGE_ENTRIES } from '../ledger/pages.js';
import { selectRun } from '../ledger/run-selection.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { pagesAt } from '../retention/reading.js';
import { entriesOfRun } from '../steps/run-entries.js';

/** The entries below `size` that a bundle would hold: all of them, or one run and what it relied on. */
export async function* selectedPages(ledger: Ledger, size: number, run: Id | undefined): AsyncGenerator<Entry[]> {
  if (run !== undefined) {
    yield* pagesAt(ledger, await selectRun(ledger, run, await entriesOfRun(ledger, run), size));
    return;
  }
  const follower = new Follower(ledger, 0);
  for await (const page of follower.pages(() => follower.position >= size, PAGE_ENTRIES)) {
    requireWhole(page, follower.position, Math.min(follower.position + PAGE_ENTRIES, size));
    yield page.filter(({ seq }) => seq < size);
  }
}

/** A feed must not pass over entries that were removed from the store. The page may run on past `end`. */
export function requireWhole(page: readonly Entry[], start: number, end: number): void {
  for (let seq = start; seq < Math.max(end, start + page.length); seq++) {
    if (page[seq - start]?.seq !== seq) throw tampered(`Entry ${seq} is missing`);
  }
}
