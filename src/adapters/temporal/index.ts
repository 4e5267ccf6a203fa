import { fileURLToPath } from 'node:url';
import type { Client, Custody } from '../../client/custody.js';
import { LEASE_MS } from '../../client/driver/carry-out.js';
import { DrivenRun } from '../../client/driver/driven-run.js';
import { openWorkflow, type ResumeOptions, requireRunOf, type WorkflowOptions } from '../../client/workflows.js';
import type { Workflow, WorkflowResult } from '../../workflow/workflow.js';
import { attend, type TemporalOptions, wake } from './execution.js';

export { type ActivityOptions, createActivities } from './activities.js';
export type { TemporalOptions };

/** For `Worker.create` or `bundleWorkflowCode`: the one Temporal workflow that drives every run. */
export const workflowsPath: string = fileURLToPath(new URL('./workflow.js', import.meta.url));

type Unattended<Options> = Omit<Options, 'wait' | 'onWaiting' | 'signal'>;

export interface TemporalDriver {
  /** As the package's own `runWorkflow`, with the work done by the task queue's workers. */
  runWorkflow(custody: Custody, workflow: Workflow, options: WorkflowOptions): Promise<WorkflowResult>;
  resumeWorkflow(custody: Custody, workflow: Workflow, run: string, options?: ResumeOptions): Promise<WorkflowResult>;
  /** Opens a run, and gives its id once Temporal has it. Temporal sees it to its end, through any wait for a person. */
  submitWorkflow(custody: Custody, workflow: Workflow, options: Unattended<WorkflowOptions>): Promise<string>;
  /** Hands Temporal a run that is open already. If it has the run, it looks at the ledger at once. */
  resubmitWorkflow(
    custody: Custody,
    workflow: Workflow,
    run: string,
    options?: Unattended<ResumeOptions>,
  ): Promise<void>;
}

export function temporalDriver(temporal: TemporalOptions): TemporalDriver {
  const drive = (custody: Custody, run: string, options: ResumeOptions): Promise<WorkflowResult> => {
    const execution = { run, mode: options.wait ? 'attended' : 'brief', leaseMs: options.leaseMs ?? LEASE_MS } as const;
    return attend(temporal, new DrivenRun((custody as Client).session, run, options.token), execution, options);
  };
  const submit = async (run: string, { leaseMs = LEASE_MS }: ResumeOptions): Promise<string> => {
    await wake(temporal, { run, mode: 'submitted', leaseMs });
    return run;
  };
  return {
    runWorkflow: async (custody, workflow, options) =>
      drive(custody, await openWorkflow(custody, workflow, options), options),
    resumeWorkflow: async (custody, workflow, run, options = {}) =>
      drive(custody, await requireRunOf(custody, workflow, run, options), options),
    submitWorkflow: async (custody, workflow, options) =>
      submit(await openWorkflow(custody, workflow, options), options),
    resubmitWorkflow: async (custody, workflow, run, options = {}) =>
      void (await submit(await requireRunOf(custody, workflow, run, options), options)),
  };
}
