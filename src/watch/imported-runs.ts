// Imports arrive in any order, and a trace's root comes last. So a detector that needs the order of events is given
// the latest stretch of an imported run as a whole, whenever the run gains entries and its root is there.

import { childOf, inRun } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, eventTime, isKind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { fileUnder } from '../model/lists.js';
import { inOrder } from '../origins/run-so-far.js';
import { type Lineage, Lineages } from '../steps/lineage.js';
import { outputsByLastEntry } from '../steps/outputs.js';
import { withoutReplaced } from '../steps/versions.js';

const STRETCH = 1000;

export interface ImportedStretch {
  /** In the order of events, and shaped as the library would have recorded them. */
  readonly entries: readonly Entry[];
  /** Those that could not have been judged before this page. */
  readonly fresh: ReadonlySet<Id>;
}

export async function* importedRunsIn(ledger: Ledger, page: readonly Entry[]): AsyncGenerator<ImportedStretch> {
  const byRun = new Map<Id, Entry[]>();
  for (const entry of page) {
    if (entry.basis === 'imported' && entry.run) fileUnder(byRun, entry.run, entry);
  }
  for (const [run, arrived] of byRun) {
    const trigger = await ledger.get(run);
    if (!isKind(trigger, 'trigger') || trigger.basis !== 'imported') continue;
    const hasOpened = trigger.body.implied && arrived.some(({ parent }) => parent === run);
    if (trigger.body.implied && !hasOpened && !(await ledger.latestUnder(childOf(run)))) continue;
    const until = hasOpened ? undefined : Math.max(...arrived.map(eventTime));
    const page = await ledger.firstPage(inRun(run), { order: 'newest', until, pageSize: STRETCH });
    const all = [...new Map<Id, Entry>([...page, ...arrived].map((entry) => [entry.id, entry])).values()];
    if (!all.some(({ kind }) => kind === 'action')) continue;
    const lineages = (await new Lineages(ledger).of(await withoutReplaced(ledger, all))).sort(inOrder);
    const outputs = outputsByLastEntry(lineages);
    yield {
      entries: lineages.flatMap((lineage) => [placed(lineage), ...(outputs.get(lineage) ?? []).map(asReply)]),
      fresh: new Set((hasOpened ? all : arrived).map(({ id }) => id)),
    };
  }
}

/** With its run and its agent, and directly beneath the step that set that agent to work. */
function placed({ entry, above, run, agent }: Lineage): Entry {
  let seat = above;
  while (seat?.above && seat.entry.kind === 'span') seat = seat.above;
  const actor = entry.actor ?? (agent === undefined ? undefined : ({ type: 'agent', id: agent } as const));
  return { ...entry, run, actor, parent: seat?.entry.id };
}

function asReply({ entry, run, agent }: Lineage): Entry {
  const actor = agent === undefined ? undefined : ({ type: 'agent', id: agent } as const);
  return { ...entry, kind: 'reply', body: {}, run, actor, parent: entry.id };
}
