const WORD_BITS = 30;

/** A set of entries' positions, in a few bits each. */
export class Positions {
  readonly #words = new Map<number, number>();
  size = 0;

  has(seq: number): boolean {
    return ((this.#words.get(wordOf(seq)) ?? 0) & bitOf(seq)) !== 0;
  }

  add(seq: number): void {
    if (!this.has(seq)) this.#flip(seq, 1);
  }

  delete(seq: number): boolean {
    const had = this.has(seq);
    if (had) this.#flip(seq, -1);
    return had;
  }

  /** The unbroken stretches, in order. */
  *stretches(): Generator<[first: number, last: number]> {
    let first = 0;
    for (const word of [...this.#words.keys()].sort((a, b) => a - b)) {
      for (let seq = word * WORD_BITS; seq < (word + 1) * WORD_BITS; seq++) {
        if (!this.has(seq)) continue;
        if (seq === 0 || !this.has(seq - 1)) first = seq;
        if (!this.has(seq + 1)) yield [first, seq];
      }
    }
  }

  #flip(seq: number, change: 1 | -1): void {
    this.#words.set(wordOf(seq), (this.#words.get(wordOf(seq)) ?? 0) ^ bitOf(seq));
    this.size += change;
  }
}

const wordOf = (seq: number): number => Math.floor(seq / WORD_BITS);
const bitOf = (seq: number): number => 1 << (seq % WORD_BITS);
