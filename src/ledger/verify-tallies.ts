import { crc32 } from 'node:zlib';
import type { Tables, Tally } from '../store/tables.js';
import type { Indexer } from './indexing.js';
import type { Pause } from './pacing.js';
import { projections } from './projections.js';
import { type Filed, talliesOf } from './tallies.js';

const PAGE_TALLIES = 1000;

type Place = Pick<Tally, 'term' | 'minute'>;

/** One page of the stored tallies: where it ends, unless it is the last, and the ledger's size when it was read. */
interface PageRead {
  readonly end: Place | undefined;
  readonly size: number;
}

/**
 * Compares the stored tallies with those that the entries give. Each total is multiplied by a hash of its term and
 * minute, and the two sums must be equal. The hash needs no key, since a false tally can only make a read fail.
 */
export class TallyCheck {
  #difference = 0n;

  expect(filed: Filed): void {
    for (const tally of talliesOf([filed])) this.#difference += shareOf(tally);
  }

  /** Call it once all `size` entries were expected. */
  async agrees(tables: Tables, indexer: Indexer, size: number, pause: Pause): Promise<boolean> {
    const pages: PageRead[] = [];
    for (let after: Place | undefined = { term: '', minute: 0 }; after; await pause()) {
      const page: { tallies: Tally[]; size: number } = await tables.talliesAfter(after, PAGE_TALLIES);
      if (!page.tallies.every(({ total }) => Number.isSafeInteger(total))) return false;
      for (const tally of page.tallies) this.#difference -= shareOf(tally);
      const end: Place | undefined = page.tallies[PAGE_TALLIES - 1];
      // Rows that are out of order could lead the pages round in a circle.
      if (end && isAtOrBefore(end, after)) return false;
      pages.push({ end, size: page.size });
      after = end;
    }
    // Writers went on meanwhile, and each page holds what they had added by the time that it was read.
    for await (const batch of projections(tables, indexer, size, pages.at(-1)?.size ?? size)) {
      for (const filed of batch) {
        for (const tally of talliesOf([filed])) {
          if (filed.entry.seq < pageOf(tally, pages).size) this.#difference += shareOf(tally);
        }
        await pause();
      }
    }
    return this.#difference === 0n;
  }
}

function shareOf({ term, minute, total }: Tally): bigint {
  return BigInt(total) * BigInt(crc32(`${minute} ${term}`) + 1);
}

function pageOf(tally: Place, pages: readonly PageRead[]): PageRead {
  let [low, high] = [0, pages.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isAtOrBefore(tally, pages[middle]?.end as Place)) high = middle;
    else low = middle + 1;
  }
  return pages[low] as PageRead;
}

/** Terms are ASCII, so JavaScript orders them as the stores do. */
function isAtOrBefore(one: Place, other: Place): boolean {
  return one.term === other.term ? one.minute <= other.minute : one.term < other.term;
}
