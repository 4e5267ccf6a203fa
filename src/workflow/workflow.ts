import { type OptionNames, refuseUnknownOptions } from '../contract/known-options.js';
import { CustodyError } from '../model/errors.js';
import type { Json } from '../model/json.js';
import type { Plan, PlanRequest, WorkerDescription } from './plan.js';
import type { Violation, Wait } from './report.js';
import { jsonSchemaOf, type Worker, type WorkerContext } from './worker.js';

export interface Workflow {
  /** A run can be resumed only with a workflow of the same name. */
  readonly name: string;
  /** A fixed plan, or a function that makes one. */
  readonly planner: Plan | Planner;
  /** By the name that plans use. */
  readonly workers: Readonly<Record<string, Worker>>;
  /** The code of the contract's tools. `action.id` is an idempotency key. A tool that the committer runs needs none. */
  // biome-ignore lint/suspicious/noExplicitAny: each tool states the type of its own arguments
  readonly tools?: Readonly<Record<string, (args: any, action: { readonly id: string }) => unknown>>;
  /** By name. Each is checked after every step. */
  readonly invariants?: Readonly<Record<string, Invariant>>;
  /** Whether a violation suspends the run, or is only recorded. The default is true. */
  readonly halting?: boolean;
  /** If set, a person with one of these roles must sign each version of the plan. */
  readonly approvers?: readonly string[];
  /** The planner's tries at each version. The default is 3. */
  readonly tries?: number;
  /** The versions after the first. The default is 2. */
  readonly amendments?: number;
  /** The steps that run at once. The default is 8. */
  readonly concurrency?: number;
}

/** It has no tools. */
export type Planner = (request: PlanRequest, context: Pick<WorkerContext, 'decide'>) => Plan | Promise<Plan>;

/** Passes by returning `true`. Anything else is a violation, and a text says why. */
export type Invariant = (finished: FinishedStep) => boolean | string | Promise<boolean | string>;

// biome-ignore lint/suspicious/noExplicitAny: an invariant knows the types of the steps that it looks at
type Value = any;

export interface FinishedStep {
  readonly step: string;
  readonly worker: string;
  readonly input: Value;
  readonly output: Value;
  /** By step id: this output, and those that were checked before it. */
  readonly outputs: Readonly<Record<string, Value>>;
  readonly trigger: Value;
}

/** How a run stands when its driver returns. */
export type WorkflowResult = { readonly run: string; readonly violations: readonly Violation[] } & (
  | { readonly status: 'succeeded'; readonly output: Json }
  | { readonly status: 'failed'; readonly error: string }
  /** Resume it once a person has acted. */
  | { readonly status: 'waiting' | 'halted'; readonly waitingFor: readonly Wait[] }
);

/** Gives an editor the types. */
export function defineWorkflow(workflow: Workflow): Workflow {
  return workflow;
}

const WORKFLOW_PARTS: OptionNames<Workflow> = {
  ...{ name: true, planner: true, workers: true, tools: true, invariants: true },
  ...{ halting: true, approvers: true, tries: true, amendments: true, concurrency: true },
};

const WORKER_PARTS: OptionNames<Worker> = {
  ...{ agent: true, version: true, description: true, input: true, output: true },
  ...{ tools: true, run: true, check: true, claims: true },
};

/** With `approver` for `approvers`, or `checks` for `check`, a run would go ahead unsigned or unchecked. */
export function refuseUnknownParts(workflow: Workflow): void {
  refuseUnknownOptions('A workflow', workflow, WORKFLOW_PARTS);
  for (const [name, worker] of Object.entries(workflow.workers)) {
    // An instance of a class may keep fields of its own.
    if (worker.constructor === Object) refuseUnknownOptions(`The worker "${name}"`, worker, WORKER_PARTS);
  }
}

export function describeWorkers({ workers }: Workflow): WorkerDescription[] {
  return Object.entries(workers).map(([name, { agent, version, description, tools = [], input, output }]) => ({
    name,
    agent,
    version,
    description,
    tools,
    inputSchema: jsonSchemaOf(input, 'input'),
    outputSchema: jsonSchemaOf(output, 'output'),
  }));
}

export function workerNamed({ name, workers }: Workflow, worker: string): Worker {
  if (Object.hasOwn(workers, worker)) return workers[worker] as Worker;
  throw new CustodyError(
    'invalid-input',
    `The run's plan needs the worker "${worker}". Add it to "${name}", and resume.`,
  );
}
