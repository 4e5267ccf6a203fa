import { childOf } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Lineage, Lineages } from '../../steps/lineage.js';
import { entriesOfRun } from '../../steps/run-entries.js';

/** With the imported outcomes that know their run only through their calls. */
export async function wholeRun(ledger: Ledger, lineages: Lineages, run: Id): Promise<Lineage[]> {
  const entries = await entriesOfRun(ledger, run);
  const calls = entries.filter(({ kind, basis }) => kind === 'action' && basis === 'imported');
  const beneath = await ledger.under(calls.map(({ id }) => childOf(id)));
  return lineages.of([...new Map([...entries, ...beneath].map((entry) => [entry.id, entry])).values()]);
}

/** For an imported step that belongs to no run: all that lies beneath the gap above it. */
export async function fragmentAround(ledger: Ledger, lineages: Lineages, step: Lineage): Promise<Lineage[]> {
  const found = new Map<Id, Entry>();
  for (let at: Lineage | undefined = step; at; at = at.above) found.set(at.entry.id, at.entry);
  for (let parents = [...found.keys(), ...(step.gap ? [step.gap.id] : [])]; parents.length > 0; ) {
    const children = (await ledger.under(parents.map(childOf))).filter(({ id }) => !found.has(id));
    for (const child of children) found.set(child.id, child);
    parents = children.map(({ id }) => id);
  }
  return lineages.of([...found.values()]);
}
