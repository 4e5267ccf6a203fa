import { childOf } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { foldAction, type Outcome, outcomeOf } from '../model/action.js';
import { type Entry, eventTime } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { describeEntries } from './describe.js';
import { isStep } from './index-steps.js';
import { type Lineage, Lineages } from './lineage.js';
import { byEventTime } from './order.js';
import { currentEntriesOfRun } from './run-entries.js';
import type { Step } from './step.js';

/** A step without its content. Times are in milliseconds since 1970. */
export interface OutlineStep {
  readonly id: Id;
  readonly kind: string;
  /** The nearest step above it. The trigger has none, and neither has a step whose ancestors are missing. */
  readonly parent?: Id;
  readonly agent: string | null;
  readonly tool?: string;
  readonly type?: string;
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
  const lineages = await new Lineages(ledger).of(entries.filter(isStep).sort(byEventTime()));
  const shown = lineages.filter(({ entry }) => entry.kind !== 'span');
  const children = await childrenOfActions(ledger, entries);
  const names = await ledger.spell(
    shown.flatMap(({ agent, entry }) => [agent, nameIn(entry)]).filter((name) => name !== undefined),
  );
  const [trigger] = (await describeEntries(
    ledger,
    entries.filter(({ id }) => id === run),
  )) as [Step];

  const steps = new Map(
    shown.map((lineage) => {
      const { entry, agent } = lineage;
      const beneath = children.get(entry.id) ?? [];
      const start = entry.id === run ? Date.parse(trigger.time) : eventTime(entry);
      const step = {
        id: entry.id,
        kind: entry.kind,
        parent: shownAbove(lineage),
        agent: entry.id === run ? trigger.agent : (names.get(agent ?? '') ?? null),
        [entry.kind === 'action' ? 'tool' : 'type']: names.get(nameIn(entry) ?? ''),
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

function nameIn(entry: Entry): string | undefined {
  if (entry.kind === 'action') return entry.body.tool;
  return entry.kind === 'decision' ? entry.body.type : undefined;
}

function shownAbove({ above }: Lineage): Id | undefined {
  let at = above;
  while (at?.entry.kind === 'span') at = at.above;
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
