import type { Id } from '../../model/ids.js';
import { keyOf, type Next } from '../next.js';
import type { Wait, Workflow, WorkflowResult } from '../workflow.js';
import { carryOut, type Driving } from './carry-out.js';
import type { Port } from './port.js';
import { survey } from './survey.js';

const POLL_MS = 200;
/** While only a person can move the run on. */
const IDLE_POLL_MS = 1000;

/** The embedded driver. It keeps nothing that the journal does not, so any number may start or stop at any moment. */
export async function drive(workflow: Workflow, port: Port, driving: Driving): Promise<WorkflowResult> {
  const stop = new AbortController();
  const signal = driving.signal ? AbortSignal.any([driving.signal, stop.signal]) : stop.signal;
  const active = new Map<string, Promise<void>>();
  const onWaiting = once(driving.onWaiting);
  const bell = new Bell();
  const start = ({ moves }: Next, abandoned: readonly Id[]): void => {
    for (const move of moves) {
      const key = keyOf({ ...move, after: undefined });
      if (active.has(key)) continue;
      const work = carryOut(workflow, port, move, { ...driving, signal, onWaiting }, abandoned)
        .catch((error: unknown) => stop.abort(error))
        .finally(() => {
          active.delete(key);
          bell.ring();
        });
      active.set(key, work);
    }
  };
  try {
    for (;;) {
      signal.throwIfAborted();
      const { journal, abandoned, upcoming } = await survey(port);
      for (const wait of upcoming.waitingFor) onWaiting(wait);
      start(upcoming, abandoned);
      const isAtRest = journal.ended || (!upcoming.isBusy && !driving.wait && active.size === 0);
      const result = isAtRest ? await port.result() : undefined;
      if (result) return result;
      await bell.wait(upcoming.isBusy ? POLL_MS : IDLE_POLL_MS);
    }
  } finally {
    stop.abort();
    await Promise.all(active.values());
  }
}

export function once(tell: Driving['onWaiting']): (wait: Wait) => void {
  const told = new Set<string>();
  return (wait) => {
    if (told.has(wait.type + wait.id)) return;
    told.add(wait.type + wait.id);
    tell?.(wait);
  };
}

/** A ring that comes while nobody waits ends the next wait at once. */
class Bell {
  #hasRung = false;
  #wake: (() => void) | undefined;

  ring(): void {
    this.#hasRung = true;
    this.#wake?.();
  }

  async wait(ms: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    if (!this.#hasRung) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        timer = setTimeout(resolve, ms);
      });
    }
    clearTimeout(timer);
    this.#hasRung = false;
  }
}
