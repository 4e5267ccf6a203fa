import { CustodyError } from '../../model/errors.js';
import { type Checkpoint, parseCheckpoint } from '../checkpoint.js';
import { parseVerifierKey, type VerifierKey } from '../note.js';

/** What the verifier's user holds from somewhere other than the record under test. */
export interface Anchors {
  /** The ledger's verifier key, as `custody key` prints it. */
  readonly key?: string;
  /** Checkpoints that were kept earlier, each as `custody checkpoint` prints it. */
  readonly checkpoints?: readonly string[];
}

export interface ParsedAnchors {
  readonly key: VerifierKey | undefined;
  readonly checkpoints: readonly Checkpoint[];
}

export function parseAnchors({ key, checkpoints = [] }: Anchors): ParsedAnchors {
  return {
    key: key === undefined ? undefined : parseVerifierKey(key),
    checkpoints: checkpoints.map(parseKeptCheckpoint),
  };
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
