// The denied actions and the unknown outcomes of the whole ledger. It is read once, and after that only what is new.
import { actionsOf } from '../gate/waiting.js';
import { Follower } from '../ledger/follower.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Action, outcomeOf } from '../model/action.js';
import { type Entry, eventTime } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { oneAtATime } from '../model/one-at-a-time.js';
import { firstIdOf } from '../steps/index-steps.js';
import { withoutReplaced } from '../steps/versions.js';

/** Each list holds the ids of actions, newest first. */
export interface Outcomes {
  /** All whose outcome is `denied`: by the gate, by a person, or by expiry. */
  readonly denied: readonly Id[];
  /** Those that ran only because the gate was observing. */
  readonly wouldBeDenied: readonly Id[];
  /** Those that the gate admitted, and that a person can settle. */
  readonly unknown: readonly Id[];
}

interface Dated {
  readonly id: Id;
  readonly time: number;
}

const tallies = new WeakMap<Ledger, OutcomeTally>();

export function outcomesIn(ledger: Ledger): Promise<Outcomes> {
  const tally = tallies.get(ledger) ?? new OutcomeTally(ledger);
  tallies.set(ledger, tally);
  return tally.read();
}

class OutcomeTally {
  readonly #ledger: Ledger;
  readonly #follower: Follower;
  readonly #inTurn = oneAtATime();
  /** By the id of an action's first version, so that a later version takes its place. */
  readonly #denied = new Map<Id, Dated>();
  readonly #wouldBeDenied = new Map<Id, Dated>();
  /** Gated actions that have not ended for good. Time alone can change their outcome. */
  readonly #open = new Map<Id, Action>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
    this.#follower = new Follower(ledger, 0);
  }

  read(): Promise<Outcomes> {
    return this.#inTurn(async () => {
      for await (const page of this.#follower.pages()) await this.#take(page);
      const open = (wanted: string): Dated[] =>
        [...this.#open.values()].filter((action) => outcomeOf(action, this.#ledger.now) === wanted).map(dated);
      return {
        denied: newestFirst([...this.#denied.values(), ...open('denied')]),
        wouldBeDenied: newestFirst([...this.#wouldBeDenied.values()]),
        unknown: newestFirst(open('unknown')),
      };
    });
  }

  async #take(page: readonly Entry[]): Promise<void> {
    const touched = new Set<Id>();
    for (const entry of page) {
      if (firstIdOf(entry) !== entry.id) this.#denied.delete(firstIdOf(entry));
      const isDenial = entry.kind === 'outcome' && entry.body.status === 'denied';
      if (entry.parent && (isDenial || this.#open.has(entry.parent))) touched.add(entry.parent);
    }
    const entries = [...page, ...(await this.#ledger.getAll([...touched]))];
    const proposals = entries.filter((entry): entry is Entry<'action'> => entry.kind === 'action');
    for (const action of await actionsOf(this.#ledger, await withoutReplaced(this.#ledger, proposals)))
      this.#file(action);
  }

  #file(action: Action): void {
    const { proposal, admission, ending } = action;
    const { verdict, expires } = proposal.body;
    this.#open.delete(proposal.id);
    if (verdict === 'denied' && admission) this.#wouldBeDenied.set(proposal.id, dated(action));
    const isOpen = ending ? ending.body.status === 'unknown' : admission !== undefined || expires !== undefined;
    if (verdict && isOpen) this.#open.set(proposal.id, action);
    else if (outcomeOf(action, this.#ledger.now) === 'denied') this.#denied.set(firstIdOf(proposal), dated(action));
  }
}

function dated({ proposal }: Action): Dated {
  return { id: proposal.id, time: eventTime(proposal) };
}

function newestFirst(actions: Dated[]): Id[] {
  return actions
    .sort((a, b) => a.time - b.time)
    .map(({ id }) => id)
    .reverse();
}
