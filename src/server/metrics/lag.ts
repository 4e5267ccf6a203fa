import type { Ledger } from '../../ledger/ledger.js';
import { type Family, gauge, type Sample } from './exposition.js';

/** Something outside the store that is given the ledger's entries or checkpoints in order. */
export interface Destination {
  /** Its kind, such as `archive`. */
  readonly destination: string;
  /** The operator's name for it, where there can be several of a kind. */
  readonly name?: string;
  /** How many entries it is known to have been given, or to have no need of. */
  position(): number | Promise<number>;
}

const destinations = new WeakMap<Ledger, Destination[]>();

/** Has `/metrics` say how far the destination is behind this ledger. */
export function reportLag(ledger: Ledger, destination: Destination): void {
  destinations.set(ledger, [...(destinations.get(ledger) ?? []), destination]);
}

export async function lagFamilies(ledger: Ledger): Promise<Family[]> {
  const [entries, seconds]: [Sample[], Sample[]] = [[], []];
  for (const each of destinations.get(ledger) ?? []) {
    const labels = { destination: each.destination, ...(each.name === undefined ? {} : { name: each.name }) };
    const position = await each.position();
    const [next] = await ledger.at([position]);
    entries.push({ labels, value: next ? (await ledger.size()) - position : 0 });
    seconds.push({ labels, value: next ? Math.max(0, ledger.now - next.time) / 1000 : 0 });
  }
  return [
    gauge('lag_entries', 'Entries that a witness, the archive or a feed has yet to be given.', entries),
    gauge('lag_seconds', 'The age of the oldest of those entries.', seconds),
  ];
}
