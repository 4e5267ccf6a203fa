import { messageOf } from '../../model/errors.js';
import type { Json } from '../../model/json.js';
import { conform } from '../../workflow/worker.js';
import { type CheckResult, entryFor, ownCode, type RunCode, trustedCode } from '../replay/code.js';
import { lastStepOf, type RecordedRun, type RecordedStep } from '../replay/recorded-run.js';
import { isSame, spellField, valueAt } from '../replay/values.js';
import type { Disputed } from './dispute.js';
import type { World } from './worlds.js';

/** One thing that must hold for the outcome to be right. */
export interface Test {
  readonly name: string;
  /** The step whose output it judges. */
  readonly step: RecordedStep;
  /** Set if it also reads the outputs of the steps that came before. */
  readonly seesEarlier?: boolean;
  readonly readsInput?: boolean;
  passes(ended: { readonly input: Json; readonly output: Json }, outputs: Record<string, Json>): CheckResult;
}

export interface Judgement {
  readonly failures: readonly { readonly test: Test; readonly message: string }[];
  /** Why some tests could not be run. */
  readonly unknowns: readonly string[];
}

export function disputeTests(disputes: readonly Disputed[]): Test[] {
  return disputes.flatMap(({ step, path, wrong, right }): Test[] => {
    if (!step) return [];
    const passes: Test['passes'] = ({ output }) => {
      const value = valueAt(output, path);
      if (right === undefined) return !isSame(value, wrong) || `${JSON.stringify(wrong)} is wrong`;
      return isSame(value, right) || `${JSON.stringify(value)} should be ${JSON.stringify(right)}`;
    };
    return [{ name: `the dispute of ${spellField(path)} in "${step.name}"`, step, passes }];
  });
}

export function checkTests({ steps }: RecordedRun, code: RunCode): Test[] {
  return steps.flatMap((step): Test[] => {
    const passes = checkOf(code, step);
    return passes ? [{ name: `the check of "${step.name}"`, step, readsInput: true, passes }] : [];
  });
}

function checkOf(code: RunCode, step: RecordedStep): Test['passes'] | undefined {
  const check = entryFor(code.checks, step);
  if (check) return ({ input, output }) => check(input, output);
  const workers = [ownCode(code, step), trustedCode(code, step)].filter((one) => typeof one === 'object');
  const worker = workers.find(({ check }) => check);
  return (
    worker &&
    (async ({ input, output }) => worker.check?.(await conform(worker.input, input, 'input'), output) ?? false)
  );
}

/** The workflow's invariants after each step, as a live run checks them, and the module's own test of the output. */
export function outcomeTests(run: RecordedRun, { workflow, outcome }: RunCode): Test[] {
  const trigger = (): Json | undefined => {
    if (run.isTriggerErased) throw new Error('the trigger was erased');
    return structuredClone(run.trigger);
  };
  const tests = Object.entries(workflow?.invariants ?? {}).flatMap(([name, invariant]) =>
    run.steps.map((step): Test => {
      const about = { step: step.name, worker: step.planned?.worker ?? step.name };
      const passes: Test['passes'] = (ended, outputs) => invariant({ ...about, ...ended, outputs, trigger: trigger() });
      return { name: `the invariant "${name}"`, step, seesEarlier: true, readsInput: true, passes };
    }),
  );
  const last = lastStepOf(run);
  if (!outcome || !last) return tests;
  const passes: Test['passes'] = ({ output }, outputs) => outcome(output, { outputs, trigger: trigger() });
  return [...tests, { name: 'the test of the outcome', step: last, seesEarlier: true, passes }];
}

/** Where nothing else says what the right outcome is, it is the one that the trusted versions give. */
export function agreementTest(step: RecordedStep, right: Json): Test {
  const passes: Test['passes'] = ({ output }) => isSame(output, right) || `"${step.name}" gave another output`;
  return { name: 'agreement with the trusted versions', step, passes };
}

export function finishingTest(step: RecordedStep): Test {
  return { name: `the end of "${step.name}"`, step, passes: () => true };
}

/** A test that throws counts as unknown, not as failed. `untilFailure` stops at the first failure. */
export async function judge(tests: readonly Test[], world: World, untilFailure = false): Promise<Judgement> {
  const failures: Judgement['failures'][number][] = [];
  const unknowns = new Set<string>();
  for (const test of tests) {
    const answer = await answerOf(test, world).catch((error) => ({
      unknown: `${test.name} could not be run: ${messageOf(error)}`,
    }));
    if (typeof answer === 'object') unknowns.add(answer.unknown);
    else if (answer !== true) failures.push({ test, message: `${test.name} fails${answer ? `: ${answer}` : ''}` });
    if (untilFailure && failures.length > 0) break;
  }
  return { failures, unknowns: [...unknowns] };
}

async function answerOf(
  { step, readsInput, passes }: Test,
  world: World,
): Promise<boolean | string | { unknown: string }> {
  const ended = world.get(step.name) ?? { unknown: `"${step.name}" did not run` };
  if ('unknown' in ended) return { unknown: ended.unknown };
  if ('error' in ended) return ended.error;
  if (step.erased && readsInput) return { unknown: `the ${step.erased} of "${step.name}" was erased` };
  // Results are shared between replays, so the user's code gets copies. An unknown one matters only if it is read.
  const outputs: Record<string, Json> = {};
  let unknown: string | undefined;
  for (const [name, result] of world) {
    const get = (): Json | undefined => {
      if ('unknown' in result) unknown ??= result.unknown;
      return 'output' in result ? structuredClone(result.output) : undefined;
    };
    if (!('error' in result)) Object.defineProperty(outputs, name, { get, enumerable: true });
    if (name === step.name) break;
  }
  try {
    const answer = await passes(structuredClone(ended), outputs);
    if (unknown === undefined) return typeof answer === 'string' ? answer : answer === true;
  } catch (error) {
    if (unknown === undefined) throw error;
  }
  return { unknown };
}
