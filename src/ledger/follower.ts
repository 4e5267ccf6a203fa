import { setImmediate as nextTurn } from 'node:timers/promises';
import { type Entry, isKind, SYSTEM } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Index } from './indexing.js';
import type { Ledger } from './ledger.js';
import type { Transaction } from './transaction.js';
import { latestEntry } from './view.js';

const PAGE_ENTRIES = 1000;
/** Each move of a cursor is a permanent entry, so one that only saves reading at the next start waits this long. */
const STRIDE_ENTRIES = 10_000;

const ofReader = (reader: string): string => `cursor:${reader}`;

export const cursorIndex: Index = { terms: (entry) => (entry.kind === 'cursor' ? [ofReader(entry.body.reader)] : []) };

const positionIn = (cursor: Entry | undefined): number => (isKind(cursor, 'cursor') ? cursor.body.position : 0);

/** Reads a ledger in order, whichever process wrote it. Its owner must run only one `pages` at a time. */
export class Follower {
  /** The first entry that has not been dealt with. Set it to keep the progress made within a page. */
  position: number;
  protected readonly ledger: Ledger;

  constructor(ledger: Ledger, position: number) {
    this.ledger = ledger;
    this.position = position;
  }

  /**
   * The entries from `position` to where the ledger ends now. A page counts as dealt with once the next is asked for,
   * so one that the caller leaves, by an error or a `break`, comes again. `shouldStop` is asked after each page.
   */
  async *pages(shouldStop = (): boolean => false, pageSize = PAGE_ENTRIES): AsyncGenerator<Entry[]> {
    const size = await this.ledger.size();
    while (this.position < size) {
      const end = Math.min(this.position + pageSize, size);
      yield await this.ledger.between(this.position, end);
      this.position = end;
      // SQLite answers without yielding, and a long history must not keep requests waiting.
      if (end < size) await nextTurn();
      if (shouldStop()) return;
    }
  }
}

/** A follower with a cursor. The cursor is an entry, so all processes share it, and it goes wherever the ledger goes. */
export class DurableFollower extends Follower {
  readonly #reader: string;
  #saved: number;

  private constructor(ledger: Ledger, reader: string, position: number) {
    super(ledger, position);
    this.#reader = reader;
    this.#saved = position;
  }

  /** Starts at the reader's cursor, or at entry 0 if it has none. */
  static async resume(ledger: Ledger, reader: string): Promise<DurableFollower> {
    return new DurableFollower(ledger, reader, await committedCursor(ledger, reader));
  }

  /** Moves the cursor, never backwards, in the same commit as what `work` appends. `ids` are as for `transact`. */
  async save(position: number, work?: (transaction: Transaction) => Promise<void>, ids?: readonly Id[]): Promise<void> {
    const body = { reader: this.#reader, position };
    await this.ledger.transact(async (transaction) => {
      await work?.(transaction);
      if (position <= positionIn(await transaction.fold(ofReader(body.reader), latestEntry))) return;
      transaction.append({ kind: 'cursor', basis: 'enforced', actor: SYSTEM, body });
    }, ids);
    this.#saved = position;
  }

  /** For entries that are harmless to read again: moves the cursor only if it has fallen far behind. */
  async saveIfFarBehind(position: number): Promise<void> {
    if (position - this.#saved >= STRIDE_ENTRIES) await this.save(position);
  }
}

/** Where any process last left the reader's cursor. */
export async function committedCursor(ledger: Ledger, reader: string): Promise<number> {
  return positionIn(await ledger.latestUnder(ofReader(reader)));
}
