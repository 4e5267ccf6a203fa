import { childOf } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Kind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { fileUnder } from '../../model/lists.js';
import { type AgentContext, AgentContexts } from '../../origins/agent-contexts.js';
import { inOrder } from '../../origins/run-so-far.js';
import { routeOf } from '../../origins/seen.js';
import { ancestorsOf, type Lineage, type Lineages } from '../../steps/lineage.js';
import { currentEntriesOfRun } from '../../steps/run-entries.js';

/** The kinds of entry by which an agent acts, or reads memory. */
const WORK: ReadonlySet<Kind> = new Set([
  ...(['decision', 'action', 'delegation', 'handoff', 'reply', 'refusal', 'access-refusal'] as const),
  ...(['fact', 'recall', 'note', 'state-read', 'state-write'] as const),
]);

/** One run, laid out so that knowledge can be followed forward through it. */
export class RunPaths {
  /** In order of time. */
  readonly lineages: readonly Lineage[];
  readonly contexts: AgentContexts;
  readonly #positions = new Map<Id, number>();
  /** By context, oldest first: its work, and the tool results that carry its answers. `takeFrom` uses them up. */
  readonly #untaken = new Map<AgentContext, Lineage[]>();
  readonly #citing = new Map<Id, Lineage[]>();
  readonly #listeners = new Map<AgentContext, AgentContext[]>();
  readonly #all = new Set<AgentContext>();

  constructor(run: readonly Lineage[]) {
    this.lineages = run.toSorted(inOrder);
    this.contexts = new AgentContexts(this.lineages);
    for (const [position, lineage] of this.lineages.entries()) {
      const { id, kind, causes = [] } = lineage.entry;
      this.#positions.set(id, position);
      if (kind === 'outcome') {
        for (const context of routeOf(lineage, this.contexts)?.from ?? []) fileUnder(this.#untaken, context, lineage);
      }
      if (!WORK.has(kind)) continue;
      const maker = this.contexts.makerOf(lineage);
      this.#all.add(maker).add(this.contexts.of(lineage));
      fileUnder(this.#untaken, maker, lineage);
      for (const cause of causes) fileUnder(this.#citing, cause, lineage);
    }
    for (const context of this.#all) {
      for (const heard of [...context.shares, ...context.silent.keys()]) {
        fileUnder(this.#listeners, heard, context);
        this.#all.add(heard);
      }
    }
  }

  find(id: Id): Lineage | undefined {
    return this.lineages[this.#positions.get(id) ?? -1];
  }

  positionOf({ entry }: Lineage): number {
    return this.#positions.get(entry.id) as number;
  }

  /** What the context did from this position on, oldest first. Each is given out once, which keeps a spread linear. */
  takeFrom(context: AgentContext, position: number): Lineage[] {
    const untaken = this.#untaken.get(context) ?? [];
    return untaken.splice(untaken.findLastIndex((lineage) => this.positionOf(lineage) < position) + 1);
  }

  /** The work that names this entry among its causes. */
  citing(id: Id): readonly Lineage[] {
    return this.#citing.get(id) ?? [];
  }

  /** The contexts that may learn what this one knows with no message on record. */
  listenersTo(context: AgentContext): readonly AgentContext[] {
    return this.#listeners.get(context) ?? [];
  }

  /** The contexts with work after this position that `takeFrom` has not yet returned. */
  busyAfter(position: number): AgentContext[] {
    const isBusy = (last: Lineage | undefined): boolean => last !== undefined && this.positionOf(last) > position;
    return [...this.#untaken].filter(([, untaken]) => isBusy(untaken.at(-1))).map(([context]) => context);
  }
}

/** A run's entries, including imported outcomes, which name their call but not their run. */
export async function wholeRun(ledger: Ledger, lineages: Lineages, run: Id): Promise<Lineage[]> {
  const entries = await currentEntriesOfRun(ledger, run);
  const calls = entries.filter(({ kind, basis }) => kind === 'action' && basis === 'imported');
  const beneath = await ledger.under(calls.map(({ id }) => childOf(id)));
  return lineages.of([...new Map([...entries, ...beneath].map((entry) => [entry.id, entry])).values()]);
}

/** For an imported step that belongs to no run: all that lies beneath the gap above it. */
export async function fragmentAround(ledger: Ledger, lineages: Lineages, step: Lineage): Promise<Lineage[]> {
  const found = new Map([step, ...ancestorsOf(step)].map(({ entry }) => [entry.id, entry]));
  for (let parents = [...found.keys(), ...(step.gap ? [step.gap.id] : [])]; parents.length > 0; ) {
    const children = (await ledger.under(parents.map(childOf))).filter(({ id }) => !found.has(id));
    for (const child of children) found.set(child.id, child);
    parents = children.map(({ id }) => id);
  }
  return lineages.of([...found.values()]);
}
