import { messageOf } from '../../model/errors.js';
import { type Id, newId } from '../../model/ids.js';
import { exactJson } from '../../model/json.js';
import { decideAsPlanner, getFinishedStep, getPlanRequest, makeMove, takeStep } from '../../operations/driving.js';
import type { Review } from '../../workflow/host/auditing.js';
import type { Proposed } from '../../workflow/host/planning.js';
import type { Move } from '../../workflow/next.js';
import type { Reasoning } from '../../workflow/worker.js';
import type { Workflow } from '../../workflow/workflow.js';
import { unlessDenied } from '../denied-error.js';
import { type DriverOptions, StepAttempt } from './attempt.js';
import type { DrivenRun } from './driven-run.js';
import { thisProcess } from './holder.js';
import { review } from './review.js';

export const LEASE_MS = 30_000;

/** Makes one move, given only ids. Making it twice, or in two places at once, is harmless. */
export async function carryOut(
  workflow: Workflow,
  run: DrivenRun,
  move: Move,
  driving: DriverOptions,
  abandoned: readonly Id[] = [],
): Promise<void> {
  const { type, step = 0, after } = move;
  const make = async (details?: { proposed?: Proposed; review?: Review }): Promise<void> => {
    const made = { id: newId(), type: type as Exclude<typeof type, 'work'>, step: move.step, after, abandoned };
    await run.call(makeMove, { ...made, ...details });
  };
  switch (type) {
    case 'plan':
      return make({ proposed: await plan(workflow, run) });
    case 'audit': {
      const withOthers = Object.keys(workflow.invariants ?? {}).length > 0;
      const finished = await run.call(getFinishedStep, { step, withOthers });
      return make({ review: await review(workflow, finished) });
    }
    case 'work': {
      const { leaseMs = LEASE_MS } = driving;
      const versions = Object.fromEntries(
        Object.entries(workflow.workers).map(([name, { version }]) => [name, version]),
      );
      const taking = { id: newId(), step, after, abandoned, driver: thisProcess, leaseMs, versions };
      const { taken } = await run.call(takeStep, taking);
      return taken && new StepAttempt(workflow, run, taken, { ...driving, leaseMs }).run();
    }
    default:
      return make();
  }
}

async function plan({ planner }: Workflow, run: DrivenRun): Promise<Proposed> {
  const request = await run.call(getPlanRequest, {});
  const causes: Id[] = [];
  const decide = async (reasoning: Reasoning): Promise<void> => {
    causes.push(unlessDenied(await run.call(decideAsPlanner, { ...reasoning, id: newId() })).id);
  };
  try {
    const made = typeof planner === 'function' ? await planner(request, { decide }) : planner;
    return { plan: exactJson(made ?? null, 'The plan'), causes };
  } catch (error) {
    return { error: messageOf(error), causes };
  }
}
