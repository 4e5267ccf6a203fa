import type { Lineage } from './lineage.js';

/** An imported delegation can hold its own output, which came after all that happened beneath it. Innermost first. */
export function outputsByLastEntry(lineages: readonly Lineage[]): Map<Lineage, Lineage[]> {
  const replied = new Set(lineages.map(({ entry }) => entry.kind === 'reply' && entry.parent));
  const met = new Set<Lineage>();
  const ending = new Map<Lineage, Lineage[]>();
  for (const last of lineages
    .toReversed()
    .filter(({ entry }) => entry.kind !== 'dispute' && entry.kind !== 'finding')) {
    for (let at: Lineage | undefined = last; at && !met.has(at); at = at.above) {
      met.add(at);
      const { kind, payloads, id } = at.entry;
      if (kind === 'delegation' && payloads?.output && !replied.has(id))
        ending.set(last, [...(ending.get(last) ?? []), at]);
    }
  }
  return ending;
}
