import { CustodyError } from '../model/errors.js';
import { type Checkpoint, parseCheckpoint } from '../proof/checkpoint.js';
import { cosign } from '../proof/cosignature.js';
import { rootOf } from '../proof/merkle.js';
import {
  formatNote,
  formatVerifierKey,
  isSignedBy,
  type Note,
  parseVerifierKey,
  signatureLine,
  signaturesBy,
  type VerifierKey,
} from '../proof/note.js';
import { encode, sameBytes } from '../proof/primitives.js';
import { provenOldRoot } from '../proof/proofs.js';
import { rotationIn } from '../proof/rotation.js';
import type { Submission } from '../proof/submission.js';
import { type FollowedLedger, type Fork, originHash, type WitnessMemory } from './memory.js';

/** The statuses are those of c2sp.org/tlog-witness. */
export interface WitnessReply {
  readonly status: 200 | 400 | 403 | 404 | 409 | 422;
  readonly body: string;
}

const refuse = (status: WitnessReply['status'], reason: string): WitnessReply => ({ status, body: `${reason}\n` });

const UNKNOWN = refuse(404, 'This witness does not follow that ledger.');
const UNSIGNED = refuse(403, "That is not signed by the ledger's key in force.");

/** Decides what to cosign. Each verdict is on disk before it is given. */
export class Witness {
  readonly #memory: WitnessMemory;
  readonly #onFork: (fork: Fork) => void;

  /** `onFork` hears of the first evidence of each kind against each ledger. */
  constructor(memory: WitnessMemory, onFork: (fork: Fork) => void = () => {}) {
    this.#memory = memory;
    this.#onFork = onFork;
  }

  /** For the witness's operator: starts to follow this ledger, or takes this as its key from now on. */
  follow(key: VerifierKey): void {
    this.#memory.atomically(() => {
      if (this.#memory.retired(key.name).some((retired) => retired.key === formatVerifierKey(key))) {
        throw new CustodyError('conflict', 'This witness follows that ledger already, and that key has been retired.');
      }
      this.#memory.trust(key, headOf(this.#memory.ledger(originHash(key.name)))?.size ?? 0);
    });
  }

  addCheckpoint(submission: Submission): WitnessReply {
    const { oldSize, checkpoint } = submission;
    return this.#memory.atomically(() => {
      const ledger = this.#memory.ledger(originHash(checkpoint.origin));
      if (!ledger) return UNKNOWN;
      const [key, head] = [parseVerifierKey(ledger.key), headOf(ledger)];
      if (!isSignedBy(checkpoint.note, key)) return this.#refuseSigner(ledger, submission);
      const isCurrent = oldSize === (head?.size ?? 0);
      if (oldSize > checkpoint.size) {
        if (isCurrent) this.#keep('rollback', ledger, submission, key);
        return refuse(400, 'The checkpoint is smaller than the old size.');
      }
      if (!isCurrent) return { status: 409, body: `${head?.size ?? 0}\n` };
      const fault = faultIn(submission, head);
      if (!fault) return this.#cosign(checkpoint, key);
      this.#keep(fault, ledger, submission, key);
      return refuse(422, 'The checkpoint is not shown to extend the one that was cosigned last.');
    });
  }

  /** Takes the ledger's word for its next key, if the witness stands exactly where the old key stopped. */
  rotateKey(note: Note): WitnessReply {
    const rotation = rotationIn(note);
    if (!rotation) return refuse(400, 'That is not a key rotation.');
    return this.#memory.atomically(() => {
      const ledger = this.#memory.ledger(originHash(rotation.origin));
      if (!ledger) return UNKNOWN;
      if (!isSignedBy(note, parseVerifierKey(ledger.key))) return UNSIGNED;
      const head = headOf(ledger);
      if (head?.size !== rotation.size) return { status: 409, body: `${head?.size ?? 0}\n` };
      if (!sameBytes(head.root, rotation.root)) return refuse(422, 'That rotation is of another history.');
      this.#memory.trust(rotation.key, rotation.size);
      return { status: 200, body: '' };
    });
  }

  #cosign({ origin, note }: Checkpoint, key: VerifierKey): WitnessReply {
    const { key: own, signingKey } = this.#memory;
    const cosignature = cosign(note.text, own, Math.floor(Date.now() / 1000), signingKey.sign);
    this.#memory.advance(origin, signedOnlyBy(note, key) + signatureLine(cosignature));
    return { status: 200, body: signatureLine(cosignature) };
  }

  #refuseSigner(ledger: FollowedLedger, submission: Submission): WitnessReply {
    const { note, size } = submission.checkpoint;
    for (const retired of this.#memory.retired(ledger.origin)) {
      const key = parseVerifierKey(retired.key);
      if (size > retired.size && isSignedBy(note, key)) this.#keep('retired-key', ledger, submission, key);
    }
    return UNSIGNED;
  }

  #keep(
    kind: Fork['kind'],
    { origin, head }: FollowedLedger,
    { checkpoint, proof }: Submission,
    key: VerifierKey,
  ): void {
    if (head === null) return;
    const fork = {
      ...{ origin, kind, time: new Date().toISOString(), cosigned: head },
      refused: signedOnlyBy(checkpoint.note, key),
      proof: proof.map((hash) => `${encode(hash, 'base64')}\n`).join(''),
    };
    if (this.#memory.keep(fork)) this.#onFork(fork);
  }
}

export function headOf(ledger: FollowedLedger | undefined): Checkpoint | undefined {
  return ledger?.head ? parseCheckpoint(ledger.head) : undefined;
}

/** Anyone can send a genuine checkpoint with a bad proof, so only a proof of another past makes a `fork`. */
function faultIn({ proof, checkpoint }: Submission, head: Checkpoint | undefined): 'fork' | 'unproven' | undefined {
  if (checkpoint.size === 0 && !sameBytes(checkpoint.root, rootOf([]))) return 'unproven';
  if (!head || head.size === 0) return proof.length === 0 ? undefined : 'unproven';
  if (head.size === checkpoint.size && !sameBytes(head.root, checkpoint.root)) return 'fork';
  const root = provenOldRoot(proof, head, checkpoint);
  if (!root) return 'unproven';
  return sameBytes(root, head.root) ? undefined : 'fork';
}

/** Other lines are anyone's to add, and are not kept. */
function signedOnlyBy(note: Note, key: VerifierKey): string {
  return formatNote({ text: note.text, signatures: signaturesBy(note, key).slice(0, 1) });
}
