import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

const SLICE_MS = 5;
/** A read in the background rests this many times as long as it works, so it takes a fifth of one core. */
const REST_FACTOR = 4;
/** A slice that was spent waiting for a slow store earns no longer rest than this. */
const LONGEST_REST_MS = 1000;

/** Awaited between the steps of a long read. */
export type Pause = () => Promise<void> | undefined;

export interface Pace {
  /** Ends the read, with an error. */
  readonly stopping?: AbortSignal;
  /** Set while nobody waits for the result. It may change during the read. */
  isBackground?: boolean;
}

/** SQLite answers at once, so a long read would keep the gate waiting. */
export function pacing(pace: Pace = {}): Pause {
  let began = performance.now();
  return () => {
    const workedMs = performance.now() - began;
    if (workedMs < SLICE_MS) return undefined;
    pace.stopping?.throwIfAborted();
    const rest = pace.isBackground ? sleep(Math.min(workedMs * REST_FACTOR, LONGEST_REST_MS)) : nextTurn();
    return rest.then(() => {
      began = performance.now();
    });
  };
}
