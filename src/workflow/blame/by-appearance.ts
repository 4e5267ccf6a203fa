import type { Json } from '../../model/json.js';
import { isTelling } from '../replay/assembly.js';
import {
  callsOf,
  type RecordedCall,
  type RecordedRun,
  type RecordedStep,
  type RecordedTask,
  usedBy,
} from '../replay/recorded-run.js';
import { type Path, partsOf } from '../replay/values.js';
import { TRIGGER } from '../wiring.js';
import { type Disputed, pathTo } from './disputed.js';
import { type Finding, named } from './report.js';

type Found = Omit<Finding['causes'][number], 'evidence'>;

export interface Trail {
  readonly cause: Finding['causes'][number];
  /** Set if the value first appears in a step's output. */
  readonly origin?: RecordedStep;
  readonly carriers: readonly RecordedStep[];
}

interface Sought {
  readonly shown: string;
  isIn(container: Json | undefined): boolean;
  /** Whoever read both values in one place, and kept the wrong one, was not misled but chose badly. */
  offersBoth(container: Json | undefined): boolean;
}

/** Follows a disputed value back, for as long as each step had been given it. */
export function firstAppearance(run: RecordedRun, { wrong, right, path, step: last, within }: Disputed): Trail {
  const sought: Sought = {
    shown: JSON.stringify(wrong),
    isIn: (container) => mentions(container, wrong, path),
    offersBoth: (container) => right !== undefined && [wrong, right].every((value) => mentions(container, value, path)),
  };
  const carriers: RecordedStep[] = [];
  const trail = (found: Found, origin?: RecordedStep): Trail => ({
    cause: { ...found, evidence: 'first-appearance' },
    origin,
    carriers,
  });
  const start = last ?? (within as RecordedStep | RecordedCall);
  if ('tool' in start) return trail(beforeCall(run, start, sought));

  for (let step = start; ; ) {
    const message = introducedBy(run, step, sought);
    if (message) return trail({ ...named(step), kind: 'step', input: step.input, message }, step);
    carriers.unshift(step);
    const earlier = giverOf(run, step, sought);
    if (!earlier) return trail(beforeStep(run, step, sought));
    step = earlier;
  }
}

/** Says how, if the step brought the value in. */
function introducedBy(run: RecordedRun, step: RecordedStep, { shown, isIn, offersBoth }: Sought): string | undefined {
  const heard = run.steps.filter(({ name }) => step.inner.includes(name)).map(({ output }) => output);
  const told = callsOf(run, step).filter((call) => !isIn(call.arguments));
  const seen = [step.input, ...told.map(({ result }) => result), ...heard];
  if (!seen.some(isIn)) return `${shown} first appears in its output.`;
  if (seen.some(offersBoth) && !offersBoth(step.output)) return `It had the right value too, and passed on ${shown}.`;
  return undefined;
}

/** Without a plan, a value can reach an input inside a text, where the wiring does not show it. */
function giverOf({ steps }: RecordedRun, step: RecordedStep, { isIn }: Sought): RecordedStep | undefined {
  const holders = steps.slice(0, Math.max(0, steps.indexOf(step))).filter(({ output }) => isIn(output));
  const wired = holders.findLast(({ name }) => usedBy(step).includes(name));
  return wired ?? (!step.planned && isIn(step.input) ? holders.at(-1) : undefined);
}

function beforeStep(run: RecordedRun, step: RecordedStep, sought: Sought): Found {
  const place = run.steps.indexOf(step);
  const calls = [...run.calls.filter(({ after }) => after <= place), ...callsOf(run, step)];
  const found = fromOutside(run, calls, sought) ?? fromTask(run, step.scope, sought);
  const message = `${sought.shown} first appears in the input that was written for "${step.name}".`;
  return found ?? { agent: step.author ?? null, step: `${step.name} input`, id: step.id, kind: 'input', message };
}

/** No step before the call had the value in its output. */
function beforeCall(run: RecordedRun, call: RecordedCall, sought: Sought): Found {
  const calls = run.calls.slice(0, run.calls.indexOf(call));
  const task = run.tasks.find(({ id }) => id === call.scope)?.content;
  const seen = [task ?? run.trigger, ...calls.filter(({ scope }) => scope === call.scope).map(({ result }) => result)];
  const wasGiven = seen.some(sought.isIn) && !seen.some(sought.offersBoth);
  const earlier = wasGiven ? (fromOutside(run, calls, sought) ?? fromTask(run, call.scope, sought)) : undefined;
  const message = `It chose ${sought.shown} for its call of "${call.tool}".`;
  return earlier ?? { agent: call.agent, step: call.tool, id: call.id, kind: 'input', message };
}

function fromOutside(
  { id, trigger }: RecordedRun,
  calls: readonly RecordedCall[],
  { shown, isIn }: Sought,
): Found | undefined {
  const source = { agent: null, kind: 'source' } as const;
  if (isIn(trigger)) return { ...source, step: TRIGGER, id, message: `${shown} came with the trigger.` };
  // A tool that only repeats its arguments is no source.
  const call = calls.find(({ result, arguments: args }) => isIn(result) && !isIn(args));
  return call && { ...source, step: call.tool, id: call.id, message: `${shown} came from the tool "${call.tool}".` };
}

/** The highest in the unbroken line of tasks that hold the value. */
function fromTask({ tasks }: RecordedRun, scope: string, { shown, isIn }: Sought): Found | undefined {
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
