import type { Evidence } from '../../origins/origin.js';
import type { Step } from '../../steps/step.js';

/**
 * How something reached an agent. A `return` is a delegate's answer of which there is no record, a `note` is the
 * run's memory, and a `cause` is the agent's own statement that it used a step.
 */
export type Route =
  'grant' | 'request' | 'result' | 'task' | 'handoff' | 'reply' | 'return' | 'fact' | 'state' | 'note' | 'cause';

/** The first of them, and how many there are. */
export interface Listing<Item> {
  readonly total: number;
  readonly items: readonly Item[];
}

export interface Touched extends Step {
  /** `own`: it was done under the grant or a descendant. `reused`: it holds a telling value of the source's. */
  readonly influence: 'own' | 'reused' | 'could-have-seen';
  /** Of what was `reused`: which values, and where the source holds them. */
  readonly evidence?: readonly Evidence[];
  readonly dataClasses?: readonly string[];
  /** Of a fact: it was quarantined, or its source revised, so that no recall gives it out. */
  readonly withdrawn?: boolean;
  /** Of an action that has not ended. An order can still stop one that is `waiting`. */
  readonly flight?: 'dispatched' | 'waiting';
}

export interface Recipient {
  readonly agent: string;
  readonly run: string | null;
  readonly route: Route;
  /** The entry that first brought it, and when. */
  readonly by: string;
  readonly time: string;
  /** It lies outside the runs in which the exposure starts. */
  readonly isLaterRun: boolean;
}

export interface GrantLine {
  readonly id: string;
  readonly agent: string;
  readonly above?: string;
  readonly run?: string;
}

export interface Reading extends Listing<Touched> {
  /** Null for what the contract gives no class. */
  readonly dataClass: string | null;
}

export interface Exposure {
  readonly id: string;
  /** Where it starts from one content. */
  readonly source?: Step;
  /** Where it starts from a grant: that grant first, and its descendants. */
  readonly grants: Listing<GrantLine>;
  /** What those grants read or, from one content, what was read under its influence. */
  readonly read: readonly Reading[];
  readonly received: Listing<Recipient>;
  /** The runs that it reached from outside, each by its trigger. */
  readonly runs: Listing<Step>;
  readonly facts: Listing<Touched>;
  /** Calls of `external` or `irreversible` tools that went ahead. One that failed may still have had its effect. */
  readonly left: Listing<Touched>;
  /** Other writes that went ahead, to shared state too. */
  readonly changed: Listing<Touched>;
  readonly denied: Listing<Touched>;
  readonly inFlight: Listing<Touched>;
  /** From one content: every step that it may have influenced. */
  readonly influenced: Listing<Touched>;
  /** What the answer leaves out, in words. */
  readonly gaps: readonly string[];
}
