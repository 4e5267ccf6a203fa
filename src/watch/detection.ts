import { recordable } from '../ledger/content.js';
import { DurableFollower } from '../ledger/follower.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Transaction } from '../ledger/transaction.js';
import type { Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { oneAtATime } from '../model/one-at-a-time.js';
import type { Examiner } from './examiner.js';
import { type NewFinding, recordFinding } from './findings.js';
import { Recent } from './recent.js';

interface Pass {
  /** On `performance.now()`. It stops at the first page that ends after this. */
  readonly until?: number;
  /** Whether it may move its cursor with nothing found. */
  readonly savesCursor: boolean;
}

/**
 * Takes an examiner along the ledger from a durable cursor. Findings and the cursor's move share one transaction, and a
 * finding's id is checked under the lock, so any number of processes may follow, and stop at any moment.
 */
export class Detection {
  readonly reader: string;
  readonly #ledger: Ledger;
  readonly #newExaminer: () => Examiner;
  /** Findings known to be recorded, so that one which is raised again at every step does not take the lock. */
  readonly #recorded = new Recent<Id, true>();
  #examiner: Examiner | undefined;
  #follower: DurableFollower | undefined;
  readonly #inTurn = oneAtATime();

  constructor(ledger: Ledger, reader: string, newExaminer: () => Examiner) {
    this.#ledger = ledger;
    this.reader = reader;
    this.#newExaminer = newExaminer;
  }

  get position(): number {
    return this.#follower?.position ?? 0;
  }

  get runsRemembered(): number {
    return this.#examiner?.runsRemembered ?? 0;
  }

  advance({ until = Number.POSITIVE_INFINITY, savesCursor }: Pass): Promise<void> {
    return this.#inTurn(async () => {
      this.#follower ??= await DurableFollower.resume(this.#ledger, this.reader);
      this.#examiner ??= this.#newExaminer();
      try {
        for await (const page of this.#follower.pages(() => performance.now() > until)) {
          const end = this.#follower.position + page.length;
          const found = await this.#examiner.examine(page);
          const fresh = found.filter(({ id }) => !this.#recorded.has(id));
          if (fresh.length > 0) await this.#record(this.#follower, fresh, end);
          else if (savesCursor) await this.#follower.saveIfFarBehind(end);
        }
      } catch (error) {
        // The detectors' memories may have taken in part of a page that will be read again.
        this.#examiner = undefined;
        throw error;
      }
    });
  }

  async #record(follower: DurableFollower, raised: readonly NewFinding[], position: number): Promise<void> {
    const firsts = new Map<Id, [NewFinding, Payloads]>();
    for (const found of raised) {
      const { message, detail } = found.suspicion;
      if (!firsts.has(found.id)) firsts.set(found.id, [found, await recordable({ message, detail })]);
    }
    const record = async (transaction: Transaction): Promise<void> => {
      for (const [found, content] of firsts.values()) await recordFinding(transaction, found, content);
    };
    const ids = [...firsts.values()].flatMap(([{ id, suspicion }]) => [id, ...suspicion.evidence]);
    await follower.save(position, record, ids);
    for (const id of firsts.keys()) this.#recorded.set(id, true);
  }
}
