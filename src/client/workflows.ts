import { CustodyError } from '../model/errors.js';
import { getWorkflow, listWorkflows, startWorkflow } from '../operations/workflows.js';
import { describeWorkers, refuseUnknownParts, type Workflow, type WorkflowResult } from '../workflow/workflow.js';
import type { Client, Custody, RunOptions } from './custody.js';
import type { DriverOptions } from './driver/attempt.js';
import { drive } from './driver/drive.js';
import { DrivenRun } from './driver/driven-run.js';

export interface ResumeOptions extends DriverOptions, Pick<RunOptions, 'token'> {}

export interface WorkflowOptions extends DriverOptions, Omit<RunOptions, 'constraints'> {
  /** Told the run's id once it is durable, and before anything is planned. */
  readonly onStart?: (run: string) => void | Promise<void>;
}

const UNFINISHED_LISTED = 10_000;

/** Opens a run whose first agent is the planner, and drives it until it ends or needs a person. */
export async function runWorkflow(
  custody: Custody,
  workflow: Workflow,
  options: WorkflowOptions,
): Promise<WorkflowResult> {
  return driveRun(custody, workflow, await openWorkflow(custody, workflow, options), options);
}

/** Carries a run on from its record, after a crash or once a person has acted. One that has ended gives its result. */
export async function resumeWorkflow(
  custody: Custody,
  workflow: Workflow,
  run: string,
  options: ResumeOptions = {},
): Promise<WorkflowResult> {
  return driveRun(custody, workflow, await requireRunOf(custody, workflow, run, options), options);
}

/** Gives the run's id in full. */
export async function requireRunOf(
  custody: Custody,
  workflow: Workflow,
  run: string,
  { token }: ResumeOptions,
): Promise<string> {
  const record = await (custody as Client).session.transport.call(getWorkflow, { run }, token);
  if (record.workflow === workflow.name) return record.run;
  throw new CustodyError('invalid-input', `That is a run of "${record.workflow}", and not of "${workflow.name}".`);
}

/** The ids of the workflow's runs that have not ended, oldest first: what a restarted program should resume. */
export async function unfinishedRuns(
  custody: Custody,
  workflow: Workflow,
  options: Pick<RunOptions, 'token'> = {},
): Promise<string[]> {
  const { session } = custody as Client;
  const filter = { workflow: workflow.name, only: 'unfinished', limit: UNFINISHED_LISTED } as const;
  const { runs } = await session.transport.call(listWorkflows, filter, options.token);
  return runs.map(({ run }) => run).reverse();
}

export async function openWorkflow(custody: Custody, workflow: Workflow, options: WorkflowOptions): Promise<string> {
  const client = custody as Client;
  refuseUnknownParts(workflow);
  const { name, planner, tools = {}, halting, approvers, tries, amendments, concurrency } = workflow;
  const settings = {
    ...{ name, workers: describeWorkers(workflow), tools: Object.keys(tools), halting, approvers, concurrency },
    // A fixed plan would only be offered again.
    ...(typeof planner === 'function' ? { tries, amendments } : { tries: 1, amendments: 0 }),
  };
  const scope = await client.open(options);
  try {
    await client.session.transport.call(startWorkflow, { ...settings, run: scope.id }, options.token);
  } catch (error) {
    await scope.end('error', error);
    throw error;
  }
  await options.onStart?.(scope.id);
  return scope.id;
}

/** Outside any run's context, so that a worker cannot borrow the authority of the code that started the workflow. */
function driveRun(custody: Custody, workflow: Workflow, run: string, options: ResumeOptions): Promise<WorkflowResult> {
  const { session } = custody as Client;
  return session.current.exit(() => drive(workflow, new DrivenRun(session, run, options.token), options));
}
