import type { Json, JsonObject } from '../model/json.js';

/** A graph of steps. It is data: making one executes nothing. */
export interface Plan {
  readonly steps: readonly PlanStep[];
  /** The step whose output is the run's. The default is the last. */
  readonly output?: string;
}

export interface PlanStep {
  /** Up to 64 letters, digits, dashes or underscores. */
  readonly id: string;
  readonly worker: string;
  /** The default is `trigger`. */
  readonly input?: Wiring;
  /** Steps that must succeed first, besides those that the input names. */
  readonly after?: readonly string[];
  /** The default is all of the worker's. */
  readonly tools?: readonly string[];
  /** For each attempt, with any wait for an approval. */
  readonly timeoutMs?: number;
  /** Further attempts after a failure or a timeout. The default is 0. */
  readonly retries?: number;
  /** The wait before the first retry, which doubles for each later one. The default is 1 second. */
  readonly retryDelayMs?: number;
}

/**
 * A reference, or an object whose members are references and constants. A reference is `trigger` or a step's id, then
 * any path into that value: `extract.entries.0`.
 */
export type Wiring = string | Readonly<Record<string, string | { readonly value: Json }>>;

/** What a planner is told of a worker. The schemas are JSON Schema, where the worker's own can be written so. */
export interface WorkerDescription {
  readonly name: string;
  readonly agent: string;
  readonly version: string;
  readonly description?: string;
  readonly tools: readonly string[];
  readonly inputSchema?: JsonObject;
  readonly outputSchema?: JsonObject;
}

export interface PlanRequest {
  /** The content of the run's trigger. */
  readonly trigger: Json;
  readonly workers: readonly WorkerDescription[];
  /** The tries at this version that were refused, by the checks or by a person. */
  readonly rejected: readonly { readonly plan: Json; readonly reasons: readonly string[] }[];
  /** Set when a worker needs more. The new version must keep the finished steps as they are. */
  readonly amending?: {
    readonly plan: Plan;
    readonly finished: Readonly<Record<string, Json>>;
    readonly needs: readonly { readonly step: string; readonly request: Json }[];
  };
}
