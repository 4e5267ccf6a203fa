import type { Ledger } from '../ledger/ledger.js';
import { CustodyError } from '../model/errors.js';
import { type Checkpoint, parseCheckpoint } from '../proof/checkpoint.js';
import { cosignatureBy } from '../proof/cosignature.js';
import { formatNote, type Note, parseNote } from '../proof/note.js';
import { encode } from '../proof/primitives.js';
import type { SignedRotation } from '../proof/rotation.js';
import { formatSubmission } from '../proof/submission.js';
import { post, type WitnessAddress, type WitnessResponse } from './address.js';

/** A witness knows the ledger, and will not vouch for it as it now stands. */
export interface WitnessRefusal {
  readonly witness: string;
  readonly reason: 'fork' | 'rollback' | 'key';
  /** The same for as long as the disagreement is. */
  readonly about: string;
  readonly message: string;
}

/** Other servers may move the witness on between one request and the next. */
const ATTEMPTS = 8;
/**
 * Version 1.0.0 of tlog-witness answers another root of the size that it holds with 409, and later drafts with 422.
 * A witness may also answer 409 to the loser of two requests that write at once, so it must say so this often in a row.
 */
const CONFLICTS_FOR_A_FORK = 3;

/** One ledger's dealings with one witness. */
export class WitnessClient {
  readonly name: string;
  readonly #ledger: Ledger;
  readonly #address: WitnessAddress;
  /** What the witness cosigned last, as far as is known. It corrects a wrong guess. */
  #size = 0;

  constructor(ledger: Ledger, address: WitnessAddress) {
    this.name = address.key.name;
    this.#ledger = ledger;
    this.#address = address;
  }

  /** Has the checkpoint, or a later one, cosigned, and stores that. It throws if the witness gives no verdict. */
  async submit(checkpoint: Checkpoint, signal: AbortSignal): Promise<WitnessRefusal | undefined> {
    const latest = async (): Promise<Checkpoint> => parseCheckpoint(await this.#ledger.checkpoint());
    let answer = await this.#offer(checkpoint, signal, latest);
    if (answer.status === 403) {
      await this.#tellOfRotations(signal);
      answer = await this.#offer(await latest(), signal, latest);
    }
    if (answer.status !== 200) return this.#refusalIn(answer.status, answer.checkpoint);
    await this.#keep(answer.checkpoint, answer.text);
    return undefined;
  }

  /**
   * A witness that is ahead may have heard from another server, so `latest` is asked. If that is behind too, it is
   * sent all the same, for the witness to keep as evidence.
   */
  async #offer(
    first: Checkpoint,
    signal: AbortSignal,
    latest = async (): Promise<Checkpoint> => first,
  ): Promise<WitnessResponse & { checkpoint: Checkpoint }> {
    let checkpoint = first;
    let conflicts = 0;
    for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
      const oldSize = this.#size;
      if (oldSize > checkpoint.size) checkpoint = await latest();
      const prover = this.#ledger.tree(checkpoint.size);
      const proof = oldSize > 0 && oldSize < checkpoint.size ? await prover.consistency(oldSize) : [];
      const answer = await post(
        this.#address,
        'add-checkpoint',
        formatSubmission({ oldSize, proof, checkpoint }),
        signal,
      );
      if (answer.status === 200) this.#size = checkpoint.size;
      if (answer.status !== 409) return { ...answer, checkpoint };
      const tellsSize = /^\d{1,15}\n?$/.test(answer.text);
      if (tellsSize) this.#size = Number(answer.text);
      const isSameSize = oldSize === checkpoint.size && this.#size === oldSize;
      conflicts = isSameSize ? conflicts + 1 : 0;
      if (isSameSize ? conflicts === CONFLICTS_FOR_A_FORK : !tellsSize) return { ...answer, checkpoint };
    }
    throw new CustodyError('unavailable', 'Its size changed at every attempt.');
  }

  /** Shows the witness each key after the one that it knows. A witness that is not Custody's declines. */
  async #tellOfRotations(signal: AbortSignal): Promise<void> {
    const { rotations } = await this.#ledger.keyChain();
    // Latest first: a witness would keep a newer checkpoint by a key that it has retired as evidence of a fork.
    const untold: SignedRotation[] = [];
    for (const rotation of rotations.toReversed()) {
      untold.unshift(rotation);
      if ((await this.#bringTo(rotation, signal)) !== 403) break;
    }
    for (const rotation of untold) {
      if ((await this.#bringTo(rotation, signal)) !== 200) continue;
      await post(this.#address, 'rotate-key', formatNote(rotation.note), signal);
    }
  }

  /** Offers the last checkpoint of the key that the rotation retired, and gives the witness's status. */
  async #bringTo({ size }: SignedRotation, signal: AbortSignal): Promise<number | undefined> {
    const last = await this.#ledger.latestCheckpoint(size);
    // A restored ledger may lack it. The witness then refuses the new key, which is reported as any refusal is.
    return last?.size === size ? (await this.#offer(parseCheckpoint(last.note), signal)).status : undefined;
  }

  async #keep({ note, size }: Checkpoint, lines: string): Promise<void> {
    const cosignature = cosignatureBy(noteWith(note.text, lines), this.#address.key);
    if (!cosignature || cosignature === 'forged') {
      throw new CustodyError('unavailable', 'Its answer holds no cosignature by its key. Check its key and URL.');
    }
    const cosigned = formatNote({ text: note.text, signatures: [...note.signatures, cosignature] });
    await this.#ledger.keepCosignature({ witness: this.name, size, time: cosignature.seconds, note: cosigned });
  }

  #refusalIn(status: number, { size, note }: Checkpoint): WitnessRefusal {
    const [witness, about] = [this.name, String(this.#size)];
    if (status === 422 || (status === 409 && this.#size === size)) {
      const message = `The first ${about} entries are not those that it cosigned. History was rewritten, or a backup was written to.`;
      return { witness, reason: 'fork', about, message };
    }
    if (status === 400 && this.#size > size) {
      const message = `It cosigned ${about} entries, and the ledger has fewer. Entries were lost, or a backup was restored.`;
      return { witness, reason: 'rollback', about, message };
    }
    if (status === 403) {
      const key = encode(note.signatures[0]?.keyId ?? new Uint8Array(), 'hex');
      const message =
        `It does not accept the ledger's key ${key}. After a rotation, give its operator \`custody key --current\`. ` +
        'Otherwise this ledger is a backup from before one.';
      return { witness, reason: 'key', about: key, message };
    }
    const advice = status === 404 ? ' Check its URL, and that its operator has added the output of `custody key`.' : '';
    throw new CustodyError('unavailable', `It answered ${status}.${advice}`);
  }
}

function noteWith(text: string, lines: string): Note {
  try {
    // Under the text that was sent, whatever blank lines the answer holds.
    return { text, signatures: parseNote(`${text}\n${lines}`).signatures };
  } catch {
    return { text, signatures: [] };
  }
}
