import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { CustodyError } from '../model/errors.js';
import type { proposeAction } from '../operations/actions.js';
import type { Proposed } from './run.js';

export type GateAnswer = z.output<typeof proposeAction.output>;
export type PendingAnswer = Extract<GateAnswer, { status: 'pending' }>;
export type FinalAnswer = Exclude<GateAnswer, PendingAnswer>;

const FIRST_POLL_MS = 20;
const LONGEST_POLL_MS = 500;

/**
 * The first answer that is not `pending`, or the latest once `waitMs` is up. A person may take hours, so it asks on
 * through an outage, until the action's own deadline.
 * `ask` must be harmless to repeat.
 */
export async function pollWhilePending(
  first: GateAnswer,
  ask: () => Promise<GateAnswer>,
  {
    signal,
    warn,
    waitMs = Number.POSITIVE_INFINITY,
  }: { signal?: AbortSignal; warn: (message: string) => void; waitMs?: number },
): Promise<GateAnswer> {
  const end = performance.now() + waitMs;
  let answer = first;
  let isAway = false;
  for (let pollMs = FIRST_POLL_MS; answer.status === 'pending'; pollMs = Math.min(pollMs * 2, LONGEST_POLL_MS)) {
    if (performance.now() + pollMs > end) break;
    await sleep(pollMs, undefined, { signal });
    const pending: PendingAnswer = answer;
    try {
      answer = await ask();
      isAway = false;
    } catch (error) {
      if (!isTransient(error)) throw error;
      if (!(Date.now() < Date.parse(pending.deadline))) throw pastDeadline(pending, error);
      if (!isAway)
        warn(`Action ${pending.id} waits for Custody to return, until ${pending.deadline}. ${error.message}`);
      isAway = true;
    }
  }
  return answer;
}

/** If the committer may have run the tool, "try again later" would invite a second effect. */
function pastDeadline({ id, executor }: PendingAnswer, cause: CustodyError): CustodyError {
  if (executor !== 'committer') return cause;
  const message = `The committer may have run action ${id}. Ask for its outcome before repeating it. ${cause.message}`;
  return new CustodyError('unknown-outcome', message, { cause });
}

/** For an action that the committer runs, which is never `admitted` to its proposer. */
export function asProposed({ status, ...rest }: GateAnswer): Proposed {
  return { ...rest, outcome: status } as Proposed;
}

/** Unavailable for good, so not worth waiting for. */
export class ClosedError extends CustodyError {
  constructor() {
    super('unavailable', 'This Custody has been closed.');
  }
}

/** Whether the store or the server is away or busy, so that the same request may succeed later. */
export function isTransient(error: unknown): error is CustodyError {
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
      if (!isTransient(error) || stop.aborted) throw error;
      onFailure(error);
      await sleep(RETRY_MS);
    }
  }
}
