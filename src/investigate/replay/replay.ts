import { CustodyError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { ownCode, type RunCode } from './code.js';
import { callsOf, lastStepOf, type RecordedRun, type RecordedStep } from './recorded-run.js';
import { rerun, type StepInputs, type StepResult } from './rerun.js';
import { type Difference, differences } from './values.js';

export interface Replay {
  readonly id: string;
  readonly run: string;
  readonly step: string;
  readonly agent: string | null;
  readonly result: 'same' | 'different' | 'irreproducible';
  readonly differences: readonly Difference[];
  /** Set if it cannot be reproduced. */
  readonly reason?: 'unseeded' | 'erased' | 'no-code' | 'inconclusive';
  /** Why it cannot, or the error in which one side ended. */
  readonly message?: string;
  /** Set if the worker's version is not the one that ran. */
  readonly versions?: { readonly recorded: string; readonly replayed: string };
}

/** `id` is that of a decision, an output, or the delegation or handoff that led to one. */
export async function replayStep(run: RecordedRun, id: Id, code: RunCode): Promise<Replay> {
  const step = stepAt(run, id);
  const about = { id: step.id, run: run.id, step: step.name, agent: step.agent, differences: [] };
  const cannot = (reason: Replay['reason'], message: string): Replay => ({
    ...about,
    result: 'irreproducible',
    reason,
    message,
  });
  const own = ownCode(code, step);
  if (step.erased) return cannot('erased', `Its ${step.erased} was erased.`);
  if (step.irreproducible) return cannot('unseeded', 'A model sampled its output, and no seed was recorded.');
  if (!own)
    return cannot('no-code', `No code was given for it. Export it in \`steps\`, as "${step.keys.join('" or "')}".`);

  const replayed = await rerun(own, step, givenTo(run, step), callsOf(run, step));
  if ('unknown' in replayed) return cannot('inconclusive', `The replay is inconclusive: ${replayed.unknown}.`);
  const recorded = step.planned?.version;
  const isOther = typeof own !== 'function' && recorded !== undefined && own.version !== recorded;
  return { ...about, ...compare(step, replayed), versions: isOther ? { recorded, replayed: own.version } : undefined };
}

/** A workflow's run, and its closing reply, stand for the step that gave its output. */
export function stepAt(run: RecordedRun, id: Id): RecordedStep {
  const all = [...run.steps, ...run.asides];
  const step =
    all.find((one) => one.id === id) ??
    all.find(({ scope, isDecision }) => scope === id && !isDecision) ??
    (run.output !== undefined && [run.id, run.reply].includes(id) ? lastStepOf(run) : undefined);
  if (step) return step;
  throw new CustodyError(
    'invalid-input',
    `${id} has no recorded output. Give the id of a decision, a reply, a handoff, or a delegation that was answered.`,
  );
}

export function givenTo({ steps }: RecordedRun, { input, inner }: RecordedStep): StepInputs {
  const heard = steps.filter(({ name }) => inner.includes(name));
  return { input, replies: Object.fromEntries(heard.map(({ name, output }) => [name, output])) };
}

function compare(
  { output, error }: RecordedStep,
  replayed: Exclude<StepResult, { unknown: string }>,
): Pick<Replay, 'result' | 'differences' | 'message'> {
  const [now, failure]: [Json?, string?] = 'output' in replayed ? [replayed.output] : [undefined, replayed.error];
  const found = differences(output, now);
  if (found.length === 0 && error === failure) return { result: 'same', differences: [] };
  const failures = [error && `The step failed: ${error}`, failure && `The replay failed: ${failure}`];
  return { result: 'different', differences: found, message: failures.filter(Boolean).join(' ') || undefined };
}
