import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import { CustodyError } from '../model/errors.js';
import { exactJson, type Json, type JsonObject, nearestJson } from '../model/json.js';

/** Does one step: typed input to typed output. It reaches the world only through its context. */
// biome-ignore lint/suspicious/noExplicitAny: a workflow holds workers of many types
export interface Worker<Input = any, Output = any> {
  /** The contract's agent as which it acts. */
  readonly agent: string;
  /** Of its code. Each attempt records it. */
  readonly version: string;
  /** For a planner. */
  readonly description?: string;
  /** Any Standard Schema, such as zod's. Both values must be JSON. */
  readonly input: StandardSchemaV1<unknown, Input>;
  readonly output: StandardSchemaV1<unknown, Output>;
  /** The most that a step may give it. */
  readonly tools?: readonly string[];
  run(input: Input, context: WorkerContext): NoInfer<Output> | Promise<NoInfer<Output>>;
  /** Whether this output is right for this input. It passes by returning `true`, and a text says why not. */
  check?(input: Input, output: Output): boolean | string | Promise<boolean | string>;
  /** What an output asserts, by key. Two steps that give one key different values contradict each other. */
  claims?(output: Output): Readonly<Record<string, unknown>>;
}

export interface WorkerContext {
  /** Calls a tool through the gate, and gives its result as recorded. A step's calls run one at a time. */
  call<Result = unknown>(tool: string, args?: unknown): Promise<Result>;
  /** Records the reasoning behind the output, and the model that did it. */
  decide(reasoning: Reasoning): Promise<void>;
  /** Ends the attempt, and asks the planner to amend the plan. */
  needMore(request: unknown): never;
  /** From 1. */
  readonly attempt: number;
  /** For a model's sampling. It is the same after a restart, and another on a retry after a failure. */
  readonly seed: number;
  /** Aborts when the attempt has timed out or been set aside. */
  readonly signal: AbortSignal;
}

/** The fields of a decision. */
export interface Reasoning {
  readonly type?: string;
  readonly chosen?: unknown;
  readonly alternatives?: unknown;
  readonly reasoning?: unknown;
  readonly prompt?: unknown;
  readonly confidence?: number;
  readonly model?: string;
  readonly promptVersion?: string;
  readonly temperature?: number;
  readonly seed?: number | string;
  readonly inputTokens?: number;
  readonly outputTokens?: number;
  readonly cost?: number;
}

/** Infers the types of `run`, `check` and `claims` from the schemas. */
export function defineWorker<Input, Output>(worker: Worker<Input, Output>): Worker<Input, Output> {
  return worker;
}

/** Runs a worker between its two schemas. The output is what gets recorded, once its credentials are taken out. */
export async function runWorker(worker: Worker, input: Json, context: WorkerContext): Promise<Json> {
  const output = await worker.run(await conform(worker.input, structuredClone(input), 'input'), context);
  return exactJson((await conform(worker.output, output, 'output')) ?? null, 'The output');
}

export async function conform<T>(schema: StandardSchemaV1<unknown, T>, value: unknown, what: string): Promise<T> {
  const result = await schema['~standard'].validate(value);
  if (!result.issues) return result.value;
  const faults = result.issues.slice(0, 5).map(describeIssue);
  throw new CustodyError('invalid-input', `The ${what} does not fit its schema. ${faults.join('; ')}.`);
}

export function describeIssue({ path = [], message }: StandardSchemaV1.Issue): string {
  const keys = path.map((part) => String(typeof part === 'object' ? part.key : part));
  return keys.length > 0 ? `${keys.join('.')}: ${message}` : message;
}

/** Undefined where the schema's library cannot write it as JSON Schema. */
export function jsonSchemaOf(schema: StandardSchemaV1, side: 'input' | 'output'): JsonObject | undefined {
  const { jsonSchema } = schema['~standard'] as Partial<StandardJSONSchemaV1.Props>;
  try {
    const written = jsonSchema?.[side]({ target: 'draft-2020-12' });
    return written && (nearestJson({ ...written, $schema: undefined }, 'schema') as JsonObject);
  } catch {
    return undefined;
  }
}
