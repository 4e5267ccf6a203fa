import type { Id } from '../../model/ids.js';
import type { AttemptRecord, StepRecord, WorkflowRecord } from '../../workflow/report.js';
import { feedersOf } from '../../workflow/wiring.js';
import { decisionStep, type Steps } from './library-steps.js';
import type { RecordedStep } from './recorded-run.js';
import type { TimelineStep } from './timeline.js';

/** Each step of the plan is its last attempt. One that has not ended is left out. */
export function planSteps({ steps: planned }: WorkflowRecord, timeline: readonly TimelineStep[]): Steps {
  const moments = new Map(timeline.map((moment) => [moment.id, moment]));
  const sampled = new Set(timeline.filter(({ irreproducible }) => irreproducible).map(({ scope }) => scope));
  const attempts = planned.flatMap((step) =>
    step.attempts.filter(hasEnded).map((attempt) => ({
      isLast: attempt === step.attempts.at(-1),
      step: { ...stepOf(step, attempt, moments), irreproducible: sampled.has(attempt.delegation) },
    })),
  );
  // A step starts only once its feeders have ended, so the order of starting is one in which they can be run again.
  const places = new Map(timeline.map(({ id }, at) => [id, at]));
  attempts.sort((a, b) => Number(places.get(a.step.scope)) - Number(places.get(b.step.scope)));
  const decisions = timeline.filter(({ kind }) => kind === 'decision').map(decisionStep);
  return {
    steps: attempts.filter(({ isLast }) => isLast).map(({ step }) => step),
    asides: [...attempts.filter(({ isLast }) => !isLast).map(({ step }) => step), ...decisions],
  };
}

function hasEnded({ reply, state }: AttemptRecord): boolean {
  return reply !== undefined || state === 'failed' || state === 'timed-out';
}

function stepOf(record: StepRecord, attempt: AttemptRecord, moments: ReadonlyMap<Id, TimelineStep>): RecordedStep {
  const { state: _, attempts: __, ...planned } = record;
  const { delegation, reply, calls, seed, version, message, state } = attempt;
  const [given, answered] = [moments.get(delegation), moments.get(reply ?? '')];
  return {
    ...{ name: planned.id, id: reply ?? delegation, scope: delegation, agent: planned.agent, author: given?.from },
    ...{ attempt: attempt.attempt, seed, calls, planned: { ...planned, version } },
    keys: [...new Set([planned.id, planned.worker, planned.agent])],
    input: given?.task ?? null,
    output: answered?.content,
    error: reply ? undefined : typeof message === 'string' ? message : state,
    erased: given?.erased?.includes('task') ? 'input' : answered?.erased?.includes('content') ? 'output' : undefined,
    feeders: feedersOf(planned),
    inner: [],
  };
}
