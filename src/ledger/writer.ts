import { setImmediate as nextTurn } from 'node:timers/promises';
import { SYSTEM } from '../model/entry.js';
import { CustodyError, DamageError } from '../model/errors.js';
import { FairQueue, type Share } from '../model/fair-queue.js';
import type { Id } from '../model/ids.js';
import { limits } from '../model/limits.js';
import { checkpointText, type SignedCheckpoint } from '../proof/checkpoint.js';
import { formatVerifierKey, type VerifierKey } from '../proof/note.js';
import { encode, utf8 } from '../proof/primitives.js';
import { rotationText } from '../proof/rotation.js';
import type { LockedTables } from '../store/locked-tables.js';
import type { TenantStore } from '../store/store.js';
import type { EntryRow } from '../store/tables.js';
import { clockFinding, lastClockJump, readClock } from './clock.js';
import type { DamageStop } from './damage-stop.js';
import { tampered } from './decode.js';
import { Head } from './head.js';
import type { Indexer } from './indexing.js';
import { storedKeyChain } from './key-chain.js';
import type { LedgerKeys } from './keys.js';
import { Batch, type Transaction } from './transaction.js';

export type Work<T> = (transaction: Transaction) => T | Promise<T>;
export type ExclusiveWork<T> = (transaction: Transaction, tables: LockedTables) => Promise<T>;

/** The writer reads the machine's clock, and says how far ahead of it the ledger's time runs. */
interface WriterClock {
  machineClock(): number;
  aheadMs: number;
}

/** Where a write stands in the queue. */
export interface Turn {
  /** Shares take turns, and the writes of one keep their order. Without one, it is the process's own. */
  readonly share?: Share;
  /** It goes before all that are not, in a commit without them, and is never refused for want of room. */
  readonly isUrgent?: boolean;
}

interface QueuedWrite {
  readonly share: Share;
  readonly queue: FairQueue<QueuedWrite>;
  readonly answered: Promise<unknown>;
  readonly work: Work<unknown>;
  readonly ids: readonly Id[];
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: unknown) => void;
}

/** Bounds how long one commit holds the lock. */
const BATCH_REQUESTS = 512;
/** So does this, since on SQLite every tenant waits for that lock. A commit ends with the request that passes it. */
const BATCH_BYTES = 2 * 1024 * 1024;
/** Further behind than this, it is quicker to start again from the latest checkpoint. */
const CATCH_UP_ENTRIES = 10_000;

/** Group commit: the requests that arrive while one transaction is syncing share the next. */
export class Writer {
  readonly #store: TenantStore;
  readonly #keys: LedgerKeys;
  readonly #indexer: Indexer;
  readonly #clock: WriterClock;
  readonly #stop: DamageStop;
  readonly #queue = new FairQueue<QueuedWrite>();
  readonly #urgent = new FairQueue<QueuedWrite>();
  #committing: readonly QueuedWrite[] = [];
  #draining: Promise<void> | undefined;
  #head: Head | undefined;
  /** The latest entry that is known to be committed. Unlike the head, it is never forgotten. */
  #committed: EntryRow | undefined;
  #appendedSize = 0;
  #signedSize = 0;

  constructor(store: TenantStore, keys: LedgerKeys, indexer: Indexer, clock: WriterClock, stop: DamageStop) {
    this.#stop = stop;
    this.#store = store;
    this.#keys = keys;
    this.#indexer = indexer;
    this.#clock = clock;
  }

  /** Whether this writer has appended since it last signed. */
  get isCheckpointDue(): boolean {
    return this.#appendedSize > this.#signedSize;
  }

  submit<T>(work: Work<T>, ids: readonly Id[], { share = [], isUrgent }: Turn = {}): Promise<T> {
    if (!isUrgent && this.#queue.length >= limits.queuedWrites) {
      const message = `${limits.queuedWrites} writes are already waiting for the ledger. Try again shortly.`;
      return Promise.reject(new CustodyError('overloaded', message));
    }
    let resolve!: QueuedWrite['resolve'];
    let reject!: QueuedWrite['reject'];
    const answered = new Promise((...settlers) => ([resolve, reject] = settlers));
    const queue = isUrgent ? this.#urgent : this.#queue;
    // Orders keep one order among themselves, whoever gave them.
    queue.push({ share: isUrgent ? [] : share, queue, answered, work, ids, resolve, reject });
    this.#draining ??= this.#drain();
    return answered as Promise<T>;
  }

