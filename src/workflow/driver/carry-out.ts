import { messageOf } from '../../model/errors.js';
import { type Id, newId } from '../../model/ids.js';
import { exactJson } from '../../model/json.js';
import type { Proposed } from '../host/planning.js';
import type { Move } from '../next.js';
import type { Reasoning } from '../worker.js';
import type { Wait, Workflow } from '../workflow.js';
import { runAttempt } from './attempt.js';
import { thisProcess } from './holder.js';
import type { Port } from './port.js';
import { review } from './review.js';

export interface Driving {
  /** Stay with the run while it waits for a person. The default is to return, and to be resumed later. */
  readonly wait?: boolean;
  /** Told once of each thing that only a person can give. */
  readonly onWaiting?: (wait: Wait) => void;
  /** Sets the running steps aside once their calls have ended, and rejects. The run can be resumed. */
  readonly signal?: AbortSignal;
  /** How long a driver on another machine waits for this one, if it goes silent. The default is 30 seconds. */
  readonly leaseMs?: number;
}

export const LEASE_MS = 30_000;

/** Makes one move, given only ids. Making it twice, or in two places at once, is harmless. */
export async function carryOut(
  workflow: Workflow,
  port: Port,
  move: Move,
  driving: Driving,
  abandoned: readonly Id[] = [],
): Promise<void> {
  const { type, step = 0, after } = move;
  switch (type) {
    case 'plan':
      return port.make(move, { abandoned, proposed: await plan(workflow, port) });
    case 'audit': {
      const finished = await port.finishedStep(step, Object.keys(workflow.invariants ?? {}).length > 0);
      return port.make(move, { abandoned, review: await review(workflow, finished) });
    }
    case 'work': {
      const { leaseMs = LEASE_MS } = driving;
      const versions = Object.fromEntries(
        Object.entries(workflow.workers).map(([name, { version }]) => [name, version]),
      );
      const taken = await port.take({ id: newId(), step, after, abandoned, holder: thisProcess, leaseMs, versions });
      return taken && runAttempt(workflow, taken, { ...driving, leaseMs });
    }
    default:
      return port.make(move, { abandoned });
  }
}

async function plan({ planner }: Workflow, port: Port): Promise<Proposed> {
  const request = await port.planRequest();
  const causes: Id[] = [];
  const decide = async (reasoning: Reasoning): Promise<void> => void causes.push(await port.decide(reasoning));
  try {
    const made = typeof planner === 'function' ? await planner(request, { decide }) : planner;
    return { plan: exactJson(made ?? null, 'The plan'), causes };
  } catch (error) {
    return { error: messageOf(error), causes };
  }
}
