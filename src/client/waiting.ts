import { setTimeout as sleep } from 'node:timers/promises';
import type { z } from 'zod';
import { CustodyError } from '../model/errors.js';
import type { proposeAction } from '../operations/actions.js';
import { isPassing } from './outage.js';
import type { Proposed } from './run.js';

export type Progress = z.output<typeof proposeAction.output>;
export type Pending = Extract<Progress, { status: 'pending' }>;
export type Answer = Exclude<Progress, Pending>;

interface Waiting {
  /** Must be harmless to repeat. */
  readonly ask: () => Promise<Progress>;
  readonly signal?: AbortSignal;
  /** Told once of each outage. */
  readonly warn?: (message: string) => void;
}

const FIRST_POLL_MS = 20;
const LONGEST_POLL_MS = 500;

/**
 * The first answer that is not `pending`, or the latest once `waitMs` is up. A person may take hours, so it asks on
 * through an outage, until the action's own deadline.
 */
export function answerAfter(first: Progress, waiting: Waiting): Promise<Answer>;
export function answerAfter(first: Progress, waiting: Waiting, waitMs: number): Promise<Progress>;
export async function answerAfter(
  first: Progress,
  { ask, signal, warn }: Waiting,
  waitMs = Number.POSITIVE_INFINITY,
): Promise<Progress> {
  const end = performance.now() + waitMs;
  let answer = first;
  let isAway = false;
  for (let pollMs = FIRST_POLL_MS; answer.status === 'pending'; pollMs = Math.min(pollMs * 2, LONGEST_POLL_MS)) {
    if (performance.now() + pollMs > end) break;
    await sleep(pollMs, undefined, { signal });
    const pending: Pending = answer;
    try {
      answer = await ask();
      isAway = false;
    } catch (error) {
      if (!isPassing(error)) throw error;
      if (!(Date.now() < Date.parse(pending.deadline))) throw pastDeadline(pending, error);
      if (!isAway)
        warn?.(`Action ${pending.id} waits for Custody to return, until ${pending.deadline}. ${error.message}`);
      isAway = true;
    }
  }
  return answer;
}

/** "Try again later" would invite a second effect where the committer may have brought the first. */
function pastDeadline({ id, executor }: Pending, cause: CustodyError): CustodyError {
  if (executor !== 'committer') return cause;
  const message = `The committer may have run action ${id}. Ask for its outcome before repeating it. ${cause.message}`;
  return new CustodyError('unknown-outcome', message, { cause });
}

/** For an action that the committer runs, which is never `admitted` to its proposer. */
export function asProposed({ status, ...rest }: Answer): Proposed {
  return { ...rest, outcome: status } as Proposed;
}