  /** Runs `work` in a commit of its own, so that no other request sees the tables half changed. */
  alone<T>(work: ExclusiveWork<T>): Promise<T> {
    return this.#locked(async (tables, head) => {
      const { size } = head.frontier;
      const batch = await this.#newBatch(tables, head);
      const result = await work(batch, tables);
      await batch.flush();
      if (head.frontier.size > size) this.#appendedSize = head.frontier.size;
      return result;
    }, 'erase');
  }

  /** Waits for the writes that are queued now. Under steady load the queue itself never empties. */
  async flushed(): Promise<void> {
    await Promise.allSettled([...this.#committing, ...this.#urgent, ...this.#queue].map(({ answered }) => answered));
  }

  /** Signs the committed tree, unless its checkpoint exists. The lock makes that a compare-and-swap. */
  async checkpoint(): Promise<string> {
    const { size, note } = await this.#locked((tables, head) => this.#sign(tables, head));
    this.#signedSize = Math.max(this.#signedSize, size);
    return note;
  }

  /**
   * Passes the signing to a new key, and destroys the old one. One commit holds the old key's last checkpoint, the
   * entry, and the new key's first. Both keys are on disk until the ledger has said which is in force.
   */
  async rotateKey(): Promise<VerifierKey> {
    const keys = this.#keys;
    const key = await this.#locked(async (tables, head) => {
      const { size } = await this.#sign(tables, head);
      const [root, old] = [head.frontier.root(), await this.#keyInForce(tables)];
      const key = keys.prepareNext(old);
      const signature = keys.require(old).sign(utf8(rotationText({ origin: keys.genesis.origin, size, root, key })));
      const body = {
        key: formatVerifierKey(key),
        root: encode(root, 'base64url'),
        signature: encode(signature, 'base64url'),
      };
      // The rotation must be the very next entry, so any jump of the clock is recorded by a later commit.
      const { now } = readClock(this.#clock.machineClock(), head.time, head.clockJump);
      const batch = new Batch(tables, head, this.#indexer, keys.digest, now);
      batch.append({ kind: 'key-rotation', basis: 'enforced', actor: SYSTEM, body });
      await batch.flush();
      await this.#sign(tables, head);
      return key;
    });
    await this.#locked(async (tables) => keys.keepOnly(await this.#keyInForce(tables)));
    return key;
  }

  async #keyInForce(tables: LockedTables): Promise<VerifierKey> {
    return (await storedKeyChain(tables, this.#keys.genesis)).current;
  }

  async #sign(tables: LockedTables, { frontier }: Head): Promise<SignedCheckpoint> {
    const latest = await tables.latestCheckpoint();
    const { size } = frontier;
    const text = checkpointText({ origin: this.#keys.genesis.origin, size, root: frontier.root() });
    const note = this.#keys.sign(text, await this.#keyInForce(tables));
    if (size > (latest?.size ?? 0)) await tables.insert({ checkpoints: [{ size, note }] });
    else if (latest?.note !== note) throw tampered('The ledger does not match its latest checkpoint');
    return { size, note };
  }

  async #drain(): Promise<void> {
    do {
      await nextTurn(); // Lets requests that have already arrived join this commit, without waiting for more.
      const queue = this.#urgent.length > 0 ? this.#urgent : this.#queue;
      const requests: QueuedWrite[] = [];
      while (queue.length > 0 && requests.length < BATCH_REQUESTS) requests.push(queue.shift() as QueuedWrite);
      this.#committing = requests;
      await this.#commit(requests);
    } while (this.#queue.length + this.#urgent.length > 0);
    this.#committing = [];
    this.#draining = undefined;
  }

  /** No request hears its answer, not even a refusal, until all that the answer rests on is durable. */
  async #commit(requests: QueuedWrite[]): Promise<void> {
    try {
      const answers = await this.#locked((tables, head) => this.#decide(requests, tables, head));
      for (const answer of answers) answer();
    } catch (error) {
      await this.#stop.imposeFor(error);
      for (const { reject } of requests) reject(error);
    }
  }

  /** Once the batch is full, the remaining requests move from `requests` back to the front of the queue. */
  async #decide(requests: QueuedWrite[], tables: LockedTables, head: Head): Promise<(() => void)[]> {
    const { size } = head.frontier;
    const batch = await this.#newBatch(tables, head);
    await batch.prefetch(requests.flatMap(({ ids }) => ids));
    const answers: (() => void)[] = [];
    for (const { work, resolve, reject } of requests) {
      try {
        const result = await batch.attempt(work);
        answers.push(() => resolve(result));
      } catch (error) {
        // A database that meets a damaged page gives up the transaction, and its commit would not say why.
        if (error instanceof DamageError && error.cause) throw error;
        // The rest of the batch is held to the stop too, and it is imposed before anyone hears of the damage.
        if (error instanceof DamageError) head.stop ??= `${error.damage}.`;
        answers.push(() => void this.#stop.imposeFor(error).then(() => reject(error)));
      }
      if (batch.bytes < BATCH_BYTES) continue;
      for (const later of requests.splice(answers.length).reverse()) later.queue.unshift(later);
    }
    await batch.flush();
    if (head.frontier.size > size) this.#appendedSize = head.frontier.size;
    return answers;
  }

  /** A batch that starts by recording any jump of the clock. A jump back is also a finding. */
  async #newBatch(tables: LockedTables, head: Head): Promise<Batch> {
    const clock = this.#clock.machineClock();
    if (readClock(clock, head.time, head.clockJump).jump) head.clockJump = await lastClockJump(tables);
    const { now, aheadMs, jump } = readClock(clock, head.time, head.clockJump);
    this.#clock.aheadMs = aheadMs;
    const batch = new Batch(tables, head, this.#indexer, this.#keys.digest, now);
    if (!jump) return batch;
    head.clockJump = jump;
    const entry = batch.append({ kind: 'clock-jump', basis: 'observed', actor: SYSTEM, body: jump });
    if (jump.to > jump.from) return batch;
    const finding = clockFinding(batch.digest, entry);
    await batch.get(finding.id as Id);
    batch.append(finding);
    return batch;
  }

  /** The cached head is kept only if the commit succeeds, since a failed one leaves it ahead of the store. */
  async #locked<T>(
    work: (tables: LockedTables, head: Head) => Promise<T>,
    as: 'write' | 'erase' = 'write',
  ): Promise<T> {
    const { head, result } = await this.#store[as](async (tables) => {
      const head = await this.#takeHead(tables);
      return { head, result: await work(tables, head) };
    });
    this.#head = head;
    if (head.last && head.last.seq > (this.#committed?.seq ?? -1)) this.#committed = head.last;
    return result;
  }

  async #takeHead(tables: LockedTables): Promise<Head> {
    let head = this.#head;
    this.#head = undefined;
    const last = await lastEntryFrom(tables, this.#committed);
    const stop = this.#stop.given(last.stop ?? undefined);
    // What was cached from a damaged store does not outlast its mending.
    const wasMended = head?.stop !== undefined && stop === undefined;
    if (!head || wasMended || last.seq - head.frontier.size > CATCH_UP_ENTRIES) {
      head = await Head.atCheckpoint(tables, this.#keys.genesis);
    }
    if (head.frontier.size > last.seq + 1) throw tampered('The ledger is shorter than its latest checkpoint');
    await head.catchUp(tables, last, this.#indexer);
    head.stop = stop;
    return head;
  }
}

/** The ledger's last entry, if the ledger still holds `known`. A store put back to an earlier state would fork it. */
async function lastEntryFrom(
  tables: LockedTables,
  known: EntryRow | undefined,
): Promise<EntryRow & { stop: string | null }> {
  const last = await tables.lastEntryAndStop();
  if (!last) throw tampered('The ledger has lost all its entries');
  if (!known) return last;
  if (last.seq < known.seq) {
    throw tampered(`The ledger has lost entries: it had ${known.seq + 1}, and has ${last.seq + 1}`);
  }
  const [stored] = last.seq === known.seq ? [last] : await tables.entriesAt([known.seq]);
  if (stored?.bytes !== known.bytes) throw tampered(`Entry ${known.seq} is no longer what was committed`);
  return last;
}
