import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { TRIGGER } from '../../workflow/wiring.js';
import { isTelling } from '../replay/assembly.js';
import {
  callsOf,
  type Place,
  type RecordedCall,
  type RecordedRun,
  type RecordedStep,
  type RecordedStore,
  type RecordedTask,
  usedBy,
} from '../replay/recorded-run.js';
import { type Path, partsOf } from '../replay/values.js';
import { type Disputed, pathTo } from './dispute.js';
import { type Attribution, named } from './report.js';

type FoundCause = Omit<Attribution['causes'][number], 'evidence'>;

export interface Appearance {
  readonly cause: Attribution['causes'][number];
  /** Set if the value first appears in a step's output. */
  readonly origin?: RecordedStep;
  readonly carriers: readonly RecordedStep[];
}

interface WrongValue {
  readonly shown: string;
  isIn(container: Json | undefined): boolean;
  /** Whether it holds both the right and the wrong value. An agent that saw both is at fault for its choice. */
  offersBoth(container: Json | undefined): boolean;
}

/** Follows a disputed value back, for as long as each step had been given it. */
export function firstAppearance(run: RecordedRun, { wrong, right, path, step: last, within }: Disputed): Appearance {
  const sought: WrongValue = {
    shown: JSON.stringify(wrong),
    isIn: (container) => mentions(container, wrong, path),
    offersBoth: (container) => right !== undefined && [wrong, right].every((value) => mentions(container, value, path)),
  };
  const start = last ?? (within as RecordedStep | RecordedCall);
  let trail = 'tool' in start ? trailOf(beforeCall(run, start, sought)) : fromStep(run, start, sought);
  // Whoever seems to have brought the value in may have taken it from shared state or memory.
  for (let place = placeOf(run, trail); place; ) {
    const stored = takenAt(run, place, sought);
    if (!stored || sought.offersBoth(stored.value)) break;
    const carriers = [...(trail.origin ? [trail.origin] : []), ...trail.carriers];
    const earlier = fromStore(run, stored, sought);
    trail = { ...earlier, carriers: [...earlier.carriers, ...carriers] };
    const next = earlier.cause.id === stored.id && stored.run === run.id ? stored : placeOf(run, earlier);
    place = next && next.seq < place.seq ? next : undefined;
  }
  return trail;
}

function trailOf(found: FoundCause, carriers: readonly RecordedStep[] = [], origin?: RecordedStep): Appearance {
  return { cause: { ...found, evidence: 'first-appearance' }, origin, carriers };
}

function placeOf({ places }: RecordedRun, { cause }: Appearance): Place | undefined {
  return cause.kind === 'source' ? undefined : places[cause.id];
}

/** The agent's first read of shared state or memory that held the value, as stored by another agent. */
function takenAt({ lookups }: RecordedRun, at: Place, { isIn }: WrongValue): RecordedStore | undefined {
  return lookups.find(
    ({ scope = at.scope, seq, stored }) =>
      scope === at.scope && seq < at.seq && stored.scope !== at.scope && isIn(stored.value),
  )?.stored;
}

function fromStore(run: RecordedRun, stored: RecordedStore, sought: WrongValue): Appearance {
  const { id, agent, label, scope, seq } = stored;
  if (stored.run !== run.id) {
    const message = `${sought.shown} came from the ${label}, which ${agent} stored in run ${stored.run}.`;
    return trailOf({ agent: null, step: label, id, kind: 'source', message });
  }
  const isEarlier = ({ id }: { readonly id: Id }): boolean => (run.places[id]?.seq ?? seq) < seq;
  const task = run.tasks.find(({ id }) => id === scope)?.content ?? run.trigger;
  const delegates = new Set(run.tasks.filter((task) => task.scope === scope).map(({ id }) => id));
  const giver = run.steps.findLast(
    (step) => isEarlier(step) && sought.isIn(step.output) && (delegates.has(step.scope) || sought.isIn(task)),
  );
  if (giver) return fromStep(run, giver, sought);
  const message = `It chose ${sought.shown} for the ${label}.`;
  const given = givenTo(run, scope, run.calls.filter(isEarlier), sought);
  return trailOf(given ?? { agent, step: label, id, kind: 'input', message });
}

function fromStep(run: RecordedRun, start: RecordedStep, sought: WrongValue): Appearance {
  const carriers: RecordedStep[] = [];
  for (let step = start; ; ) {
    const message = introducedBy(run, step, sought);
    if (message) return trailOf({ ...named(step), kind: 'step', input: step.input, message }, carriers, step);
    carriers.unshift(step);
    const earlier = giverOf(run, step, sought);
    if (!earlier) return trailOf(beforeStep(run, step, sought), carriers);
    step = earlier;
  }
}

