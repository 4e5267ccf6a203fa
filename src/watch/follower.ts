import { setImmediate as nextTurn } from 'node:timers/promises';
import { recordable } from '../ledger/content.js';
import { moveCursor, readCursor } from '../ledger/cursor.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Id } from '../model/ids.js';
import type { Examiner } from './examiner.js';
import { type Found, recordFinding } from './findings.js';
import { Recent } from './recent.js';

const PAGE = 1000;
/** With nothing found, the cursor only spares the next start some reading, so it is moved in long strides. */
const CURSOR_STRIDE = 10_000;

export interface Pass {
  /** On `performance.now()`. It stops at the first page that ends after this. */
  readonly until?: number;
  /** Whether it may move its cursor with nothing found. */
  readonly savesPlace: boolean;
}

/**
 * Takes an examiner along the ledger from a durable cursor. Findings and the cursor's move share one transaction, and a
 * finding's id is checked under the lock, so any number of processes may follow, and stop at any moment.
 */
export class Follower {
  readonly reader: string;
  readonly #ledger: Ledger;
  readonly #newExaminer: () => Examiner;
  /** Spares the lock for a suspicion that is raised again at every step. */
  readonly #recorded = new Recent<Id, true>();
  #examiner: Examiner | undefined;
  #position: number | undefined;
  #saved = 0;
  #reading: Promise<unknown> = Promise.resolve();

  constructor(ledger: Ledger, reader: string, newExaminer: () => Examiner) {
    this.#ledger = ledger;
    this.reader = reader;
    this.#newExaminer = newExaminer;
  }

  get position(): number {
    return this.#position ?? 0;
  }

  get runsRemembered(): number {
    return this.#examiner?.runsRemembered ?? 0;
  }

  /** Gives whether it got as far as the ledger went when it began. */
  advance(pass: Pass): Promise<boolean> {
    const read = this.#reading.then(() => this.#read(pass));
    // Its memories may have taken in part of a page that must be read again.
    this.#reading = read.catch(() => {
      this.#examiner = undefined;
    });
    return read;
  }

  async #read({ until = Number.POSITIVE_INFINITY, savesPlace }: Pass): Promise<boolean> {
    if (this.#position === undefined) this.#position = this.#saved = await readCursor(this.#ledger, this.reader);
    this.#examiner ??= this.#newExaminer();
    const size = await this.#ledger.size();
    while (this.#position < size) {
      const end = Math.min(this.#position + PAGE, size);
      const found = await this.#examiner.examine(await this.#ledger.between(this.#position, end));
      const fresh = new Map<Id, Found>();
      for (const each of found) if (!this.#recorded.has(each.id) && !fresh.has(each.id)) fresh.set(each.id, each);
      if (fresh.size > 0 || (savesPlace && end - this.#saved >= CURSOR_STRIDE))
        await this.#save([...fresh.values()], end);
      this.#position = end;
      if (performance.now() > until) break;
      if (end < size) await nextTurn();
    }
    return this.#position >= size;
  }

  async #save(found: readonly Found[], position: number): Promise<void> {
    const payloads = await Promise.all(
      found.map(({ suspicion: { message, detail } }) => recordable({ message, detail })),
    );
    await this.#ledger.transact(
      async (transaction) => {
        for (const [at, each] of found.entries()) await recordFinding(transaction, each, payloads[at] ?? {});
        await moveCursor(transaction, this.reader, position);
      },
      found.flatMap(({ id, suspicion }) => [id, ...suspicion.evidence]),
    );
    for (const { id } of found) this.#recorded.set(id, true);
    this.#saved = position;
  }
}
