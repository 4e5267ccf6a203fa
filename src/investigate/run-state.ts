import { endOf } from '../authority/run-end.js';
import { childOf, ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { isKind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { next } from '../workflow/next.js';
import { findOpening } from '../workflow/opening.js';
import { denialOf, isTemporary, readJournal } from '../workflow/read-journal.js';
import type { RunState } from '../workflow/report.js';

export interface RunStanding {
  /** Only a workflow says that it `succeeded`. Other work has `ended` if it returned, whatever became of its calls. */
  readonly state: RunState | 'open' | 'ended' | 'cut off' | 'imported';
  /** How many violations a workflow's checks found. */
  readonly violations: number;
}

/** It reads none of the run's steps, so a list of long runs stays quick. */
export async function standingOfRun(ledger: Ledger, run: Id): Promise<RunStanding> {
  const opening = await findOpening(ledger, run);
  if (!opening) return { state: await plainStateOf(ledger, run), violations: 0 };
  let violations = 0;
  for await (const page of ledger.scan(childOf(opening.workflow.id), { also: ofKind('violation') })) {
    violations += page.length;
  }
  return { state: next(await readJournal(ledger, opening), ledger.now).state, violations };
}

async function plainStateOf(ledger: Ledger, run: Id): Promise<RunStanding['state']> {
  const trigger = await ledger.get(run);
  if (!isKind(trigger, 'trigger') || trigger.basis === 'imported') return 'imported';
  const end = await endOf(ledger, run);
  if (end) return end.body.status === 'ok' ? 'ended' : 'failed';
  const denial = await denialOf(ledger, { trigger });
  return !denial ? 'open' : isTemporary(denial) ? 'halted' : 'cut off';
}
