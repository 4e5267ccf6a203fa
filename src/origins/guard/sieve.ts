// Which of many texts may hold a skeleton, without reading them again. Each text keeps a Bloom filter of its skeleton's
// overlapping pieces. A filter may pass a text that lacks the skeleton, and never stops one in which `Matcher` finds it.
import { countLeading } from '../../model/lists.js';
import { fold } from '../fold.js';
import { MARKUP, plainText } from '../values/plain.js';

const BITS_PER_CHARACTER = 16;
/** A skeleton under `SHORT` units is filed whole, and a longer one by its pieces. Either sets at least six bits. */
const SHORT = { length: 8, bits: 6 };
const PIECE = { length: 6, bits: 2 };

/** An empty text has none. */
export function filterOf(text: string): Uint8Array | undefined {
  if (text === '') return undefined;
  const readings = MARKUP.test(text) ? [text, plainText(text).text] : [text];
  const characters = readings.reduce((sum, { length }) => sum + length, SHORT.length);
  const filter = new Uint8Array((characters * BITS_PER_CHARACTER) / 8);
  const set = (hash: number): void => {
    const at = (hash >>> 3) % filter.length;
    filter[at] = (filter[at] as number) | (1 << (hash & 7));
  };
  for (const reading of readings) hashText(reading, set);
  return filter;
}

/** Items must be added in the order of their positions. */
export class Sieve<Item extends { readonly position: number }> {
  readonly #filed: { readonly position: number; readonly item: Item; readonly filter: Uint8Array }[] = [];

  add(item: Item, filter: Uint8Array | undefined): void {
    if (filter) this.#filed.push({ position: item.position, item, filter });
  }

  /** In order, of those that lie between two positions. */
  *candidates(skeleton: string, after: number, before: number): Generator<Item> {
    const units = Array.from({ length: skeleton.length }, (_, at) => skeleton.charCodeAt(at));
    const hashes: number[] = [];
    const keep = (hash: number): number => hashes.push(hash);
    if (units.length < SHORT.length) hashSpan(units, 0, units.length, SHORT.bits, keep);
    else hashPieces(units, keep);
    const first = countLeading(this.#filed, ({ position }) => position <= after);
    for (let at = first, next = this.#filed[at]; next; next = this.#filed[++at]) {
      if (next.position >= before) return;
      if (passes(next.filter, hashes)) yield next.item;
    }
  }
}

/** Moves a hash that fails to the front. The next text is likely to lack it too, and then costs one look. */
function passes(filter: Uint8Array, hashes: number[]): boolean {
  for (let at = 0; at < hashes.length; at++) {
    const hash = hashes[at] as number;
    if ((filter[(hash >>> 3) % filter.length] as number) & (1 << (hash & 7))) continue;
    hashes[at] = hashes[0] as number;
    hashes[0] = hash;
    return false;
  }
  return true;
}

function hashText(text: string, take: (hash: number) => void): void {
  const units: number[] = [];
  const starts: number[] = [];
  fold(text, {
    take(unit, _start, _end, startsWord) {
      if (startsWord) starts.push(units.length);
      units.push(unit);
    },
  });
  starts.push(units.length);
  for (const [at, start] of starts.entries()) {
    for (let next = at + 1; (starts[next] ?? Number.POSITIVE_INFINITY) - start < SHORT.length; next++) {
      hashSpan(units, start, starts[next] as number, SHORT.bits, take);
    }
  }
  hashPieces(units, take);
}

function hashPieces(units: readonly number[], take: (hash: number) => void): void {
  for (let end = PIECE.length; end <= units.length; end++) hashSpan(units, end - PIECE.length, end, PIECE.bits, take);
}

/** FNV-1a, stirred once for each bit. */
function hashSpan(
  units: readonly number[],
  start: number,
  end: number,
  bits: number,
  take: (hash: number) => void,
): void {
  let hash = 0x811c9dc5;
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ (units[at] as number), 0x01000193);
  for (let bit = 0; bit < bits; bit++) {
    hash = Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) + 1;
    take(hash ^ (hash >>> 16));
  }
}
