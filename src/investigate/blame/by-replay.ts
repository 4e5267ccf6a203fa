import { type RecordedRun, type RecordedStep, upstreamOf } from '../replay/recorded-run.js';
import { differences, isSame } from '../replay/values.js';
import { type MinimalSets, minimalSets, type TryCorrection } from './minimal-sets.js';
import { type Attribution, named } from './report.js';
import { judge, type Test } from './tests.js';
import type { Worlds } from './worlds.js';

export interface Replayed extends Attribution {
  readonly replays: number;
  /** Steps whose trusted version gives the very output that they gave. */
  readonly cleared: readonly RecordedStep[];
  /** Whether every step that bears on the outcome can be corrected, and no correction mends it. */
  readonly isBeyondSteps: boolean;
}

/** Puts trusted versions in the steps' places, runs the rest, and tests the outcome, at most `budget` times. */
export async function byReplay(
  run: RecordedRun,
  worlds: Worlds,
  tests: readonly Test[],
  budget: number,
): Promise<Replayed> {
  const steps = bearingOn(run, tests);
  const trials = new Trials(worlds, steps, tests, budget);
  await worlds.imagine(steps, []);
  const cleared = steps.filter((step) => worlds.canCorrect(step) && !worlds.suspects.has(step.name));
  const { sets, isComplete } = await searchAll(worlds, steps, trials.trial, budget);

  const culprits = steps.filter(({ name }) => sets.some((set) => set.includes(name)));
  const uncorrectable = steps.filter((step) => !worlds.canCorrect(step) && !step.relay);
  const isExact = isComplete && trials.unknowns.size === 0;
  return {
    causes: await Promise.all(culprits.map((step) => causeAt(worlds, step, sets))),
    sets,
    carriers: await carriersOf(worlds, steps, sets, culprits),
    isExact,
    replays: trials.count,
    cleared,
    isBeyondSteps: tests.length > 0 && isExact && sets.length === 0 && uncorrectable.length === 0,
    assumed: assumptions(worlds, steps),
    missing: [
      ...(isComplete ? [] : [`More replays: ${budget} did not cover every set of ${worlds.suspects.size} suspects.`]),
      ...[...trials.unknowns].map((reason) => `A conclusive replay: ${reason}.`),
      ...(uncorrectable.length > 0 ? [`A trusted version of ${listed(uncorrectable)}.`] : []),
    ],
  };
}

export function bearingOn(run: RecordedRun, tests: readonly Test[]): RecordedStep[] {
  const reach = run.steps.findLastIndex((step) => tests.some((test) => test.seesEarlier && test.step === step));
  const judged = [...run.steps.slice(0, reach + 1), ...tests.map(({ step }) => step)];
  return upstreamOf(
    run,
    judged.map(({ name }) => name),
  );
}

class Trials {
  readonly unknowns = new Set<string>();
  readonly trial: TryCorrection;
  readonly #results = new Map<string, Awaited<ReturnType<TryCorrection>>>();

  constructor(worlds: Worlds, steps: readonly RecordedStep[], tests: readonly Test[], budget: number) {
    this.trial = async (corrected) => {
      const key = JSON.stringify(corrected);
      const known = this.#results.get(key);
      if (known || this.count >= budget) return known ?? 'spent';
      const { failures, unknowns } = await judge(tests, await worlds.imagine(steps, corrected), true);
      const result = failures.length > 0 ? 'wrong' : unknowns.length > 0 ? 'inconclusive' : 'mended';
      if (result === 'inconclusive') this.unknowns.add(unknowns[0] as string);
      this.#results.set(key, result);
      return result;
    };
  }

  get count(): number {
    return this.#results.size;
  }
}

/** A step can be right on the input that it had and wrong on a corrected one, so a search can turn up new suspects. */
async function searchAll(
  worlds: Worlds,
  steps: readonly RecordedStep[],
  trial: TryCorrection,
  budget: number,
): Promise<MinimalSets> {
  for (;;) {
    const suspects = steps.map(({ name }) => name).filter((name) => worlds.suspects.has(name));
    const known = worlds.suspects.size;
    const search = await minimalSets(suspects, trial, budget);
    if (worlds.suspects.size === known || !search.isComplete) return search;
  }
}

async function causeAt(
  worlds: Worlds,
  step: RecordedStep,
  sets: MinimalSets['sets'],
): Promise<Attribution['causes'][number]> {
  const suffices = sets.some((set) => set.length === 1 && set[0] === step.name);
  const trusted = await worlds.trustedResult(step);
  const found = 'output' in trusted ? differences(step.output, trusted.output) : undefined;
  const message =
    found?.length === 0
      ? 'It was right on the input that it had, and goes wrong on a corrected one.'
      : `With its trusted version in its place${suffices ? '' : ', and the rest of its set corrected too'}, the outcome is mended.`;
  return { ...named(step), kind: 'step', evidence: 'replay', message, input: step.input, differences: found };
}

async function carriersOf(
  worlds: Worlds,
  steps: readonly RecordedStep[],
  sets: MinimalSets['sets'],
  culprits: readonly RecordedStep[],
): Promise<RecordedStep[]> {
  const changed = new Set<RecordedStep>();
  for (const set of sets) {
    const world = await worlds.imagine(steps, set);
    for (const step of steps) {
      const result = world.get(step.name);
      if (result && 'output' in result && !isSame(result.output, step.output)) changed.add(step);
    }
  }
  return steps.filter((step) => changed.has(step) && !culprits.includes(step));
}

function assumptions({ imitated, suspects }: Worlds, steps: readonly RecordedStep[]): string[] {
  const copied = steps.filter(({ name }) => imitated.has(name));
  const isInferred = suspects.size > 0 && steps.some(({ assembly, feeders }) => assembly && feeders.length > 0);
  return [
    ...(copied.length > 0
      ? [`On another input, ${listed(copied)} would differ from the trusted version just as recorded.`]
      : []),
    ...(isInferred
      ? ['The run had no plan, so an input is taken to come from the earlier output with the same value.']
      : []),
  ];
}

export function listed(steps: readonly RecordedStep[]): string {
  return new Intl.ListFormat('en-GB').format(steps.map(({ name }) => `"${name}"`));
}
