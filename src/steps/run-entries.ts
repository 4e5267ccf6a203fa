import { inRun, ofKind } from '../ledger/indexing.js';
import type { Ledger, Scan } from '../ledger/ledger.js';
import { type Entry, isKind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { isStep, runlessChildOf } from './index-steps.js';
import { byEventTime } from './order.js';
import { withoutReplaced } from './versions.js';

/** What happened in a run, without the earlier versions of its steps. */
export async function currentEntriesOfRun(ledger: Ledger, run: Id): Promise<Entry[]> {
  return withoutReplaced(ledger, await entriesOfRun(ledger, run));
}

/** Reads runs' actions in order of event time. Where the index holds them all, it reads no other entry of the run. */
export async function actionReader(
  ledger: Ledger,
  { order, pageSize }: Scan,
): Promise<(run: Id) => AsyncIterable<Entry>> {
  const hasRunlessSteps = await ledger.hasTermStarting(runlessChildOf(''));
  return async function* (run) {
    if (hasRunlessSteps && !isTrace(await ledger.get(run))) {
      return yield* actionsAmong(await entriesOfRun(ledger, run)).sort(byEventTime(order));
    }
    let isEmpty = true;
    for await (const page of ledger.scan(inRun(run), { order, pageSize, also: ofKind('action') })) {
      isEmpty = false;
      yield* page;
    }
    // An action with no parent stands for its own run.
    if (isEmpty) yield* actionsAmong(await ledger.getAll([run]));
  };
}

/** Only steps from transcripts lack their run, and none of those lies beneath a trace's span. */
function isTrace(top: Entry | undefined): boolean {
  return isKind(top, 'trigger') && top.body.implied === true;
}

function actionsAmong(entries: readonly Entry[]): Entry[] {
  return entries.filter(({ kind }) => kind === 'action');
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
