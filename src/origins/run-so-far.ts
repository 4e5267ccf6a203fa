import { childOf, inRun } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, eventTime } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { limits } from '../model/limits.js';
import { isPassing, isStep, runlessChildOf } from '../steps/index-steps.js';
import { ancestorsOf, type Lineage, type Lineages } from '../steps/lineage.js';
import { withoutReplaced } from '../steps/versions.js';

export interface RunSoFar {
  /** Oldest first. It always holds the step's ancestors, and never the step. */
  readonly earlier: readonly Lineage[];
  readonly isComplete: boolean;
}

/** What happened in a step's run before it. The step itself need not be in the ledger yet. */
export async function runSoFar(ledger: Ledger, lineages: Lineages, target: Lineage): Promise<RunSoFar> {
  const found = new Map(ancestorsOf(target).map(({ entry }) => [entry.id, entry]));
  const ancestors = new Set(found.keys());
  const isImported = target.entry.basis === 'imported';
  const scan = { order: 'newest', until: eventTime(target.entry) } as const;
  for await (const page of target.run ? ledger.scan(inRun(target.run), scan) : []) {
    // Another system's log has no say in what Custody recorded at first hand.
    for (const entry of page) if (isImported || entry.basis !== 'imported') found.set(entry.id, entry);
    if (found.size > limits.originEntries) break;
  }
  if (isImported) await addRunless(ledger, found, target.gap?.id);

  const all = await lineages.of(await withoutReplaced(ledger, [...found.values()]));
  const before = all.filter((other) => !ancestors.has(other.entry.id) && inOrder(other, target) < 0);
  const above = all.filter(({ entry }) => ancestors.has(entry.id));
  return { earlier: [...above, ...before].sort(inOrder), isComplete: found.size <= limits.originEntries };
}

/** Some imported entries know their run only through their ancestors, one of which may be `missing`. */
async function addRunless(ledger: Ledger, found: Map<Id, Entry>, missing: Id | undefined): Promise<void> {
  const ended = new Set([...found.values()].map(({ kind, parent }) => kind === 'outcome' && parent));
  const beneath = (entry: Entry): string[] => {
    if (entry.kind === 'action' && !ended.has(entry.id)) return [childOf(entry.id)];
    return isStep(entry) ? [runlessChildOf(entry.id)] : [];
  };
  let terms = [...[...found.values()].flatMap(beneath), ...(missing ? [runlessChildOf(missing)] : [])];
  while (terms.length > 0 && found.size <= limits.originEntries) {
    const children = (await ledger.under(terms)).filter(({ id }) => !found.has(id));
    for (const child of children) found.set(child.id, child);
    terms = children.flatMap(beneath);
  }
}

export function inOrder(a: Lineage, b: Lineage): number {
  return eventTime(a.entry) - eventTime(b.entry) || phaseOf(a) - phaseOf(b) || a.entry.seq - b.entry.seq;
}

/**
 * Imports arrive in any order, so within one instant: what began earlier ends, from the inside out; then work is
 * passed on, from the outside in; then the rest happens.
 */
function phaseOf({ entry, above, depth }: Lineage): number {
  if (entry.basis !== 'imported') return 0;
  const isEnding = entry.kind === 'outcome' || entry.kind === 'reply';
  if (isEnding && above && eventTime(above.entry) < eventTime(entry)) return -1 - depth;
  return isPassing(entry) ? -1 / (depth + 1) : 0;
}
