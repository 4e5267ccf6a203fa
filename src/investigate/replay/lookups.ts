import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, isKind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Name } from '../../model/names.js';
import { spellOut } from '../../watch/spelling.js';
import type { RecordedLookup, RecordedStore } from './recorded-run.js';

/** What the run's agents took from shared state and memory. A wrapped store's values are not in the ledger. */
export async function lookupsIn(ledger: Ledger, entries: readonly Entry[]): Promise<RecordedLookup[]> {
  const taken = entries.flatMap((entry) => storesOf(entry).map((store) => ({ entry, store })));
  const stores = await describeStores(ledger, await ledger.getAll([...new Set(taken.map(({ store }) => store))]));
  const firsts = new Map<string, RecordedLookup>();
  for (const { entry, store } of taken) {
    const scope = entry.kind === 'note' ? undefined : entry.parent;
    const stored = stores.get(store);
    if (stored && !firsts.has(store + scope)) firsts.set(store + scope, { scope, seq: entry.seq, stored });
  }
  return [...firsts.values()];
}

function storesOf(entry: Entry): readonly Id[] {
  if (entry.kind === 'state-read') return entry.causes ?? [];
  if (isKind(entry, 'recall')) return entry.body.facts;
  return entry.kind === 'note' ? [entry.id] : [];
}

async function describeStores(ledger: Ledger, entries: readonly Entry[]): Promise<Map<Id, RecordedStore>> {
  const payloads = await ledger.payloads(entries, ['key', 'value', 'content']);
  const agents = await ledger.spell(entries.flatMap(({ actor }) => (actor?.id as Name | undefined) ?? []));
  const labels = await spellOut(ledger, entries.map(labelOf));
  const stores = new Map<Id, RecordedStore>();
  for (const [at, { id, seq, run, parent, actor }] of entries.entries()) {
    const { key, content, value = content } = payloads.get(seq) ?? {};
    if (value === undefined) continue;
    const label = labels[at] ?? `note "${key}"`;
    const agent = agents.get(actor?.id as Name) ?? null;
    stores.set(id, { id, seq, run: run as Id, scope: parent as Id, agent, label, value });
  }
  return stores;
}

function labelOf(entry: Entry): string | null {
  if (isKind(entry, 'fact')) return `fact about "#${entry.body.subject}"`;
  return isKind(entry, 'state-write') ? `record "#${entry.body.key}"` : null;
}
