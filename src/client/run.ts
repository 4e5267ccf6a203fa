import type { DenialReason } from '../model/reasons.js';
import type { Memory } from './memory.js';
import type { Objectives } from './objectives.js';
import type { State } from './state.js';

/** One agent's part in a run. Each method resolves once what it recorded is durable. */
export interface Run {
  /** The run's id, which every agent in it shares. */
  readonly id: string;
  readonly agent: string;
  /**
   * Under a contract: this agent's grant, and the token with which another process can `join` as this agent.
   * The token is bound to this run.
   */
  readonly grant: string | undefined;
  readonly token: string | undefined;
  readonly state: State;
  readonly memory: Memory;
  readonly objectives: Objectives;

  /**
   * Wraps a tool. Each call is recorded before it starts and, under a contract, must be admitted: it waits for any
   * approval, and throws a `DeniedError` on a no. Where the committer runs the tool, `code` is never called.
   */
  tool<Arguments, Result>(name: string, code: ToolCode<Arguments, Result>): Tool<Arguments, Result>;
  /** Proposes a call that the committer runs, and waits for its end. */
  propose(tool: string, args: unknown, options?: CallOptions): Promise<Proposed>;
  /**
   * What this agent has read from state and memory since its last decision is added to its `causes`.
   * Throws a `DeniedError` if the contract gives this type of decision to another agent.
   */
  decide(decision: Decision): Promise<{ readonly id: string }>;
  /** Runs `work` as another agent, whose authority is no wider than this one's. */
  delegate<T>(delegation: Delegation, work: (child: Run) => T | Promise<T>): Promise<T>;
  /** Records that this agent passed its output to another. */
  handoff(handoff: Handoff): Promise<{ readonly id: string }>;
  /** The receiver then carries on in `work`, with authority that is no wider than this agent's. */
  handoff<T>(handoff: Handoff, work: (next: Run) => T | Promise<T>): Promise<T>;
  reply(content: unknown, options?: Caused): Promise<{ readonly id: string }>;
  /**
   * What another process needs to `join` here. They hold no token.
   * Asking for them keeps this agent's part open after the run's end, for the contract's `runs.stayOpen`.
   */
  headers(): Record<string, string>;
}

/** `action.id` is the same in every attempt at one action, so it serves as an idempotency key. */
export type ToolCode<Arguments, Result> = (
  args: Arguments,
  action: { readonly id: string },
) => Result | Promise<Result>;

export type Tool<Arguments, Result> = (args: Arguments, options?: CallOptions) => Promise<Result>;

export interface Caused {
  /** The ids of the decisions, actions or handoffs whose data this used. */
  readonly causes?: readonly string[];
}

export interface CallOptions extends Caused {
  /** From 0 to 1. It can raise the call's risk, to 1 minus itself, and never lowers it. */
  readonly confidence?: number;
  /** Which try this is, where the orchestration repeats a call. */
  readonly attempt?: number;
  /** Picks up this grant's identical call if one is still held, as after a restart, in place of making another. */
  readonly rejoin?: boolean;
  /** Told once if the call must wait, for a person or for the committer. */
  readonly onPending?: (action: { readonly id: string; readonly message: string }) => void;
  /** Gives up the wait. The proposal stays open until it expires, and the committer may still run it. */
  readonly signal?: AbortSignal;
}

export type Proposed =
  | { readonly id: string; readonly outcome: 'ok' | 'error' | 'unknown'; readonly result?: unknown }
  | {
      readonly id: string;
      readonly outcome: 'denied';
      readonly reason: DenialReason;
      readonly message: string;
      readonly rule?: string;
    };

export interface Decision extends Caused {
  readonly type?: string;
  /** Agents that answer the same one are compared. */
  readonly question?: unknown;
  readonly chosen?: unknown;
  readonly alternatives?: unknown;
  readonly reasoning?: unknown;
  readonly prompt?: unknown;
  readonly confidence?: number;
  readonly model?: string;
  readonly promptVersion?: string;
  readonly temperature?: number;
  /** Spell one in digits if a number cannot hold it exactly. */
  readonly seed?: number | string;
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  readonly cost?: number;
}

/** What is left out is as wide as this agent's grant and the contract allow. */
interface Narrowing extends Caused {
  readonly agent: string;
  readonly tools?: readonly string[];
  readonly expiresInMs?: number;
  readonly dataClasses?: readonly string[];
  /** A lower allowance for any of the contract's budgets, by name. */
  readonly budgets?: Readonly<Record<string, number>>;
}

export interface Delegation extends Narrowing {
  readonly task?: unknown;
  /** The ids of the run's constraints that it carries. By default, all that this agent holds. */
  readonly carries?: readonly string[];
}

export interface Handoff extends Narrowing {
  readonly content?: unknown;
  /** The ids of the run's constraints that it carries. In a run that has any, leaving this out is a `coverage-gap`. */
  readonly carries?: readonly string[];
}
