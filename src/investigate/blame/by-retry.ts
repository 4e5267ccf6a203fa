import { canonicalJson } from '../../model/json.js';
import type { RecordedCall, RecordedRun } from '../replay/recorded-run.js';
import type { Attribution } from './report.js';

export interface Repeat {
  readonly cause: Attribution['causes'][number];
  /** Why the record cannot show that the write took effect twice. Absent if it certainly did. */
  readonly doubt?: string;
}

/** Writes to state that a retry doubled, and calls that it made again, where the earlier attempt had its effect or may have had it. */
export function repeatedWrites({ calls, rewrites }: RecordedRun): Repeat[] {
  const earlier = new Map<string, RecordedCall[]>();
  const repeats = new Map<string, Repeat>();
  for (const call of calls) {
    if (call.repeating === 'harmless' || call.isErased || call.outcome === 'denied') continue;
    const key = canonicalJson([call.step ?? call.agent, call.tool, call.arguments]);
    const alike = earlier.get(key) ?? [];
    const tried = alike.filter(({ attempt }) => attempt < call.attempt);
    const first = tried.find(({ outcome }) => outcome === 'ok') ?? tried[0];
    alike.push(call);
    earlier.set(key, alike);
    if (!first || call.outcome !== 'ok') continue;
    const repeat = repeatOf(first, call);
    const known = repeats.get(repeat.cause.step);
    if (!known || (known.doubt && !repeat.doubt)) repeats.set(repeat.cause.step, repeat);
  }
  for (const { id, key, message } of rewrites) {
    const step = `retry of record "${key}"`;
    if (!repeats.has(step))
      repeats.set(step, { cause: { agent: null, step, id, kind: 'retry', evidence: 'record', message } });
  }
  return [...repeats.values()];
}

function repeatOf(first: RecordedCall, again: RecordedCall): Repeat {
  const { id, step, tool, attempt, repeating } = again;
  const message = `Attempt ${attempt} called "${tool}" again with the arguments of ${first.id}, which ended as "${first.outcome}".`;
  const cause = {
    agent: null,
    step: `retry of ${step ?? tool}`,
    id,
    kind: 'retry',
    message,
    input: again.arguments,
  } as const;
  if (repeating === 'doubles' && first.outcome === 'ok') return { cause: { ...cause, evidence: 'record' } };
  const doubt =
    first.outcome === 'ok'
      ? `A contract that says whether "${tool}" writes: a retry called it twice.`
      : `Whether the call ${first.id} of "${tool}" had its effect, since a retry made it again.`;
  return { cause: { ...cause, evidence: 'elimination' }, doubt };
}
