import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 5;

/** Awaited between the steps of a long read. */
export type Pause = () => Promise<void> | undefined;

/** SQLite answers at once, so a long read would keep the gate waiting. It throws once `stopping` is aborted. */
export function pacing(stopping?: AbortSignal): Pause {
  let due = performance.now() + SLICE_MS;
  return () => {
    if (performance.now() < due) return undefined;
    stopping?.throwIfAborted();
    return nextTurn().then(() => {
      due = performance.now() + SLICE_MS;
    });
  };
}
