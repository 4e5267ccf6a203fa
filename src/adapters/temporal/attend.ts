import { setTimeout as sleep } from 'node:timers/promises';
import type { Driving } from '../../workflow/driver/carry-out.js';
import { once } from '../../workflow/driver/drive.js';
import type { Port } from '../../workflow/driver/port.js';
import { next } from '../../workflow/next.js';
import type { WorkflowResult } from '../../workflow/workflow.js';
import { errorFor, type Handle, type TemporalOptions, wake } from './execution.js';
import { type Execution, silenceMs } from './protocol.js';

const FIRST_POLL_MS = 50;
const LONGEST_POLL_MS = 500;

/** Has Temporal drive a run, and waits as the embedded driver would. All that the caller hears comes from the ledger. */
export async function attend(
  temporal: TemporalOptions,
  port: Port,
  execution: Execution,
  { wait, signal, onWaiting }: Driving,
): Promise<WorkflowResult> {
  const tell = once(onWaiting);
  const isAtRest = async (): Promise<boolean> => {
    const { journal, now, heldCalls = [] } = await port.read(wait && onWaiting ? 'held-calls' : undefined);
    const { isBusy, waitingFor } = next(journal, now);
    for (const each of [...waitingFor, ...heldCalls.map((id) => ({ type: 'approval', id }) as const)]) tell(each);
    return journal.ended !== undefined || (!isBusy && !wait);
  };
  for (;;) {
    signal?.throwIfAborted();
    const result = (await isAtRest()) ? await port.result() : undefined;
    if (result) return result;
    await follow(temporal, execution, isAtRest, signal);
  }
}

/** Until the execution has closed or, if it is one that stays, until the caller has no more to wait for. */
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
