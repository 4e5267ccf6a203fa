// The state machines. A driver asks this function what to do, and the ledger asks it again before it records the move.

import type { Id } from '../model/ids.js';
import { adoptedPlan, type Journal, type StepNote, type StepTerms, triesSinceAdoption } from './journal.js';
import type { RunState, Wait } from './report.js';

export type Failure = 'no-plan' | 'plan-expired' | 'step-failed' | 'too-many-amendments' | 'authority-lost';

export interface Move {
  readonly type: 'plan' | 'adopt' | 'work' | 'time-out' | 'audit' | 'end';
  readonly step?: number;
  /** What it follows from: the latest plan, or the step's latest transition. */
  readonly after?: Id;
  /** Why an `end` is not a success. */
  readonly failure?: Failure;
}

export interface Next {
  readonly state: RunState;
  /** They are independent of each other. */
  readonly moves: readonly Move[];
  readonly waitingFor: readonly Wait[];
  /** Whether the run can get further with no person's help, now or in time. */
  readonly isBusy: boolean;
}

interface Standing {
  readonly terms: StepTerms;
  readonly note?: StepNote;
}

/** `abandoned` are leases whose drivers are known to be dead, which need not be waited out. */
export function next(journal: Journal, now: number, abandoned: readonly Id[] = []): Next {
  const { run, ended, standing } = journal;
  if (ended) return { state: ended, moves: [], waitingFor: [], isBusy: false };
  if (standing === 'lost') return doing('running', { type: 'end', failure: 'authority-lost' });
  if (standing === 'suspended') return { ...waiting({ type: 'resumption', id: run }), state: 'halted' };
  const plan = adoptedPlan(journal);
  if (!plan) return planning(journal, now);

  const steps = (plan.steps ?? []).map((terms) => ({ terms, note: journal.steps[terms.step] }));
  const isLeased = ({ note }: Standing): boolean =>
    note?.state === 'running' && now < note.until && !abandoned.includes(note.last);
  const failed = steps.find(hasFailed);
  if (failed) {
    if (steps.some(isLeased)) return doing('running');
    return doing('running', auditOf(steps) ?? { type: 'end', failure: 'step-failed', step: failed.terms.step });
  }
  if (steps.every(({ note }) => note?.state === 'succeeded')) return doing('running', { type: 'end' });

  const isAmending = steps.some(({ note }) => note?.state === 'returned');
  if (!isAmending || steps.some(isUnderWay)) return working(journal, steps, { now, isLeased, isAmending });
  if (plan.version <= journal.settings.amendments) return planning(journal, now);
  return doing('running', { type: 'end', failure: 'too-many-amendments' });
}

export function keyOf({ type, step, after }: Move): string {
  return [type, step, after].join();
}

function planning(journal: Journal, now: number): Next {
  const tries = triesSinceAdoption(journal);
  const latest = tries.at(-1);
  if (latest?.verdict === 'accepted' || latest?.answer === 'approved')
    return doing('planning', { type: 'adopt', after: latest.id });
  if (latest?.verdict === 'held' && !latest.answer) {
    if (now < (latest.expires ?? 0)) return waiting({ type: 'plan-approval', id: latest.id });
    return doing('planning', { type: 'end', failure: 'plan-expired' });
  }
  if (tries.length >= journal.settings.tries) return doing('planning', { type: 'end', failure: 'no-plan' });
  return doing('planning', { type: 'plan', after: journal.plans.at(-1)?.id });
}

interface Moment {
  readonly now: number;
  readonly isLeased: (step: Standing) => boolean;
  /** No new step starts while the plan waits to be amended. */
  readonly isAmending: boolean;
}

function working(journal: Journal, steps: readonly Standing[], { now, isLeased, isAmending }: Moment): Next {
  const audit = auditOf(steps);
  const moves: Move[] = audit ? [audit] : [];
  const waitingFor: Wait[] = [];
  let room = journal.settings.concurrency - steps.filter(isLeased).length;
  let isBusy = false;
  for (const standing of steps) {
    const { terms, note } = standing;
    const at = { step: terms.step, after: note?.last };
    if (note?.waitsFor === 'approval' && now >= note.deadline) {
      moves.push({ type: 'time-out', ...at });
    } else if (note?.waitsFor === 'approval' || note?.waitsFor === 'settlement') {
      waitingFor.push({ type: note.waitsFor, id: note.action as Id });
    } else if (isLeased(standing) || note?.waitsFor || now < retryTime(standing)) {
      isBusy = true;
    } else if (note ? isUnderWay(standing) && note.state !== 'replied' : !isAmending && isFed(journal, terms)) {
      // Nothing starts while an output waits for its checks, since they may halt the run.
      if (!audit && room-- > 0) moves.push({ type: 'work', ...at });
    }
  }
  isBusy ||= moves.length > 0;
  return { state: isBusy ? 'running' : 'waiting', moves, waitingFor, isBusy };
}

/** One at a time, in the order of the replies, so that each output is compared with all those before it. */
function auditOf(steps: readonly Standing[]): Move | undefined {
  const replied = steps.filter(({ note }) => note?.state === 'replied');
  const [first] = replied.sort((a, b) => (a.note?.seq ?? 0) - (b.note?.seq ?? 0));
  return first && { type: 'audit', step: first.terms.step, after: first.note?.last };
}

function isFed({ steps }: Journal, { needs }: StepTerms): boolean {
  return needs.every((need) => steps[need]?.state === 'succeeded');
}

function isUnderWay({ note }: Standing): boolean {
  return note !== undefined && note.state !== 'succeeded' && note.state !== 'returned';
}

function hasFailed({ terms, note }: Standing): boolean {
  return note !== undefined && (note.final === true || note.failures > terms.retries);
}

function retryTime({ terms, note }: Standing): number {
  if (note?.state !== 'failed' && note?.state !== 'timed-out') return 0;
  return note.time + terms.retryDelayMs * 2 ** (note.failures - 1);
}

function doing(state: RunState, ...moves: Move[]): Next {
  return { state, moves, waitingFor: [], isBusy: true };
}

function waiting(wait: Wait): Next {
  return { state: 'waiting', moves: [], waitingFor: [wait], isBusy: false };
}
