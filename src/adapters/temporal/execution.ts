import { setTimeout as sleep } from 'node:timers/promises';
import type { DriverOptions } from '../../client/driver/attempt.js';
import { once } from '../../client/driver/drive.js';
import type { DrivenRun } from '../../client/driver/driven-run.js';
import { CustodyError, type ErrorCode, messageOf } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import { getJournal } from '../../operations/driving.js';
import { next } from '../../workflow/next.js';
import type { WorkflowResult } from '../../workflow/workflow.js';
import { type Execution, silenceMs, WAKE_SIGNAL, WORKFLOW_TYPE } from './protocol.js';

export interface TemporalOptions {
  /** A `Client` of `@temporalio/client`. */
  readonly client: TemporalClient;
  readonly taskQueue: string;
}

/** What is used of it. */
interface TemporalClient {
  readonly workflow: {
    // biome-ignore lint/suspicious/noExplicitAny: the peer is optional, and its type for these is generic
    signalWithStart(type: string, options: any): Promise<Handle>;
  };
}

interface Handle {
  result(): Promise<unknown>;
  cancel(): Promise<unknown>;
  describe(): Promise<{
    readonly status: { readonly name: string };
    readonly memo?: Readonly<Record<string, unknown>>;
  }>;
}

const TEMPORALS_TASK_TIMEOUT_MS = 10_000;

/** Starts the run's one execution, or wakes it if it is there. */
export function wake({ client, taskQueue }: TemporalOptions, execution: Execution): Promise<Handle> {
  const { run, mode, leaseMs } = execution;
  return client.workflow
    .signalWithStart(WORKFLOW_TYPE, {
      ...{ taskQueue, workflowId: `custody-${run}`, args: [execution], memo: { mode } },
      ...{ signal: WAKE_SIGNAL, signalArgs: [mode] },
      workflowTaskTimeout: Math.min(silenceMs(leaseMs), TEMPORALS_TASK_TIMEOUT_MS),
    })
    .catch((error: unknown) => Promise.reject(errorFor(run, error)));
}

/** A move's failure comes back as a chain of causes, whose last has the code as its `type`. */
function errorFor(run: Id, error: unknown): CustodyError {
  let last = error as Error & { type?: string };
  while (last.cause instanceof Error) last = last.cause;
  const isOwn = last.name === 'ApplicationFailure' && last.type !== 'unexpected';
  const code = isOwn ? (last.type as ErrorCode) : 'unavailable';
  const message = `Temporal is not driving the run ${run}, which can be resumed. ${messageOf(last)}`;
  return new CustodyError(code, message, { cause: error });
}

const FIRST_POLL_MS = 50;
const LONGEST_POLL_MS = 500;

/** Has Temporal drive a run, and waits as the embedded driver would. All that the caller hears comes from the ledger. */
export async function attend(
  temporal: TemporalOptions,
  run: DrivenRun,
  execution: Execution,
  { wait, signal, onWaiting }: DriverOptions,
): Promise<WorkflowResult> {
  const tell = once(onWaiting);
  const isAtRest = async (): Promise<boolean> => {
    const {
      journal,
      now,
      heldCalls = [],
    } = await run.call(getJournal, { also: wait && onWaiting ? 'held-calls' : undefined });
    const { isBusy, waitingFor } = next(journal, now);
    for (const each of [...waitingFor, ...heldCalls.map((id) => ({ type: 'approval', id }) as const)]) tell(each);
    return journal.ended !== undefined || (!isBusy && !wait);
  };
  for (;;) {
    signal?.throwIfAborted();
    const result = (await isAtRest()) ? await run.result() : undefined;
    if (result) return result;
    await follow(temporal, execution, isAtRest, signal);
  }
}

/** Waits until the execution closes. One that another caller keeps open is left once the run is at rest. */
async function follow(
  temporal: TemporalOptions,
  execution: Execution,
  isAtRest: () => Promise<boolean>,
  signal: AbortSignal | undefined,
): Promise<void> {
  const fail = (error: unknown): Promise<never> => Promise.reject(errorFor(execution.run, error));
  const handle = await wake(temporal, execution);
  for (let pauseMs = FIRST_POLL_MS; ; pauseMs = Math.min(pauseMs * 1.5, LONGEST_POLL_MS)) {
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
    const { status, memo } = await handle.describe().catch(fail);
    if (status.name !== 'RUNNING') return void (await handle.result().catch(fail));
    // A run that was submitted is not this caller's to stop.
    if (signal?.aborted) return memo?.mode === 'submitted' ? undefined : cancel(handle, execution).catch(() => {});
    if ((await isAtRest()) && memo?.mode !== 'brief' && memo?.mode !== execution.mode) return;
  }
}

/** Waits for the steps to be set aside, but not for workers that are gone. A worker hears of it with a heartbeat. */
async function cancel(handle: Handle, { leaseMs }: Execution): Promise<void> {
  await handle.cancel();
  const deadline = Date.now() + 2 * silenceMs(leaseMs);
  while (Date.now() < deadline && (await handle.describe()).status.name === 'RUNNING') await sleep(LONGEST_POLL_MS);
}
