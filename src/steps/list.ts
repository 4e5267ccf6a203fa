import { findPerson, humanOf } from '../authority/people.js';
import { ofKind } from '../ledger/indexing.js';
import type { Ledger, Scan } from '../ledger/ledger.js';
import type { Outcome } from '../model/action.js';
import { type Entry, eventTime } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Name } from '../model/names.js';
import { Describer } from './describe.js';
import { findRun } from './find.js';
import { callingTool, isStep, namingPerson } from './index-steps.js';
import { type Lineage, Lineages, runOrTopOf } from './lineage.js';
import { inPages, scanAll } from './order.js';
import { actionReader, currentEntriesOfRun } from './run-entries.js';
import { dated, triggersByStart } from './run-start.js';
import { shortAgent } from './shown.js';
import type { Step } from './step.js';
import { withoutReplaced } from './versions.js';

/** A step must match every field that is given. A run matches an agent, tool or outcome if any of its steps does. */
export interface StepFilter {
  readonly person?: string;
  /** In full, or shortened as the console shows it. */
  readonly agent?: string;
  readonly tool?: string;
  readonly outcome?: Outcome;
  /** Any id of the run or of one of its steps. */
  readonly run?: string;
  /** Milliseconds since 1970, both included. */
  readonly since?: number;
  readonly until?: number;
  /** Oldest first, unless told otherwise. One person's actions come run by run. */
  readonly order?: 'oldest' | 'newest';
  readonly limit?: number;
}

/** The filter in the ledger's own terms. */
interface Wanted extends Scan {
  readonly kind: 'trigger' | 'action';
  readonly people?: readonly Id[];
  readonly hasAgent?: (steps: readonly Lineage[]) => Promise<boolean>;
  readonly tools?: readonly Name[];
  readonly outcome?: Outcome;
  readonly run?: Id;
}

const PAGE = 200;

/** `atOnce` is how many the caller expects to take before it pauses. It bounds the reading ahead, and not the list. */
export function listRuns(ledger: Ledger, filter: StepFilter, atOnce?: number): AsyncGenerator<Step> {
  return list(ledger, 'trigger', filter, atOnce);
}

export function listActions(ledger: Ledger, filter: StepFilter, atOnce?: number): AsyncGenerator<Step> {
  return list(ledger, 'action', filter, atOnce);
}

async function* list(
  ledger: Ledger,
  kind: Wanted['kind'],
  filter: StepFilter,
  atOnce = filter.limit,
): AsyncGenerator<Step> {
  const wanted = await translate(ledger, kind, filter, atOnce);
  let left = filter.limit ?? Number.POSITIVE_INFINITY;
  const lineages = new Lineages(ledger);
  for await (const page of inPages(ledger, candidates(ledger, wanted), wanted)) {
    lineages.trim();
    const matching: Lineage[] = [];
    for (const lineage of await lineages.of(await withoutReplaced(ledger, page)))
      if (await matches(ledger, lineages, lineage, wanted)) matching.push(lineage);
    for (const step of await new Describer(ledger, lineages).describe(matching, 'summary')) {
      if (kind === 'action' && wanted.outcome && step.outcome !== wanted.outcome) continue;
      if (left-- > 0) yield step;
    }
    if (left <= 0) return;
  }
}

async function translate(ledger: Ledger, kind: Wanted['kind'], filter: StepFilter, atOnce = PAGE): Promise<Wanted> {
  const { person, agent, tool, run, outcome, since, until, order = 'oldest' } = filter;
  // No index covers these filters, so many candidates may be read for each match.
  const isSparse = agent !== undefined || outcome !== undefined;
  return {
    ...{ kind, outcome, since, until, order, pageSize: isSparse ? PAGE : Math.max(1, Math.min(atOnce, PAGE)) },
    people: person === undefined ? undefined : await peopleNamed(ledger, person),
    hasAgent: agent === undefined ? undefined : agentTest(ledger, agent),
    tools: tool === undefined ? undefined : ledger.namesFor(tool),
    run: run === undefined ? undefined : await findRun(ledger, run),
  };
}

