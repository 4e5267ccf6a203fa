import type { Checkpoint } from '../checkpoint.js';
import { cosignatureBy } from '../cosignature.js';
import type { VerifierKey } from '../note.js';
import { type Problems, quoted, type Witnessed } from './report.js';

/** Counts the cosignatures, by the user's witnesses, on the checkpoints that the entries were found to match. */
export class WitnessCheck {
  readonly #keys: readonly VerifierKey[];
  readonly #threshold: number;
  readonly #problems: Problems;
  /** By name, so that a witness with two keys counts once. */
  readonly #latest = new Map<string, { readonly size: number; readonly seconds: number }>();

  constructor(keys: readonly VerifierKey[], threshold: number, problems: Problems) {
    this.#keys = keys;
    this.#threshold = threshold;
    this.#problems = problems;
  }

  credit({ note, size }: Checkpoint): void {
    for (const key of this.#keys) {
      const cosignature = cosignatureBy(note, key);
      if (cosignature === 'forged') {
        const message = `The checkpoint of size ${size} bears a false cosignature in the name of ${quoted(key.name)}.`;
        this.#problems.add('cosignature-invalid', message);
      } else if (cosignature) {
        const known = this.#latest.get(key.name) ?? { size: 0, seconds: 0 };
        const { seconds } = cosignature;
        if ((size - known.size || seconds - known.seconds) > 0) this.#latest.set(key.name, { size, seconds });
      }
    }
  }

  /** Furthest first. */
  get witnesses(): Witnessed[] {
    return [...this.#latest]
      .map(([name, { size, seconds }]) => ({ name, size, time: new Date(seconds * 1000).toISOString() }))
      .sort((a, b) => b.size - a.size);
  }

  /** How many entries enough witnesses vouch for. One that cosigned a tree vouches for every start of it too. */
  get covered(): number {
    return this.witnesses[this.#threshold - 1]?.size ?? 0;
  }

  finish(): void {
    if (this.#latest.size >= this.#threshold) return;
    const missing = new Set(this.#keys.map(({ name }) => name).filter((name) => !this.#latest.has(name)));
    const message =
      `${this.#latest.size} of your witnesses cosigned this history, and ${this.#threshold} must. ` +
      `Nothing is from ${[...missing].map(quoted).join(' or ')}: it was not asked, was not reached, or refused.`;
    this.#problems.add('witnesses-too-few', message);
  }
}
