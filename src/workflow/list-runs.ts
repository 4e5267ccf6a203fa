import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { endId, type Opening, readJournal } from './read-journal.js';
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
    const ends = unfinished ? await ledger.getAll(named.map(({ run }) => endId(ledger, run as Id))) : [];
    const ended = new Set(ends.map(({ run }) => run));
    for (const workflow of named.filter(({ run }) => !ended.has(run))) {
      const opening = { workflow, trigger: await ledger.get(workflow.run as Id) } as Opening;
      if (allows(opening.trigger)) summaries.push(await summarise(ledger, opening, await readJournal(ledger, opening)));
      if (summaries.length === limit) return summaries;
    }
  }
  return summaries;
}
