import { contractInForce } from '../authority/in-force.js';
import type { Contract } from '../contract/contract.js';
import { committedCursor, DurableFollower } from '../ledger/follower.js';
import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Action, foldAction, isWaiting, withChild } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { oneAtATime } from '../model/one-at-a-time.js';
import { needsApproval, requireAction } from './actions.js';
import { mayRetry } from './admit.js';
import { needsOfHeld } from './approvals.js';
import { IN_DOUBT } from './index-gate.js';
import { lapseOf, recordLapse } from './lapses.js';

/** The name under which ledgers store this reader's cursor. */
const READER = 'docket';
const LAPSES_PER_SWEEP = 1000;

/**
 * The gated actions that have not ended, kept by following the ledger. It only suggests what to look at:
 * whatever is done about one is decided again under the lock, so any number of processes may keep such a list.
 */
export class WaitingActions {
  readonly #ledger: Ledger;
  /** In ledger order. */
  readonly #open = new Map<Id, Action>();
  /** Actions that were found approved and so did not escalate, each with `#signersChanged` as it was then. */
  readonly #approved = new Map<Id, number>();
  /** The position of the latest entry that could have voided an approval. */
  #signersChanged = 0;
  /** Unknown actions that will not be tried again, and whose credentials the next sweep drops. */
  readonly #spent = new Set<Entry<'action'>>();
  readonly #inTurn = oneAtATime();
  #follower: DurableFollower | undefined;
  #hasCaughtUp = false;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** The actions for these tools that the committer may now ask to run. */
  async readyToCommit(tools: readonly string[]): Promise<Entry<'action'>[]> {
    const contract = await this.#inTurn(() => this.#catchUp());
    const isReady = (action: Action): boolean => {
      const { body } = action.proposal;
      if (body.executor !== 'committer' || !tools.includes(body.tool)) return false;
      if (!isWaiting(action)) return mayRetry(action, contract, this.#ledger.now);
      if (!contract || !needsApproval(action.proposal)) return true;
      return needsOfHeld(contract, action.proposal).every(({ count }) => action.approvals.length >= count);
    };
    return [...this.#open.values()].filter(isReady).map(({ proposal }) => proposal);
  }

  /**
   * Ids among which is every action that was admitted since then, and is still running or has an unknown outcome.
   * A process that does not keep this list, such as a command, reads on from where the last one that did left off.
   */
  async unfinishedSince(since: number): Promise<Id[]> {
    const ids = new Set(this.#hasCaughtUp ? await this.#running() : await runningSince(this.#ledger, since));
    // Read last, since an action leaves the others when its outcome turns out unknown.
    for await (const page of this.#ledger.scan(IN_DOUBT, { since }))
      for (const { parent } of page) ids.add(parent as Id);
    return [...ids];
  }

  async #running(): Promise<Id[]> {
    await this.#inTurn(() => this.#catchUp());
    return [...this.#open.values()].filter(({ admission }) => admission).map(({ proposal }) => proposal.id);
  }

  /** Records the escalations, expiries and unknown outcomes that have fallen due. */
  async sweep(): Promise<void> {
    const contract = await this.#inTurn(() => this.#catchUp());
    const ledger = this.#ledger;
    const isDue = (action: Action): boolean => {
      const lapse = lapseOf(action, contract, ledger.now);
      return lapse === 'escalation'
        ? this.#approved.get(action.proposal.id) !== this.#signersChanged
        : lapse !== undefined;
    };
    const due = [...this.#open.values()].filter(isDue).slice(0, LAPSES_PER_SWEEP);
    await Promise.all(due.map(({ proposal }) => this.#recordLapse(proposal.id)));
    const spent = [...this.#spent];
    if (spent.length > 0)
      await ledger.transact((transaction) => {
        for (const proposal of spent) transaction.dropWithheld(proposal);
      });
    for (const proposal of spent) this.#spent.delete(proposal);
    // The next process must start no later than the oldest action that is still open.
    const [oldest] = this.#open.values();
    await this.#follower?.saveIfFarBehind(oldest?.proposal.seq ?? this.#follower.position);
  }

  async #recordLapse(id: Id): Promise<void> {
    const signersChanged = this.#signersChanged;
    const action = await this.#ledger.transact(async (transaction) =>
      recordLapse(transaction, await requireAction(transaction, id)),
    );
    if (isWaiting(action) && !action.escalation) this.#approved.set(id, signersChanged);
  }

  async #catchUp(): Promise<Contract | undefined> {
    this.#follower ??= await DurableFollower.resume(this.#ledger, READER);
    for await (const page of this.#follower.pages()) for (const entry of page) this.#take(entry);
    this.#hasCaughtUp = true;
    // Read last, so that it is no older than the actions that it is to judge.
    const contract = (await contractInForce(this.#ledger))?.contract;
    for (const [id, action] of this.#open) {
      if (!action.ending || mayRetry(action, contract, this.#ledger.now)) continue;
      if (action.proposal.payloads?.withheld) this.#spent.add(action.proposal);
      this.#close(id);
    }
    return contract;
  }

  #take(entry: Entry): void {
    if (['enrolment', 'person-link', 'revocation'].includes(entry.kind)) this.#signersChanged = entry.seq;
    if (entry.kind === 'action') {
      const isStopped = entry.basis === 'enforced' && entry.body.verdict === 'denied';
      if (entry.body.verdict && !isStopped) this.#open.set(entry.id, foldAction(entry, []));
    }
    const before = entry.parent === undefined ? undefined : this.#open.get(entry.parent);
    if (!before) return;
    const action = withChild(before, entry);
    if (action.ending && action.ending.body.status !== 'unknown') this.#close(action.proposal.id);
    else this.#open.set(action.proposal.id, action);
  }

  #close(id: Id): void {
    this.#open.delete(id);
    this.#approved.delete(id);
  }
}

/** The actions that were admitted since then, and have no outcome. None that lies before the cursor is still open. */
async function runningSince(ledger: Ledger, earliest: number): Promise<Set<Id>> {
  const [atCursor] = await ledger.at([(await committedCursor(ledger, READER)) - 1]);
  const since = Math.max(earliest, atCursor?.time ?? earliest);
  const running = new Set<Id>();
  for await (const page of ledger.scan(ofKind('admission'), { since })) {
    for (const { parent } of page) running.add(parent as Id);
  }
  for await (const page of ledger.scan(ofKind('outcome'), { since })) {
    for (const { basis, parent } of page) if (basis !== 'imported') running.delete(parent as Id);
  }
  return running;
}
