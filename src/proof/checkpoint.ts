// Checkpoints (c2sp.org/tlog-checkpoint) are signed notes whose text is:
//
//   origin "\n" size in decimal "\n" base64(root) "\n" *(extension line "\n")
import { CustodyError } from '../model/errors.js';
import type { Hash } from './merkle.js';
import { type Note, parseNote } from './note.js';
import { decode, encode } from './primitives.js';

export interface TreeHead {
  readonly origin: string;
  readonly size: number;
  readonly root: Hash;
}

export interface Checkpoint extends TreeHead {
  readonly note: Note;
}

/** A checkpoint as it is kept: the text of its signed note. */
export interface SignedCheckpoint {
  readonly size: number;
  readonly note: string;
}

/** A checkpoint whose `note` bears the ledger's signature and one witness's. */
export interface Cosigned extends SignedCheckpoint {
  /** The witness's name. */
  readonly witness: string;
  /** The cosignature's, in seconds since 1970. */
  readonly time: number;
}

export function checkpointText({ origin, size, root }: TreeHead): string {
  return `${origin}\n${size}\n${encode(root, 'base64')}\n`;
}

/** It checks no signature. */
export function parseCheckpoint(signed: string): Checkpoint {
  const note = parseNote(signed);
  const [origin, digits = '', base64 = '', ...extensions] = note.text.slice(0, -1).split('\n');
  const size = /^(0|[1-9]\d*)$/.test(digits) ? Number(digits) : Number.NaN;
  const root = decode(base64, 'base64');
  if (!origin || !Number.isSafeInteger(size) || root?.length !== 32 || extensions.includes('')) {
    throw new CustodyError('invalid-input', 'That is not a checkpoint: it must give an origin, a size and a root.');
  }
  return { origin, size, root, note };
}
