import type { Outcome } from '../model/action.js';
import type { Basis } from '../model/entry.js';
import type { Json } from '../model/json.js';
import type { Reason } from '../model/reasons.js';
import type { StepKind } from './index-steps.js';

export interface Signing {
  readonly person: string;
  readonly time: string;
}

/** One thing that happened in a run, as questions answer it. What is not known is `null`, never guessed. */
export interface Step {
  readonly id: string;
  /** The other system's id, for an imported step. */
  readonly sourceId: string | null;
  /** A `gap` stands in a chain where an ancestor is missing. A `fact` or `state-write` is only ever an origin. */
  readonly kind: StepKind | 'gap' | 'fact' | 'state-write';
  readonly run: string | null;
  readonly person: string | null;
  /** Who acted or, at a trigger, delegation or handoff, who received. */
  readonly agent: string | null;
  readonly basis: Basis;
  /** RFC 3339, in UTC. */
  readonly time: string;
  /** What is missing from the record of this step, in words. */
  readonly gaps?: readonly string[];
  /** The trace id or conversation key in the other system. */
  readonly conversation?: string;
  /** The steps whose data this one used. */
  readonly causes?: readonly string[];
  readonly grant?: string;
  /** How many other versions of this step its source has given. */
  readonly conflicts?: number;
  /** The payloads that were recorded and are gone. */
  readonly erased?: readonly string[];

  /** Of a trigger, handoff, reply or span. */
  readonly content?: Json;
  /** The step in which a trace's trigger was found, where its root span has none. */
  readonly contentFrom?: string;
  readonly channel?: string;

  /** Of a delegation or handoff: the agent that made it, and the tool call by which it did. */
  readonly from?: string | null;
  readonly via?: { readonly id: string; readonly sourceId: string | null; readonly tool: string };
  readonly task?: Json;
  readonly requester?: Json;
  readonly controller?: Json;
  readonly tools?: readonly string[];

  readonly tool?: string;
  readonly arguments?: Json;
  readonly outcome?: Outcome;
  readonly result?: Json;

  /** Of an action that the gate saw, or of a refusal: what it decided, under which contract, and why. */
  readonly verdict?: 'allowed' | 'held' | 'denied';
  readonly reason?: Reason;
  readonly rule?: string;
  readonly risk?: number;
  readonly message?: Json;
  readonly contract?: string;
  /** The auditor's checks that confirmed it. */
  readonly checks?: readonly string[];
  readonly approvals?: readonly Signing[];
  readonly rejection?: Signing;
  /** The person who said how it ended, after its outcome was unknown. */
  readonly settlement?: Signing;
  readonly admitted?: string;
  readonly expires?: string;
  readonly executor?: 'committer';
  readonly attempt?: number;
  /** Of a refusal: the kind of thing that was asked for, and its terms. */
  readonly request?: string;
  readonly asked?: Json;
  /** Of a trigger under a standing grant: the grants that lead to it from the person, their own first. */
  readonly authority?: readonly { readonly grant: string; readonly agent: string }[];

  /** Of a decision. */
  readonly type?: string;
  readonly model?: string;
  readonly promptVersion?: string;
  readonly temperature?: number;
  readonly seed?: number | string;
  /** The model sampled, and no seed was recorded. */
  readonly irreproducible?: boolean;
  readonly confidence?: number;
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  readonly cost?: number;
  readonly prompt?: Json;
  readonly chosen?: Json;
  readonly alternatives?: Json;
  readonly reasoning?: Json;

  /** Of a span. */
  readonly name?: Json;
  /** Of a span or a delegation. */
  readonly output?: Json;
}
