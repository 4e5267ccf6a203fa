import type { Outcome } from '../../model/action.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import type { PlannedStep } from '../../workflow/report.js';
import type { Assembly } from './assembly.js';

/** All that replay and blame know of a run. It is JSON, so the user's code can run far from the ledger. */
export interface RecordedRun {
  readonly id: Id;
  readonly trigger?: Json;
  readonly isTriggerErased?: boolean;
  readonly workflow?: string;
  /** Each comes after those that it used. The last gave the run's output, unless `output` names another. */
  readonly steps: readonly RecordedStep[];
  readonly output?: string;
  /** The entry in which a workflow's run repeats that output as its own. */
  readonly reply?: Id;
  /** Decisions inside a step, and attempts that were set aside. They can be replayed, and feed nothing. */
  readonly asides: readonly RecordedStep[];
  readonly calls: readonly RecordedCall[];
  /** Every content of the run, for tracing a value. They are read only if something is disputed. */
  readonly messages: readonly RecordedMessage[];
  readonly rewrites: readonly RecordedRewrite[];
  readonly violations: readonly RecordedViolation[];
  readonly disputes: readonly RecordedDispute[];
}

/** One agent's turn from an input to an output. */
export interface RecordedStep {
  /** Unique in its run. */
  readonly name: string;
  /** The entry that holds its output or, without one, its input. */
  readonly id: Id;
  /** The trigger, delegation or handoff beneath which it worked. */
  readonly scope: Id;
  readonly agent: string | null;
  /** The agent that wrote its input. */
  readonly author?: string | null;
  /** The names by which a module may give its code, best first. */
  readonly keys: readonly string[];
  readonly attempt: number;
  readonly seed?: number;
  readonly input: Json;
  readonly output?: Json;
  /** Why it has no output. */
  readonly error?: string;
  readonly erased?: 'input' | 'output';
  /** A model sampled in it, and no seed was recorded. */
  readonly irreproducible?: boolean;
  readonly isDecision?: boolean;
  /** The calls that it made. */
  readonly calls: readonly Id[];

  /** The steps that its input came from. */
  readonly feeders: readonly string[];
  /** The steps that it delegated, and that replied before its own output. */
  readonly inner: readonly string[];
  readonly planned?: PlannedStep;
  /** Without a plan: how its input was put together. */
  readonly assembly?: Assembly;
  /** Feeders that `causes` names, but of which no value can be found in its input. */
  readonly untraced?: readonly string[];
  /** Set if its output holds nothing but values from its inner steps. */
  readonly relay?: Assembly;
}

/** One content of a run: who wrote it, and whom it reached. Each agent's context is given as a number. */
export interface RecordedMessage {
  /** The entry to look at. For a tool's result, it is the call. */
  readonly id: Id;
  /** The first five are an agent's words. A `prompt` may also be the output of a plain span such as a retriever. */
  readonly role: 'task' | 'output' | 'decision' | 'arguments' | 'stored' | 'trigger' | 'result' | 'prompt' | 'earlier';
  /** Its author or, for what no agent wrote, its reader. An `earlier` message has the agent of the `run` that stored it. */
  readonly agent: string | null;
  readonly step: string;
  readonly run?: Id;
  readonly content?: Json;
  /** It had content, or may have had, which the record lacks. */
  readonly isMissing?: boolean;
  /** The contexts whose knowledge its author had. The first is its own. */
  readonly contexts: readonly number[];
  /** Each context that it reached, with the number of messages that there were by then. */
  readonly arrivals: { readonly context: number | 'any'; readonly after: number }[];
}

export interface RecordedCall {
  readonly id: Id;
  readonly scope: Id;
  /** The plan's step, in whichever attempt. */
  readonly step?: string;
  readonly agent: string | null;
  readonly tool: string;
  readonly arguments: Json;
  readonly outcome: Outcome;
  readonly result?: Json;
  readonly isErased?: boolean;
  /** Its own, or that of the step's attempt. */
  readonly attempt: number;
  /** What a second call does, by the contract. It is absent where no contract declares the tool. */
  readonly repeating?: 'harmless' | 'doubles';
  /** The steps that had ended before it, counted from the first. */
  readonly after: number;
}

/** A write to shared state that a retry doubled. */
export interface RecordedRewrite {
  readonly id: Id;
  readonly key: string;
  readonly message: string;
}

export interface RecordedViolation {
  readonly id: Id;
  readonly step: string;
  readonly type: string;
  readonly message: string;
}

export interface RecordedDispute {
  readonly id: Id;
  /** The entry that holds the disputed output or arguments. */
  readonly entry: Id;
  /** Absent once erased. */
  readonly field?: string;
  /** The right one. */
  readonly value?: Json;
}

/** The steps from which these took data, at any remove, with themselves, in the run's order. */
export function upstreamOf({ steps }: RecordedRun, names: readonly string[]): RecordedStep[] {
  const found = new Set(names);
  for (const step of steps.toReversed()) {
    if (found.has(step.name)) for (const name of usedBy(step)) found.add(name);
  }
  return steps.filter(({ name }) => found.has(name));
}

export function usedBy({ feeders, inner }: RecordedStep): string[] {
  return [...feeders, ...inner];
}

export function lastStepOf({ steps, output }: RecordedRun): RecordedStep | undefined {
  return output === undefined ? steps.at(-1) : steps.find(({ name }) => name === output);
}

export function callsOf({ calls }: RecordedRun, step: RecordedStep): RecordedCall[] {
  const own = new Set(step.calls);
  return calls.filter(({ id }) => own.has(id));
}
