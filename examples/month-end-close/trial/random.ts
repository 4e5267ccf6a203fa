import { createHash } from 'node:crypto';

/** The same seed gives the same draws on any machine. */
export class Random {
  readonly #seed: string;
  #draws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  /** Both ends included. */
  between(least: number, most: number): number {
    const draw = createHash('sha256')
      .update(`${this.#seed}/${this.#draws++}`)
      .digest()
      .readUIntBE(0, 6);
    return least + (draw % (most - least + 1));
  }

  one<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)] as T;
  }

  /** Each at most once. */
  some<T>(choices: readonly T[], count: number): T[] {
    const left = [...choices];
    return Array.from({ length: count }, () => left.splice(this.between(0, left.length - 1), 1)).flat();
  }
}
