import type { Checkpoint } from '../checkpoint.js';
import type { Hash } from '../merkle.js';
import { isSignedBy, type VerifierKey } from '../note.js';
import { sameBytes } from '../primitives.js';
import { countInWords, entriesInWords, type Problems, quoted } from './report.js';

/**
 * `own` checkpoints came with the record. Whoever holds the key can remake those, but not the `outside` ones.
 * `cosigned` ones came with the record too, and are worth what their cosignatures are.
 */
type Source = 'own' | 'outside' | 'cosigned';

/** What a check needs of the verifier. */
interface Context {
  readonly problems: Problems;
  keyAt(size: number): VerifierKey | undefined;
  /** Hears of each genuine checkpoint that the entries match. */
  credit(checkpoint: Checkpoint): void;
}

const WORDS = {
  own: { name: 'The checkpoint', ifForeign: "It was altered or forged, or the key is not this ledger's." },
  outside: { name: 'Your checkpoint', ifForeign: 'It is from another ledger, or this ledger was replaced.' },
  cosigned: { name: 'The cosigned checkpoint', ifForeign: 'It was altered, or is from another history.' },
} as const;

/** Holds the entries to the checkpoints from one source. */
export class CheckpointCheck {
  /** The size of the largest checkpoint that the entries were found to match. */
  matched = 0;
  /** The first checkpoint that they did not match, and the range that holds the first bad entry. */
  mismatch: { readonly checkpoint: Checkpoint; first: number; last: number } | undefined;
  readonly #source: Source;
  readonly #problems: Problems;
  readonly #context: Context;
  readonly #due = new Map<number, Checkpoint[]>();

  constructor(source: Source, context: Context) {
    this.#source = source;
    this.#problems = context.problems;
    this.#context = context;
  }

  expect(checkpoint: Checkpoint): void {
    this.#due.set(checkpoint.size, [...(this.#due.get(checkpoint.size) ?? []), checkpoint]);
  }

  /** Compares the checkpoints of this size, if there are any, with the tree. */
  reach(tree: { readonly size: number; root(): Hash }): void {
    if (this.#due.has(tree.size)) this.settle(tree.size, ({ root }) => sameBytes(root, tree.root()));
  }

  /** Decides the checkpoints of one size. Sizes must come in ascending order. */
  settle(size: number, matches: (checkpoint: Checkpoint) => boolean): void {
    const first = this.matched;
    for (const checkpoint of this.release(size)) {
      if (matches(checkpoint)) {
        this.matched = size;
        this.#context.credit(checkpoint);
      } else this.mismatch ??= { checkpoint, first, last: size - 1 };
    }
  }

  /** Stops waiting for the checkpoints of one size, and gives those that bear the ledger's signature. */
  release(size: number): Checkpoint[] {
    const due = this.#due.get(size) ?? [];
    this.#due.delete(size);
    return due.filter((checkpoint) => this.#isGenuine(checkpoint));
  }

  get dueSizes(): number[] {
    return [...this.#due.keys()].sort((a, b) => a - b);
  }

  /** `size` is where the log ended, or `undefined` if damage hides that. */
  finish(size: number | undefined): void {
    const unreached = this.dueSizes.flatMap((due) => this.release(due)).at(-1);
    if (unreached && size !== undefined) this.#reportTruncation(size, unreached.size);
    if (this.mismatch) this.#reportMismatch(this.mismatch);
  }

  /** With no key at all, entry 0 is damaged, which is reported by itself. The roots can still say where. */
  #isGenuine({ note, origin, size }: Checkpoint): boolean {
    const key = this.#context.keyAt(size);
    if (!key || (origin === key.name && isSignedBy(note, key))) return true;
    const { name, ifForeign } = WORDS[this.#source];
    const message = `${name} of size ${size} is not signed by the key of ${quoted(key.name)}. ${ifForeign}`;
    this.#problems.add('checkpoint-signature', message);
    return false;
  }

  #reportTruncation(size: number, signed: number): void {
    const fact = `${WORDS[this.#source].name} covers ${countInWords(signed)}, and this record ends after ${size}.`;
    const older = ', or this copy is older than your checkpoint. Ask for a new export';
    const message = `${fact} Its tail was cut${this.#source === 'outside' ? older : ''}.`;
    this.#problems.add('log-truncated', message, size, signed - 1);
  }

  #reportMismatch({ checkpoint, first, last }: NonNullable<CheckpointCheck['mismatch']>): void {
    const where = first === last ? `Entry ${first}` : `At least one of ${entriesInWords(first, last)}`;
    if (this.#source === 'own') {
      this.#problems.add('entry-altered', `${where} is not what the ledger signed.`, first, last);
    } else {
      const message = `${where} has changed since ${WORDS[this.#source].name.toLowerCase()} of size ${checkpoint.size} was signed.`;
      this.#problems.add('history-differs', message, first, last);
    }
  }
}
