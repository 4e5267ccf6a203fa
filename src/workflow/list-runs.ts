import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { endId, type Opening } from './opening.js';
import { readJournal } from './read-journal.js';
import { summarise } from './record.js';
import type { RunSummary } from './report.js';

export interface RunFilter {
  readonly workflow?: string;
  readonly unfinished?: boolean;
  readonly limit: number;
  allows(trigger: Entry<'trigger'>): boolean;
}

/** The latest runs that follow a plan, newest first. */
export async function listRuns(
  ledger: Ledger,
  { workflow: name, unfinished, limit, allows }: RunFilter,
): Promise<RunSummary[]> {
  const names = name === undefined ? undefined : ledger.namesFor(name);
  const summaries: RunSummary[] = [];
  for await (const page of ledger.scan(ofKind('workflow'), { order: 'newest' })) {
    const named = (page as Entry<'workflow'>[]).filter(({ body }) => names?.includes(body.name) ?? true);
    for (const workflow of unfinished ? await unfinishedAmong(ledger, named) : named) {
      const opening = { workflow, trigger: await ledger.get(workflow.run as Id) } as Opening;
      if (allows(opening.trigger)) summaries.push(await summarise(ledger, opening, await readJournal(ledger, opening)));
      if (summaries.length === limit) return summaries;
    }
  }
  return summaries;
}

export async function unfinishedRunIds(ledger: Ledger): Promise<Id[]> {
  const runs: Id[] = [];
  for await (const page of ledger.scan(ofKind('workflow'))) {
    runs.push(...(await unfinishedAmong(ledger, page)).map(({ run }) => run as Id));
  }
  return runs;
}

async function unfinishedAmong(ledger: Ledger, workflows: readonly Entry[]): Promise<Entry[]> {
  const ends = await ledger.getAll(workflows.map(({ run }) => endId(ledger, run as Id)));
  const ended = new Set(ends.map(({ run }) => run));
  return workflows.filter(({ run }) => !ended.has(run));
}
