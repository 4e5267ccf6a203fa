import { LRUCache } from 'lru-cache';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import type { StepFilter } from '../steps/list.js';
import type { Step } from '../steps/step.js';

export interface Paging {
  readonly kind: 'runs' | 'actions';
  readonly filter: StepFilter;
  readonly limit: number;
  /** The first step of the page, as the page before gave it. */
  readonly cursor?: Id;
}

interface PausedListing {
  readonly step: Step | undefined;
  readonly rest: AsyncIterator<Step>;
}

const PAGE_CHARS = 8 * 1024 * 1024;

/**
 * Listings that wait for their next page to be asked for, so that reading all of one takes linear time. It is only a
 * shortcut: after a restart, or on another server, the listing is read again as far as the cursor.
 */
const paused = new LRUCache<string, PausedListing>({ max: 32, ttl: 30_000, ttlAutopurge: true });

export async function pageOfSteps(
  ledger: Ledger,
  list: () => AsyncIterator<Step>,
  paging: Paging,
): Promise<{ steps: Step[]; next?: Id }> {
  const { kind, filter, limit, cursor } = paging;
  const keyOf = (id: Id | undefined): string => JSON.stringify([ledger.genesis.origin, kind, filter, id]);
  const resumed = paused.get(keyOf(cursor));
  paused.delete(keyOf(cursor));
  let { step, rest } = resumed ?? (await seek(list(), cursor));

  const steps: Step[] = [];
  for (let chars = 0; step && steps.length < limit && chars < PAGE_CHARS; step = (await rest.next()).value) {
    steps.push(step);
    chars += JSON.stringify(step).length;
  }
  if (step) paused.set(keyOf(step.id), { step, rest });
  return { steps, next: step?.id };
}

async function seek(rest: AsyncIterator<Step>, cursor: Id | undefined): Promise<PausedListing> {
  for (;;) {
    const step: Step | undefined = (await rest.next()).value;
    if (cursor === undefined || step?.id === cursor) return { step, rest };
    if (!step)
      throw new CustodyError('conflict', 'The step at that cursor does not match now. Start from the first page.');
  }
}

/** The oldest entries under a term that come after the entry `after`. */
export async function pageOf<K extends Entry['kind']>(
  ledger: Ledger,
  term: string,
  after: Id | undefined,
  size: number,
): Promise<{ entries: Entry<K>[]; next?: Id }> {
  const last = after === undefined ? undefined : await ledger.get(after);
  if (after !== undefined && !last) throw new CustodyError('not-found', `No page ends at ${after}.`);
  const entries = (await ledger.firstPage(term, { after: last, pageSize: size })) as Entry<K>[];
  return { entries, next: entries[size - 1]?.id };
}
