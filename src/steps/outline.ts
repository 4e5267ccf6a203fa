import { childOf } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { foldAction, type Outcome, outcomeOf } from '../model/action.js';
import { type Entry, eventTime } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { describeEntries } from './describe.js';
import { agentAt, isEvent, isRefusedWrite, recordOf, spellKeys } from './events.js';
import { isStep } from './index-steps.js';
import { type Lineage, Lineages } from './lineage.js';
import { byEventTime } from './order.js';
import { currentEntriesOfRun } from './run-entries.js';
import type { Step } from './step.js';

/** A step or an event, without its content. Times are in milliseconds since 1970. */
export interface OutlineStep {
  readonly id: Id;
  readonly kind: string;
  /** The nearest step above it. The trigger has none, and neither has a step whose ancestors are missing. */
  readonly parent?: Id;
  readonly agent: string | null;
  readonly tool?: string;
  readonly type?: string;
  /** The record of shared state. */
  readonly key?: string;
  readonly isRefused?: true;
  readonly outcome?: Outcome;
  readonly start: number;
  /** The time of the latest event in it or beneath it. */
  readonly end: number;
}

/** The shape of a whole run, in order of time. It reads no step's payloads, so it stays quick however much was said. */
export interface Outline {
  readonly trigger: Step;
  readonly hasPlan: boolean;
  readonly steps: readonly OutlineStep[];
}

export async function outline(ledger: Ledger, run: Id): Promise<Outline> {
  const entries = await currentEntriesOfRun(ledger, run);
  const shown = await new Lineages(ledger).of(entries.filter(isShown).sort(byEventTime()));
  const children = await childrenOfActions(ledger, entries);
  const names = await ledger.spell(
    shown.flatMap((lineage) => [agentAt(lineage), nameIn(lineage.entry)]).filter((name) => name !== undefined),
  );
  const keys = await spellKeys(
    ledger,
    entries.flatMap((entry) => recordOf(entry) ?? []),
  );
  const [trigger] = (await describeEntries(
    ledger,
    entries.filter(({ id }) => id === run),
  )) as [Step];

  const steps = new Map(
    shown.map((lineage) => {
      const { entry } = lineage;
      const beneath = children.get(entry.id) ?? [];
      const start = entry.id === run ? Date.parse(trigger.time) : eventTime(entry);
      const step = {
        id: entry.id,
        kind: entry.kind,
        parent: entry.kind === 'violation' ? entry.body.delegation : shownAbove(lineage),
        agent: entry.id === run ? trigger.agent : (names.get(agentAt(lineage) ?? '') ?? null),
        [entry.kind === 'action' ? 'tool' : 'type']: names.get(nameIn(entry) ?? ''),
        key: keys.get(recordOf(entry) ?? ''),
        isRefused: isRefusedWrite(entry) || undefined,
        outcome: entry.kind === 'action' ? outcomeOf(foldAction(entry, beneath), ledger.now) : undefined,
        start,
        end: beneath.reduce(
          (latest, child) => (child.kind === 'outcome' ? Math.max(latest, eventTime(child)) : latest),
          start,
        ),
      };
      return [entry.id, step];
    }),
  );
  for (const { entry } of shown.toSorted((a, b) => b.depth - a.depth)) {
    const step = steps.get(entry.id);
    const parent = steps.get(step?.parent ?? '');
    if (step && parent) parent.end = Math.max(parent.end, step.end);
  }
  return { trigger, hasPlan: entries.some(({ kind }) => kind === 'workflow'), steps: [...steps.values()] };
}

function isShown(entry: Entry): boolean {
  return isEvent(entry) || (isStep(entry) && entry.kind !== 'span');
}

function nameIn(entry: Entry): string | undefined {
  if (entry.kind === 'action') return entry.body.tool;
  return entry.kind === 'decision' ? entry.body.type : undefined;
}

function shownAbove({ above }: Lineage): Id | undefined {
  let at = above;
  while (at && !isShown(at.entry)) at = at.above;
  return at?.entry.id;
}

/** A recorded action's children are among its run's entries. An imported one's may not know their run. */
async function childrenOfActions(ledger: Ledger, entries: readonly Entry[]): Promise<Map<Id, Entry[]>> {
  const actions = entries.filter(({ kind }) => kind === 'action');
  const imported = await ledger.under(actions.filter(({ basis }) => basis === 'imported').map(({ id }) => childOf(id)));
  const children = new Map(actions.map(({ id }): [Id, Entry[]] => [id, []]));
  for (const child of [...entries, ...imported]) children.get(child.parent ?? '')?.push(child);
  return children;
}