/** Says how, if the step brought the value in. */
function introducedBy(
  run: RecordedRun,
  step: RecordedStep,
  { shown, isIn, offersBoth }: WrongValue,
): string | undefined {
  const heard = run.steps.filter(({ name }) => step.inner.includes(name)).map(({ output }) => output);
  const told = callsOf(run, step).filter((call) => !isIn(call.arguments));
  const seen = [step.input, ...told.map(({ result }) => result), ...heard];
  if (!seen.some(isIn)) return `${shown} first appears in its output.`;
  if (seen.some(offersBoth) && !offersBoth(step.output)) return `It had the right value too, and passed on ${shown}.`;
  return undefined;
}

/** Without a plan, a value can reach an input inside a text, where the wiring does not show it. */
function giverOf({ steps }: RecordedRun, step: RecordedStep, { isIn }: WrongValue): RecordedStep | undefined {
  const holders = steps.slice(0, Math.max(0, steps.indexOf(step))).filter(({ output }) => isIn(output));
  const wired = holders.findLast(({ name }) => usedBy(step).includes(name));
  return wired ?? (!step.planned && isIn(step.input) ? holders.at(-1) : undefined);
}

function beforeStep(run: RecordedRun, step: RecordedStep, sought: WrongValue): FoundCause {
  const place = run.steps.indexOf(step);
  const calls = [...run.calls.filter(({ after }) => after <= place), ...callsOf(run, step)];
  const found = fromOutside(run, calls, sought) ?? fromTask(run, step.scope, sought);
  const message = `${sought.shown} first appears in the input that was written for "${step.name}".`;
  return found ?? { agent: step.author ?? null, step: `${step.name} input`, id: step.id, kind: 'input', message };
}

/** No step before the call had the value in its output. */
function beforeCall(run: RecordedRun, call: RecordedCall, sought: WrongValue): FoundCause {
  const given = givenTo(run, call.scope, run.calls.slice(0, run.calls.indexOf(call)), sought);
  const message = `It chose ${sought.shown} for its call of "${call.tool}".`;
  return given ?? { agent: call.agent, step: call.tool, id: call.id, kind: 'input', message };
}

/** Where the value came from, if the agent had it in its task or from one of these calls. */
function givenTo(
  run: RecordedRun,
  scope: Id,
  calls: readonly RecordedCall[],
  sought: WrongValue,
): FoundCause | undefined {
  const task = run.tasks.find(({ id }) => id === scope)?.content;
  const seen = [task ?? run.trigger, ...calls.filter((call) => call.scope === scope).map(({ result }) => result)];
  const wasGiven = seen.some(sought.isIn) && !seen.some(sought.offersBoth);
  return wasGiven ? (fromOutside(run, calls, sought) ?? fromTask(run, scope, sought)) : undefined;
}

function fromOutside(
  { id, trigger }: RecordedRun,
  calls: readonly RecordedCall[],
  { shown, isIn }: WrongValue,
): FoundCause | undefined {
  const source = { agent: null, kind: 'source' } as const;
  if (isIn(trigger)) return { ...source, step: TRIGGER, id, message: `${shown} came with the trigger.` };
  // A tool that only repeats its arguments is no source.
  const call = calls.find(({ result, arguments: args }) => isIn(result) && !isIn(args));
  return call && { ...source, step: call.tool, id: call.id, message: `${shown} came from the tool "${call.tool}".` };
}

/** Walks up the delegations while each task holds the value, and gives the topmost such task. */
function fromTask({ tasks }: RecordedRun, scope: string, { shown, isIn }: WrongValue): FoundCause | undefined {
  let highest: RecordedTask | undefined;
  for (const task of tasks.toReversed())
    if (task.id === (highest?.scope ?? scope) && isIn(task.content)) highest = task;
  if (!highest) return undefined;
  const { id, from, agent } = highest;
  const message = `${shown} first appears in the input that it wrote for "${agent}".`;
  return { agent: from, step: `${agent} input`, id, kind: 'input', message };
}

/** As a value of its own, or as a whole word or number in a text. */
function mentions(container: Json | undefined, value: Json, usual: Path): boolean {
  if (container === undefined) return false;
  if (pathTo(container, value, usual)) return true;
  if (typeof value === 'object' || !isTelling(value)) return false;
  const literal = String(value).replaceAll(/[$()*+./?[\\\]^{|}]/g, '\\$&');
  const word = new RegExp(`(?<![\\p{L}\\p{N}]|\\d[.,])${literal}(?![\\p{L}\\p{N}]|[.,]\\d)`, 'u');
  return [...partsOf(container)].some(([, part]) => typeof part === 'string' && word.test(part));
}
