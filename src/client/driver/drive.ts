import { setTimeout as sleep } from 'node:timers/promises';
import type { Id } from '../../model/ids.js';
import { keyOf, type Next } from '../../workflow/next.js';
import type { Wait } from '../../workflow/report.js';
import type { Workflow, WorkflowResult } from '../../workflow/workflow.js';
import type { DriverOptions } from './attempt.js';
import { carryOut } from './carry-out.js';
import type { DrivenRun } from './driven-run.js';

const POLL_MS = 200;
/** While only a person can move the run on. */
const IDLE_POLL_MS = 1000;

/** The embedded driver. It keeps nothing that the journal does not, so any number may start or stop at any moment. */
export async function drive(workflow: Workflow, run: DrivenRun, driving: DriverOptions): Promise<WorkflowResult> {
  const stop = new AbortController();
  const signal = driving.signal ? AbortSignal.any([driving.signal, stop.signal]) : stop.signal;
  const active = new Map<string, Promise<void>>();
  const onWaiting = once(driving.onWaiting);
  // Aborts when a move ends, which cuts the pause short. It is renewed before each survey, so no end is missed.
  let moved = new AbortController();
  const start = ({ moves }: Next, abandoned: readonly Id[]): void => {
    for (const move of moves) {
      const key = keyOf({ ...move, after: undefined });
      if (active.has(key)) continue;
      const work = carryOut(workflow, run, move, { ...driving, signal, onWaiting }, abandoned)
        .catch((error: unknown) => stop.abort(error))
        .finally(() => {
          active.delete(key);
          moved.abort();
        });
      active.set(key, work);
    }
  };
  try {
    for (;;) {
      signal.throwIfAborted();
      moved = new AbortController();
      const { journal, abandoned, upcoming } = await run.survey();
      for (const wait of upcoming.waitingFor) onWaiting(wait);
      start(upcoming, abandoned);
      const isAtRest = journal.ended || (!upcoming.isBusy && !driving.wait && active.size === 0);
      const result = isAtRest ? await run.result() : undefined;
      if (result) return result;
      await sleep(upcoming.isBusy ? POLL_MS : IDLE_POLL_MS, undefined, { signal: moved.signal }).catch(() => {});
    }
  } finally {
    stop.abort();
    await Promise.all(active.values());
  }
}

export function once(tell: DriverOptions['onWaiting']): (wait: Wait) => void {
  const told = new Set<string>();
  return (wait) => {
    if (told.has(wait.type + wait.id)) return;
    told.add(wait.type + wait.id);
    tell?.(wait);
  };
}
