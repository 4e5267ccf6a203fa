// A run's journal holds ids, numbers and states, and no payload, so a driver may keep it anywhere.
import type { Fold } from '../ledger/view.js';
import type { Body, Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';

export type StepState = Body<'transition'>['state'];
/** Delegations. */
export type Series = readonly Id[];
export type StepTerms = NonNullable<Body<'plan'>['steps']>[number];

export interface PlanNote extends Body<'plan'> {
  readonly id: Id;
  /** What people have made of a held plan, if that still counts. */
  readonly answer?: 'approved' | 'rejected';
}

/** Where a step's latest attempt stands. */
export interface StepNote {
  readonly state: StepState;
  /** The latest transition. While the step runs, this is its driver's lease. */
  readonly last: Id;
  readonly seq: number;
  readonly time: number;
  readonly delegation: Id;
  readonly attempt: number;
  /** The attempts since the worker last failed, this one included. Their calls are answered from the record. */
  readonly series: Series;
  /** The earlier series, each of which ended when the worker failed. */
  readonly failed: readonly Series[];
  readonly failures: number;
  readonly deadline: number;
  readonly until: number;
  readonly action?: Id;
  /** What a paused step's action still waits for. */
  readonly waitsFor?: 'approval' | 'settlement' | 'outcome';
  readonly reply?: Id;
  readonly final?: boolean;
}

/** What the workflow's own entries say. */
export interface Progress {
  readonly plans: readonly PlanNote[];
  readonly adopted?: Id;
  /** By number. A step that has not started has none. */
  readonly steps: Readonly<Record<number, StepNote>>;
}

export interface Journal extends Progress {
  readonly run: Id;
  readonly settings: Body<'workflow'>;
  /** Whether the run's authority is suspended, or has ended for good. */
  readonly standing: 'good' | 'suspended' | 'lost';
  readonly ended?: 'succeeded' | 'failed';
}

interface Folded {
  readonly plans: PlanNote[];
  adopted?: Id;
  readonly steps: Record<number, StepNote>;
}

export const progress: Fold<Folded> = {
  initial: () => ({ plans: [], steps: {} }),
  apply(state, entry) {
    const { plans, steps } = state;
    if (entry.kind === 'plan') plans.push({ ...entry.body, id: entry.id });
    if (entry.kind === 'transition') steps[entry.body.step] = noteAfter(steps[entry.body.step], entry);
    if (entry.kind === 'lease')
      steps[entry.body.step] = { ...(steps[entry.body.step] as StepNote), until: entry.body.until };
    if (entry.kind === 'adoption') {
      state.adopted = entry.body.plan;
      // A step that went back to the planner starts afresh under the new version.
      for (const [step, note] of Object.entries(steps)) if (note.state === 'returned') delete steps[Number(step)];
    }
    return state;
  },
};

function noteAfter(before: StepNote | undefined, entry: Entry<'transition'>): StepNote {
  const { id, seq, time, attempt = 1 } = entry;
  const { state, delegation, deadline = before?.deadline ?? time, until = time, action, final } = entry.body;
  return {
    ...{ state, last: id, seq, time, delegation, attempt, deadline, until, action, final },
    series: [...new Set([...(before && before.state !== 'failed' ? before.series : []), delegation])],
    failed: before?.state === 'failed' ? [...before.failed, before.series] : (before?.failed ?? []),
    failures: (before?.failures ?? 0) + Number(state === 'failed' || state === 'timed-out'),
    reply: entry.body.reply ?? before?.reply,
  };
}

export function adoptedPlan({ plans, adopted }: Progress): PlanNote | undefined {
  return plans.find(({ id }) => id === adopted);
}

/** The tries at the next version. */
export function triesSinceAdoption({ plans, adopted }: Progress): PlanNote[] {
  return plans.slice(plans.findIndex(({ id }) => id === adopted) + 1);
}