function agentTest(ledger: Ledger, wanted: string): Wanted['hasAgent'] {
  const answers = new Map(ledger.namesFor(wanted).map((name) => [name, true]));
  return async (steps) => {
    const agents = steps.flatMap(({ agent }) => agent ?? []);
    const unmet = agents.filter((name) => !answers.has(name));
    for (const [name, text] of unmet.length > 0 ? await ledger.spell(unmet) : []) {
      answers.set(name, shortAgent(text) === wanted);
    }
    return agents.some((name) => answers.get(name));
  };
}

async function peopleNamed(ledger: Ledger, name: string): Promise<readonly Id[]> {
  const person = await findPerson(ledger, name);
  return person ? (await humanOf(ledger, person)).ids : [];
}

/** Entries of the wanted kind, from the narrowest index that the filter allows. */
function candidates(ledger: Ledger, wanted: Wanted): AsyncIterable<Entry> {
  const { kind, run, people, tools } = wanted;
  if (run) return inRuns(ledger, [run], wanted);
  if (people) return inRuns(ledger, runsOf(ledger, people, wanted), wanted);
  if (kind === 'trigger') return triggersByStart(ledger, wanted);
  return scanAll(ledger, tools?.map(callingTool) ?? [ofKind(kind)], wanted);
}

/** The runs that name these people. Where a chain stops short of its trigger, its top stands for the run. */
export async function* runsOf(ledger: Ledger, people: readonly Id[], { order, pageSize }: Scan): AsyncGenerator<Id> {
  const seen = new Set<Id>();
  const naming = scanAll(ledger, people.map(namingPerson), { order, pageSize });
  for await (const page of inPages(ledger, naming, { order, pageSize })) {
    for (const entry of page) {
      const [lineage] = entry.run ? [] : await new Lineages(ledger).of([entry]);
      const run = entry.run ?? runOrTopOf(lineage as Lineage);
      if (!seen.has(run)) yield run;
      seen.add(run);
    }
  }
}

async function* inRuns(ledger: Ledger, runs: Iterable<Id> | AsyncIterable<Id>, wanted: Wanted): AsyncGenerator<Entry> {
  // A step beneath a cycle of parents is reached once from each member of the cycle.
  const runless = new Set<Id>();
  const actionsOf = wanted.kind === 'action' ? await actionReader(ledger, wanted) : undefined;
  for await (const run of runs) {
    for await (const entry of actionsOf?.(run) ?? (await ledger.getAll([run]))) {
      if (entry.kind !== wanted.kind) continue;
      if (!runless.has(entry.id)) yield await dated(ledger, entry);
      if (!entry.run) runless.add(entry.id);
    }
  }
}

async function matches(ledger: Ledger, lineages: Lineages, lineage: Lineage, wanted: Wanted): Promise<boolean> {
  const {
    people,
    hasAgent,
    tools,
    outcome,
    since = Number.NEGATIVE_INFINITY,
    until = Number.POSITIVE_INFINITY,
  } = wanted;
  const { entry } = lineage;
  if (eventTime(entry) < since || eventTime(entry) > until) return false;

  // A trace's person may be named only on its spans.
  const isImplied = entry.kind === 'trigger' && entry.body.implied;
  const looksWithin = entry.kind === 'trigger' && (hasAgent || tools || outcome || (people && isImplied));
  const entries = looksWithin ? await currentEntriesOfRun(ledger, entry.id) : [];
  const steps = looksWithin ? await lineages.of(entries.filter(isStep)) : [lineage];
  const actions = steps.flatMap(({ entry }) => (entry.kind === 'action' ? entry : []));

  if (hasAgent && !(await hasAgent(steps))) return false;
  if (tools && !actions.some(({ body }) => tools.includes(body.tool))) return false;
  if (outcome && looksWithin && !(await hasOutcome(ledger, lineages, steps, outcome))) return false;
  if (!people) return true;
  for (const step of steps) if (people.includes((await lineages.personOf(step)) as Id)) return true;
  return false;
}

async function hasOutcome(
  ledger: Ledger,
  lineages: Lineages,
  steps: readonly Lineage[],
  outcome: Outcome,
): Promise<boolean> {
  const actions = steps.filter(({ entry }) => entry.kind === 'action');
  return (await new Describer(ledger, lineages).describe(actions, 'summary')).some((step) => step.outcome === outcome);
}
