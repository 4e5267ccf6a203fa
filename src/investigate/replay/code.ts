import { CustodyError } from '../../model/errors.js';
import type { Worker, WorkerContext } from '../../workflow/worker.js';
import type { Workflow } from '../../workflow/workflow.js';
import type { RecordedStep } from './recorded-run.js';

// biome-ignore lint/suspicious/noExplicitAny: the user's code knows the types of its own steps
type UserValue = any;

/** A step's code. A plain function takes the recorded input and gives the output. */
export type StepCode = Worker | ((input: UserValue, context: ReplayContext) => unknown);

/** `call` answers from the record and has no effect. `decide` records nothing. */
export interface ReplayContext extends WorkerContext {
  /** By step: what the agents to which this one delegated had answered. */
  readonly replies: Readonly<Record<string, UserValue>>;
}

/** It passes by returning `true`, and a text says why not. */
export type CheckResult = boolean | string | Promise<boolean | string>;

/**
 * The user's side of replay and blame: the exports of the module that `--module` names. Code for a step is looked up
 * by the step's name, then its worker's or its decision's type, then its agent's.
 */
export interface RunCode {
  /** Its workers are the code as it ran. Their checks and its invariants test the outcome. */
  readonly workflow?: Workflow;
  /** The code as it ran, for a run without a workflow. */
  readonly steps?: Readonly<Record<string, StepCode>>;
  /** Versions that are taken to be right. */
  readonly trusted?: Readonly<Record<string, StepCode>>;
  /** Whether an output is right for its input, where the step has no worker with a check. */
  readonly checks?: Readonly<Record<string, (input: UserValue, output: UserValue) => CheckResult>>;
  /** Whether the run's output is right. */
  outcome?(
    output: UserValue,
    run: { readonly trigger: UserValue; readonly outputs: Readonly<Record<string, UserValue>> },
  ): CheckResult;
}

export function ownCode({ steps, workflow }: RunCode, step: RecordedStep): StepCode | undefined {
  // A decision inside a worker's step shares its agent's name, and is not what the worker makes.
  return codeAmong(steps, step) ?? (step.isDecision ? undefined : codeAmong(workflow?.workers, step));
}

export function trustedCode({ trusted }: RunCode, step: RecordedStep): StepCode | undefined {
  return codeAmong(trusted, step);
}

function codeAmong(table: RunCode['steps'], step: RecordedStep): StepCode | undefined {
  const code = entryFor(table, step);
  if (code === undefined || typeof code === 'function' || typeof code?.run === 'function') return code;
  throw new CustodyError('invalid-input', `The code for the step "${step.name}" must be a function or a worker.`);
}

export function entryFor<T>(table: Readonly<Record<string, T>> | undefined, { keys }: RecordedStep): T | undefined {
  const key = keys.find((name) => Object.hasOwn(table ?? {}, name));
  return key === undefined ? undefined : table?.[key];
}
