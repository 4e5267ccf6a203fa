import { CustodyError } from '../../model/errors.js';
import { type Checkpoint, parseCheckpoint } from '../checkpoint.js';
import { parseWitnessKey } from '../cosignature.js';
import { parseVerifierKey, type VerifierKey } from '../note.js';
import { sameBytes } from '../primitives.js';

/** What the verifier's user holds from somewhere other than the record under test. */
export interface Anchors {
  /** The ledger's verifier key, as `custody key` prints it. Any key that the ledger has had will do. */
  readonly key?: string;
  /** Checkpoints that were kept earlier, each as `custody checkpoint` prints it. */
  readonly checkpoints?: readonly string[];
  /** The keys of the witnesses that you trust, each as `custody witness key` prints it. They need `key` or a checkpoint. */
  readonly witnesses?: readonly string[];
  /** How many of them must have cosigned. The default is all. */
  readonly threshold?: number;
}

export interface ParsedAnchors {
  readonly key: VerifierKey | undefined;
  readonly checkpoints: readonly Checkpoint[];
  readonly witnesses: readonly VerifierKey[];
  readonly threshold: number;
}

export function parseAnchors({ key, checkpoints = [], witnesses = [], threshold }: Anchors): ParsedAnchors {
  if (witnesses.length > 0 && key === undefined && checkpoints.length === 0) {
    const message = "A witness may follow many ledgers, so give this one's key, or a checkpoint of it, as well.";
    throw new CustodyError('invalid-input', message);
  }
  return {
    key: key === undefined ? undefined : parseVerifierKey(key),
    checkpoints: checkpoints.map(parseKeptCheckpoint),
    ...parseQuorum(witnesses, threshold),
  };
}

/** A cosignature does not cover its signer's name, so one key under two names would count twice. */
function parseQuorum(texts: readonly string[], asked?: number): Pick<ParsedAnchors, 'witnesses' | 'threshold'> {
  const witnesses = [...new Set(texts.map((text) => text.trim()))].map(parseWitnessKey);
  for (const { name, publicKey } of witnesses) {
    const twin = witnesses.find((other) => other.name !== name && sameBytes(other.publicKey, publicKey));
    if (twin) throw new CustodyError('invalid-input', `The witnesses ${name} and ${twin.name} have one key. Give one.`);
  }
  const signers = new Set(witnesses.map(({ name }) => name)).size;
  if (asked !== undefined && !(Number.isInteger(asked) && asked >= 1 && asked <= signers)) {
    const message = `The threshold must be from 1 to the number of distinct witnesses that you gave, which is ${signers}.`;
    throw new CustodyError('invalid-input', message);
  }
  return { witnesses, threshold: asked ?? signers };
}

/**
 * Undoes what editors and mail do to line ends and margins. Custody signs no text with spaces at the ends of its
 * lines, and the signature is checked on the result, so nothing is let in by this.
 */
export function parseKeptCheckpoint(text: string): Checkpoint {
  const lines = text.trim().split(/\r\n?|\n/);
  const checkpoint = parseCheckpoint(`${lines.map((line) => line.trim()).join('\n')}\n`);
  if (checkpoint.size === 0) throw new CustodyError('invalid-input', 'That checkpoint covers no entries.');
  return checkpoint;
}
