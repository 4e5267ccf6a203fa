import type { Json } from '../../model/json.js';
import { isTelling } from '../replay/assembly.js';
import { callsOf, type RecordedRun, type RecordedStep, usedBy } from '../replay/recorded-run.js';
import { type Path, partsOf } from '../replay/values.js';
import { TRIGGER } from '../wiring.js';
import { type Disputed, pathTo } from './disputed.js';
import { type Finding, named } from './report.js';

export interface Trail {
  readonly cause: Finding['causes'][number];
  /** Set if the value first appears in a step's output. */
  readonly origin?: RecordedStep;
  readonly carriers: readonly RecordedStep[];
}

/** Follows a disputed value back, for as long as each step had been given it. */
export function firstAppearance(run: RecordedRun, disputed: Disputed): Trail {
  const { wrong, right, path, within } = disputed;
  const has = (container: Json | undefined): boolean => mentions(container, wrong, path);
  const hasRight = (container: Json | undefined): boolean => right !== undefined && mentions(container, right, path);
  const shown = JSON.stringify(wrong);
  const carriers: RecordedStep[] = [];
  const found = (cause: Omit<Trail['cause'], 'evidence'>, origin?: RecordedStep): Trail => ({
    cause: { ...cause, evidence: 'first-appearance' },
    origin,
    carriers: carriers.toReversed(),
  });

  const inCall = within !== undefined && 'tool' in within;
  for (let step = disputed.step ?? (inCall ? undefined : within); step; ) {
    const current: RecordedStep = step;
    const used = run.steps.filter(({ name }) => usedBy(current).includes(name));
    const calls = callsOf(run, step);
    const seen = [
      step.input,
      ...calls.map(({ result }) => result),
      ...used.filter(({ name }) => current.inner.includes(name)).map(({ output }) => output),
    ];
    const about = { ...named(step), kind: 'step', input: step.input } as const;
    if (!seen.some(has)) return found({ ...about, message: `${shown} first appears in its output.` }, step);
    if (seen.some(hasRight) && !hasRight(step.output)) {
      return found({ ...about, message: `It had been given the right value too, and passed on ${shown}.` }, step);
    }
    carriers.push(step);
    step = used.findLast(({ output }) => has(output));
    if (!step && has(current.input) && !has(run.trigger) && !calls.some(({ result }) => has(result))) {
      const told = run.calls.find(({ result, after }) => after <= run.steps.indexOf(current) && has(result));
      const message = `${shown} first appears in the input that was written for "${current.name}".`;
      if (!told)
        return found({
          agent: current.author ?? null,
          step: `${current.name} input`,
          id: current.scope,
          kind: 'input',
          message,
        });
    }
  }

  const source = { agent: null, kind: 'source' } as const;
  const limit = inCall ? run.calls.indexOf(within) : run.calls.length;
  const call = run.calls.slice(0, limit).find(({ result }) => has(result));
  const sources = [run.trigger, ...run.calls.slice(0, limit).map(({ result }) => result)];
  if (inCall && carriers.length === 0 && (!sources.some(has) || sources.some(hasRight))) {
    const message = `It called "${within.tool}" with ${shown}, which no earlier step had given it.`;
    return found({ agent: within.agent, step: within.tool, id: within.id, kind: 'input', message });
  }
  if (has(run.trigger) || !call)
    return found({ ...source, step: TRIGGER, id: run.id, message: `${shown} came with the trigger.` });
  return found({ ...source, step: call.tool, id: call.id, message: `${shown} came from the tool "${call.tool}".` });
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
