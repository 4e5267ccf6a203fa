// The body of a request to a witness's `add-checkpoint` (c2sp.org/tlog-witness):
//
//   "old " size in decimal "\n" *63(base64(hash) "\n") "\n" checkpoint
import { CustodyError } from '../model/errors.js';
import { type Checkpoint, parseCheckpoint } from './checkpoint.js';
import type { Hash } from './merkle.js';
import { formatNote } from './note.js';
import { decode, encode } from './primitives.js';

export interface Submission {
  /** The size that the sender takes the witness to have cosigned last. */
  readonly oldSize: number;
  readonly proof: readonly Hash[];
  readonly checkpoint: Checkpoint;
}

/** The type of a 409, whose body is the size that the witness cosigned last, and a newline. */
export const SIZE_TYPE = 'text/x.tlog.size';

const PROOF_LINES = 63;

export function formatSubmission({ oldSize, proof, checkpoint }: Submission): string {
  const lines = [`old ${oldSize}`, ...proof.map((hash) => encode(hash, 'base64'))];
  return `${lines.join('\n')}\n\n${formatNote(checkpoint.note)}`;
}

export function parseSubmission(body: string): Submission {
  const split = body.indexOf('\n\n');
  const [first = '', ...lines] = body.slice(0, Math.max(split, 0)).split('\n');
  const oldSize = Number(/^old (0|[1-9]\d*)$/.exec(first)?.[1]);
  if (!Number.isSafeInteger(oldSize))
    throw malformed('start with "old" and a size, and have a blank line after the proof');
  const proof = lines.map((line) => decode(line, 'base64'));
  if (proof.length > PROOF_LINES || !proof.every((hash): hash is Hash => hash?.length === 32)) {
    throw malformed(`have at most ${PROOF_LINES} lines of proof, each one hash in base64`);
  }
  return { oldSize, proof, checkpoint: parseCheckpoint(body.slice(split + 2)) };
}

function malformed(rule: string): CustodyError {
  return new CustodyError('invalid-input', `A submission must ${rule}.`);
}
