import { setTimeout as sleep } from 'node:timers/promises';
import { CustodyError } from '../model/errors.js';

/** Unavailable for good, so not worth waiting for. */
export class ClosedError extends CustodyError {
  constructor() {
    super('unavailable', 'This Custody has been closed.');
  }
}

/** Whether the store or the server is away or busy, so that the same request may succeed later. */
export function isPassing(error: unknown): error is CustodyError {
  if (!(error instanceof CustodyError) || error instanceof ClosedError) return false;
  return error.code === 'unavailable' || error.code === 'overloaded';
}

const RETRY_MS = 250;

/** Repeats a request that is harmless to repeat, for as long as an outage lasts. After `stop` it throws the failure. */
export async function throughOutage<T>(
  request: () => Promise<T>,
  stop: AbortSignal,
  onFailure: (error: CustodyError) => void,
): Promise<T> {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (!isPassing(error) || stop.aborted) throw error;
      onFailure(error);
      await sleep(RETRY_MS);
    }
  }
}
