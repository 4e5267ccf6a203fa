import { inRun } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { isStep, runlessChildOf } from './index-steps.js';
import { withoutReplaced } from './versions.js';

/** What happened in a run, without the earlier versions of its steps. */
export async function currentEntriesOfRun(ledger: Ledger, run: Id): Promise<Entry[]> {
  return withoutReplaced(ledger, await entriesOfRun(ledger, run));
}

/** A run's trigger and all that it caused, with the imported steps that belong to it only through their ancestors. */
export async function entriesOfRun(ledger: Ledger, run: Id): Promise<Entry[]> {
  const found = new Map<Id, Entry>();
  let generation = [...(await ledger.getAll([run])), ...(await ledger.under([inRun(run)]))];
  while (generation.length > 0) {
    for (const entry of generation) found.set(entry.id, entry);
    const children = await ledger.under(generation.filter(isStep).map(({ id }) => runlessChildOf(id)));
    generation = children.filter(({ id }) => !found.has(id));
  }
  return [...found.values()].sort((a, b) => a.seq - b.seq);
}
