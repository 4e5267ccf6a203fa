import { type Entry, eventTime, type Kind, type Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { type Name, opaqueName } from '../model/names.js';
import type { Posting } from '../store/tables.js';

export type Digest = (...parts: readonly string[]) => Id;

/**
 * Says under which terms an entry is filed. It is a pure function of that one entry and its surviving payloads,
 * so the order of arrival cannot matter, and appending, catching up, `reindex` and `verify` all agree.
 * A term that is made from a payload must go through `digest`.
 */
export interface Index {
  /** The payloads that `terms` looks at. */
  readonly reads?: readonly string[];
  terms(entry: Entry, payloads: Payloads, digest: Digest): readonly string[];
}

/** How entries refer to a name that the contract does not declare. */
export function undeclared(text: string, digest: Digest): Name {
  return opaqueName(digest('name', text.toWellFormed()));
}

// Terms are stored once for each entry, so the commonest have the shortest prefixes.
export const ofKind = (kind: Kind): string => `k:${kind}`;
export const inRun = (run: Id): string => `r:${run}`;
export const childOf = (parent: Id): string => `p:${parent}`;

/** An entry directly beneath its run's trigger is filed under the run alone. */
const envelopeIndex: Index = {
  terms({ kind, id, run, parent }) {
    const terms = [ofKind(kind)];
    if (run !== undefined && run !== id) terms.push(inRun(run));
    if (parent !== undefined && parent !== run) terms.push(childOf(parent));
    return terms;
  },
};

/** Applies the ledger's own index and those that the layers above it handed down. */
export class Indexer {
  readonly reads: readonly string[];
  readonly #indexes: readonly Index[];
  readonly #digest: Digest;

  constructor(indexes: readonly Index[], digest: Digest) {
    this.#indexes = [envelopeIndex, ...indexes];
    this.#digest = digest;
    this.reads = [...new Set(indexes.flatMap((index) => index.reads ?? []))];
  }

  postings(entry: Entry, payloads: Payloads = {}): Posting[] {
    const time = microseconds(eventTime(entry));
    const terms = new Set<string>();
    for (const index of this.#indexes) for (const term of index.terms(entry, payloads, this.#digest)) terms.add(term);
    return [...terms].map((term) => ({ term, time, seq: entry.seq }));
  }
}

/** The index's unit of time. A time too far off for it stands as the nearest that it can hold. */
export function microseconds(ms: number): number {
  return Math.min(Math.max(Math.round(ms * 1000), Number.MIN_SAFE_INTEGER), Number.MAX_SAFE_INTEGER);
}
