import { contractInForce } from '../authority/in-force.js';
import type { Contract } from '../contract/contract.js';
import { moveCursor, readCursor } from '../ledger/cursor.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Action, foldAction, isWaiting, withChild } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { requireAction } from './actions.js';
import { mayRetry } from './admit.js';
import { lapseOf, recordLapse } from './lapses.js';

const READER = 'docket';
const PAGE = 1000;
/** The cursor only spares the next start some reading, so it is moved in long strides. */
const CURSOR_STRIDE = 10_000;

/**
 * The gated actions that have not ended, kept by following the ledger. It only suggests what to look at:
 * whatever is done about one is decided again under the lock, so any number of processes may keep a docket.
 */
export class Docket {
  readonly #ledger: Ledger;
  /** In ledger order. */
  readonly #open = new Map<Id, Action>();
  #position: number | undefined;
  #saved = 0;
  #reading: Promise<unknown> = Promise.resolve();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** The actions for these tools that the committer may now ask to run. */
  async readyToCommit(tools: readonly string[]): Promise<Entry<'action'>[]> {
    const contract = await this.#refresh();
    const isReady = (action: Action): boolean => {
      const { basis, body } = action.proposal;
      if (body.executor !== 'committer' || !tools.includes(body.tool)) return false;
      if (!isWaiting(action)) return mayRetry(action, contract, this.#ledger.now);
      const needed =
        basis === 'enforced' && body.verdict === 'held' ? (contract?.tools.get(body.tool)?.signatures ?? 0) : 0;
      return action.approvals.length >= needed;
    };
    return [...this.#open.values()].filter(isReady).map(({ proposal }) => proposal);
  }

  /** Records the escalations, expiries and unknown outcomes that have fallen due. */
  async sweep(): Promise<void> {
    const contract = await this.#refresh();
    const ledger = this.#ledger;
    const due = [...this.#open.values()].filter((action) => lapseOf(action, contract, ledger.now)).slice(0, PAGE);
    await Promise.all(
      due.map(({ proposal }) =>
        ledger.transact(async (transaction) => recordLapse(transaction, await requireAction(transaction, proposal.id))),
      ),
    );
    const settled = this.#open.values().next().value?.proposal.seq ?? this.#position ?? 0;
    if (settled - this.#saved < CURSOR_STRIDE) return;
    await ledger.transact((transaction) => moveCursor(transaction, READER, settled));
    this.#saved = settled;
  }

  #refresh(): Promise<Contract | undefined> {
    const read = this.#reading.then(() => this.#read());
    this.#reading = read.catch(() => {});
    return read;
  }

  async #read(): Promise<Contract | undefined> {
    if (this.#position === undefined) this.#position = this.#saved = await readCursor(this.#ledger, READER);
    const contract = (await contractInForce(this.#ledger))?.contract;
    for (let isFull = true; isFull; ) {
      const entries = await this.#ledger.between(this.#position, this.#position + PAGE);
      for (const entry of entries) this.#take(entry);
      for (const [id, action] of this.#open) if (hasEnded(action, contract, this.#ledger.now)) this.#open.delete(id);
      this.#position += entries.length;
      isFull = entries.length === PAGE;
    }
    return contract;
  }

  #take(entry: Entry): void {
    const action = entry.parent === undefined ? undefined : this.#open.get(entry.parent);
    if (action) this.#open.set(action.proposal.id, withChild(action, entry));
    const isStopped = entry.kind === 'action' && entry.basis === 'enforced' && entry.body.verdict === 'denied';
    if (entry.kind === 'action' && entry.body.verdict && !isStopped) this.#open.set(entry.id, foldAction(entry, []));
  }
}

function hasEnded(action: Action, contract: Contract | undefined, now: number): boolean {
  return action.ending !== undefined && !mayRetry(action, contract, now);
}
