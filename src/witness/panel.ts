import { setTimeout as sleep } from 'node:timers/promises';
import type { Cosigner, Ledger } from '../ledger/ledger.js';
import { messageOf } from '../model/errors.js';
import { limits } from '../model/limits.js';
import { type Checkpoint, parseCheckpoint } from '../proof/checkpoint.js';
import type { WitnessAddress } from './address.js';
import { WitnessClient, type WitnessRefusal } from './client.js';

export interface WitnessStatus {
  readonly name: string;
  /** Of its latest cosignature, if it has given one. */
  readonly size?: number;
  readonly time?: string;
  /** Why this process's last submission came to nothing. */
  readonly failure?: SubmissionFailure;
}

interface SubmissionFailure {
  /** The witness answered and refused, as against not answering. */
  readonly refused: boolean;
  readonly message: string;
}

interface Listeners {
  onRefusal(refusal: WitnessRefusal): Promise<void>;
  onWarning(message: string): void;
}

interface SubmissionQueue {
  last: Promise<void>;
  waiting?: Checkpoint;
}

/** Undefined unless this process was given witnesses. */
export function panelOf(ledger: Ledger): WitnessPanel | undefined {
  return ledger.cosigner instanceof WitnessPanel ? ledger.cosigner : undefined;
}

/** Of this process's witnesses or, if it has none, of those to which others have submitted. */
export async function witnessStatuses(ledger: Ledger): Promise<WitnessStatus[]> {
  const [panel, rows] = [panelOf(ledger), await ledger.cosignatures()];
  return (panel?.names ?? rows.map(({ witness }) => witness)).map((name) => {
    const row = rows.find(({ witness }) => witness === name);
    const time = row && new Date(row.time * 1000).toISOString();
    return { name, size: row?.size, time, failure: panel?.failures.get(name) };
  });
}

/** The witnesses to which this process submits one ledger's checkpoints. No write ever waits for them. */
export class WitnessPanel implements Cosigner {
  readonly #ledger: Ledger;
  readonly #clients: readonly WitnessClient[];
  readonly #listeners: Listeners;
  readonly #failures = new Map<string, SubmissionFailure>();
  readonly #requests = new Set<AbortController>();
  #isClosed = false;
  readonly #queues = new Map<WitnessClient, SubmissionQueue>();

  constructor(ledger: Ledger, addresses: readonly WitnessAddress[], listeners: Listeners) {
    this.#ledger = ledger;
    this.#clients = addresses.map((address) => new WitnessClient(ledger, address));
    this.#listeners = listeners;
    ledger.cosigner = this;
  }

  async submit(waitMs: number = limits.witnessMs): Promise<string> {
    const note = await this.#ledger.checkpoint();
    const answers = Promise.all(this.#clients.map((client) => this.#queue(client, parseCheckpoint(note))));
    const answered = new AbortController();
    const timeout = sleep(waitMs, undefined, { signal: answered.signal }).catch(() => {});
    await Promise.race([answers, timeout]).finally(() => answered.abort());
    return note;
  }

  get names(): string[] {
    return this.#clients.map(({ name }) => name);
  }

  /** By name, for each witness whose last answer was no cosignature. */
  get failures(): ReadonlyMap<string, SubmissionFailure> {
    return this.#failures;
  }

  /** Leaves nothing running. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const request of this.#requests) request.abort();
    await Promise.all([...this.#queues.values()].map(({ last }) => last));
  }

  /** Each witness has one request at a time, and all who ask meanwhile share its next. So a slow one delays no other. */
  #queue(client: WitnessClient, checkpoint: Checkpoint): Promise<void> {
    const queue = this.#queues.get(client) ?? { last: Promise.resolve() };
    this.#queues.set(client, queue);
    if (!queue.waiting) {
      queue.last = queue.last.then(() => {
        const { waiting = checkpoint } = queue;
        queue.waiting = undefined;
        return this.#ask(client, waiting);
      });
    }
    if (checkpoint.size > (queue.waiting?.size ?? 0)) queue.waiting = checkpoint;
    return queue.last;
  }

  async #ask(client: WitnessClient, checkpoint: Checkpoint): Promise<void> {
    if (this.#isClosed) return;
    const request = new AbortController();
    const timer = setTimeout(() => request.abort(), limits.witnessMs);
    this.#requests.add(request);
    try {
      const refusal = await client.submit(checkpoint, request.signal);
      if (refusal) await this.#listeners.onRefusal(refusal);
      this.#note(client.name, refusal && { refused: true, message: refusal.message });
    } catch (error) {
      this.#note(client.name, { refused: false, message: messageOf(error) });
    } finally {
      clearTimeout(timer);
      this.#requests.delete(request);
    }
  }

  /** A failure is reported once, however long it lasts. */
  #note(name: string, failure: SubmissionFailure | undefined): void {
    if (!failure) return void this.#failures.delete(name);
    if (failure.message !== this.#failures.get(name)?.message) {
      this.#listeners.onWarning(
        `The witness ${name} ${failure.refused ? 'refused to' : 'did not'} cosign. ${failure.message}`,
      );
    }
    this.#failures.set(name, failure);
  }
}
