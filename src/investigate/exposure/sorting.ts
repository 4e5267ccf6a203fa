import { actionsOf } from '../../gate/waiting.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Action, isWaiting, outcomeOf } from '../../model/action.js';
import { type Entry, isKind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { inOrder } from '../../origins/run-so-far.js';
import { storesReadBy } from '../../steps/events.js';
import type { Lineage, Lineages } from '../../steps/lineage.js';
import type { ToolTraits } from '../../steps/tool-traits.js';
import type { Touched } from './report.js';

/** A touched entry, before it is described. */
export interface TouchedEntry extends Pick<Touched, 'dataClasses' | 'flight'> {
  readonly lineage: Lineage;
}

/** Each is oldest first. An item may be in several. */
export interface SortedEntries {
  readonly all: TouchedEntry[];
  readonly facts: TouchedEntry[];
  readonly left: TouchedEntry[];
  readonly changed: TouchedEntry[];
  readonly denied: TouchedEntry[];
  readonly inFlight: TouchedEntry[];
  /** Tools' calls, and the facts and shared state that were given out. */
  readonly read: Map<Id, TouchedEntry>;
  /** Tools that ran, and of which no contract says anything. */
  readonly undeclared: Set<string>;
}

export interface Sorting {
  readonly lineages: Lineages;
  readonly traits: ToolTraits;
  /** Whose reads count. */
  readonly isReader: (entry: Entry) => boolean;
}

/** Sorts touched entries by what became of them. It reads no content. */
export async function sortOut(ledger: Ledger, touched: readonly Lineage[], sorting: Sorting): Promise<SortedEntries> {
  const piles: SortedEntries = {
    ...{ all: [], facts: [], left: [], changed: [], denied: [], inFlight: [] },
    ...{ read: new Map(), undeclared: new Set() },
  };
  const proposals = touched.flatMap(({ entry }) => (isKind(entry, 'action') ? [entry] : []));
  const actions = new Map((await actionsOf(ledger, proposals)).map((action) => [action.proposal.id, action]));
  const given = new Set<Id>();
  for (const lineage of touched.toSorted(inOrder)) {
    const { entry } = lineage;
    const action = actions.get(entry.id);
    if (action) await sortAction(piles, lineage, action, ledger.now, sorting);
    else if (entry.kind !== 'recall' && entry.kind !== 'state-read') sortOther(piles, lineage);
    else if (sorting.isReader(entry)) for (const id of storesReadBy(entry)) given.add(id);
  }
  for (const lineage of await sorting.lineages.of(await ledger.getAll([...given])))
    piles.read.set(lineage.entry.id, itemOf(lineage));
  return piles;
}

async function sortAction(
  piles: SortedEntries,
  lineage: Lineage,
  action: Action,
  now: number,
  sorting: Sorting,
): Promise<void> {
  const { proposal } = action;
  const tool = await sorting.traits.of(proposal);
  const outcome = outcomeOf(action, now);
  const isOpen = outcome === 'pending' || outcome === 'unknown';
  const flight = isOpen ? (isWaiting(action) ? 'waiting' : 'dispatched') : undefined;
  const item: TouchedEntry = {
    lineage,
    flight,
    dataClasses: tool.dataClasses.length > 0 ? tool.dataClasses : undefined,
  };
  piles.all.push(item);
  if (flight) piles.inFlight.push(item);
  if (outcome === 'denied') piles.denied.push(item);
  if (outcome === 'denied' || flight === 'waiting') return;
  if (!tool.isDeclared) piles.undeclared.add(tool.name);
  if (tool.leaves) piles.left.push(item);
  else if (tool.writes) piles.changed.push(item);
  // A write's result may hold the data that it touches.
  if ((tool.reads || item.dataClasses) && sorting.isReader(proposal)) piles.read.set(proposal.id, item);
}

function sortOther(piles: SortedEntries, lineage: Lineage): void {
  const { entry } = lineage;
  const item = itemOf(lineage);
  piles.all.push(item);
  if (entry.kind === 'fact') piles.facts.push(item);
  if (entry.kind === 'state-write' && entry.body.version !== undefined) piles.changed.push(item);
  // A refusal that was only observed stopped nothing.
  if ((entry.kind === 'refusal' || entry.kind === 'access-refusal') && entry.basis === 'enforced')
    piles.denied.push(item);
}

function itemOf(lineage: Lineage): TouchedEntry {
  const { body } = lineage.entry;
  return { lineage, dataClasses: 'dataClasses' in body ? body.dataClasses : undefined };
}
