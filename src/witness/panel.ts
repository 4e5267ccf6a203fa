import { setTimeout as sleep } from 'node:timers/promises';
import type { Cosigner, Ledger } from '../ledger/ledger.js';
import { messageOf } from '../model/errors.js';
import { limits } from '../model/limits.js';
import { type Checkpoint, parseCheckpoint } from '../proof/checkpoint.js';
import type { Address } from './address.js';
import { type Refusal, WitnessClient } from './client.js';

export interface WitnessStatus {
  readonly name: string;
  /** Of its latest cosignature, if it has given one. */
  readonly size?: number;
  readonly time?: string;
  /** Why this process's last submission came to nothing. */
  readonly failure?: Failure;
}

interface Failure {
  /** It gave a verdict, and the verdict was no. */
  readonly refused: boolean;
  readonly message: string;
}

interface Listeners {
  onRefusal(refusal: Refusal): Promise<void>;
  onWarning(message: string): void;
}

interface Line {
  last: Promise<void>;
  waiting?: Checkpoint;
}

/** Undefined unless this process was given witnesses. */
export function panelOf(ledger: Ledger): Panel | undefined {
  return ledger.cosigner instanceof Panel ? ledger.cosigner : undefined;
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
export class Panel implements Cosigner {
  readonly #ledger: Ledger;
  readonly #clients: readonly WitnessClient[];
  readonly #listeners: Listeners;
  readonly #failures = new Map<string, Failure>();
  readonly #requests = new Set<AbortController>();
  #isClosed = false;
  readonly #lines = new Map<WitnessClient, Line>();

  constructor(ledger: Ledger, addresses: readonly Address[], listeners: Listeners) {
    this.#ledger = ledger;
    this.#clients = addresses.map((address) => new WitnessClient(ledger, address));
    this.#listeners = listeners;
    ledger.cosigner = this;
  }

  async submit(patienceMs: number = limits.witnessMs): Promise<string> {
    const note = await this.#ledger.checkpoint();
    const answers = Promise.all(this.#clients.map((client) => this.#queue(client, parseCheckpoint(note))));
    const answered = new AbortController();
    const patience = sleep(patienceMs, undefined, { signal: answered.signal }).catch(() => {});
    await Promise.race([answers, patience]).finally(() => answered.abort());
    return note;
  }

  get names(): string[] {
    return this.#clients.map(({ name }) => name);
  }

  /** By name, for each witness whose last answer was no cosignature. */
  get failures(): ReadonlyMap<string, Failure> {
    return this.#failures;
  }

  /** Leaves nothing running. */
  async close(): Promise<void> {
    this.#isClosed = true;
    for (const request of this.#requests) request.abort();
    await Promise.all([...this.#lines.values()].map(({ last }) => last));
  }

  /** Each witness has one request at a time, and all who ask meanwhile share its next. So a slow one delays no other. */
  #queue(client: WitnessClient, checkpoint: Checkpoint): Promise<void> {
    const line = this.#lines.get(client) ?? { last: Promise.resolve() };
    this.#lines.set(client, line);
    if (!line.waiting) {
      line.last = line.last.then(() => {
        const { waiting = checkpoint } = line;
        line.waiting = undefined;
        return this.#ask(client, waiting);
      });
    }
    if (checkpoint.size > (line.waiting?.size ?? 0)) line.waiting = checkpoint;
    return line.last;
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
  #note(name: string, failure: Failure | undefined): void {
    if (!failure) return void this.#failures.delete(name);
    if (failure.message !== this.#failures.get(name)?.message) {
      this.#listeners.onWarning(
        `The witness ${name} ${failure.refused ? 'refused to' : 'did not'} cosign. ${failure.message}`,
      );
    }
    this.#failures.set(name, failure);
  }
}
