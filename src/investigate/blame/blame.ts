import { TRIGGER } from '../../workflow/wiring.js';
import type { RunCode } from '../replay/code.js';
import { lastStepOf, type RecordedRun } from '../replay/recorded-run.js';
import { spellField } from '../replay/values.js';
import { byChecks, byFailure, capitalised } from './by-checks.js';
import { bearingOn, byReplay, type Replayed } from './by-replay.js';
import { type Repeat, repeatedWrites } from './by-retry.js';
import { byValues } from './by-values/by-values.js';
import { type Disputed, disputedIn } from './dispute.js';
import { type Attribution, type Blame, type Named, named } from './report.js';
import { shapleyShares } from './shapley.js';
import { agreementTest, checkTests, disputeTests, finishingTest, judge, outcomeTests, type Test } from './tests.js';
import { recordedWorld, Worlds } from './worlds.js';

/** Enough to try every set of ten suspects. */
export const DEFAULT_BUDGET = 1024;

const NO_TEST =
  'Something that says what is wrong: a dispute, or a module with checks, a test of the outcome or trusted steps.';
const NOTHING: Attribution = { causes: [] };

interface Inquiry {
  readonly run: RecordedRun;
  readonly code: RunCode;
  readonly disputes: readonly Disputed[];
  readonly tests: readonly Test[];
  readonly repeats: readonly Repeat[];
}

/** Finds what is wrong with a run, then names the steps that caused it, from the strongest evidence available. */
export async function blameRun(run: RecordedRun, code: RunCode, budget = DEFAULT_BUDGET): Promise<Blame> {
  const worlds = new Worlds(run, code);
  const disputes = disputedIn(run);
  const { tests, untested } = await testsOf(run, code, disputes, worlds);
  const inquiry = { run, code, disputes, tests, repeats: repeatedWrites(run) };
  const { failures, unknowns } = await judge(tests, recordedWorld(run));
  const symptoms = symptomsOf(
    inquiry,
    failures.map(({ message }) => message),
  );
  const about = { run: run.id, symptoms, tests: testNames(inquiry, failures.length > 0), budget };

  if (symptoms.length === 0) {
    const missing = [...untested, ...unknowns].map((reason) => `A test that can be run: ${reason}.`);
    if (tests.length === 0 && missing.length === 0) missing.push(NO_TEST);
    const verdict = missing.length === 0 ? 'clean' : 'undetermined';
    const doubts = inquiry.repeats.flatMap(({ doubt }) => doubt ?? []);
    return {
      ...report({ causes: [], missing: [...missing, ...doubts], isExact: verdict === 'clean' }),
      ...about,
      verdict,
      replays: 0,
    };
  }
  const replayed = await byReplay(run, worlds, failures.length > 0 ? tests : [], budget);
  const finding = await weigh(inquiry, replayed);
  const missing = [...(finding === replayed ? [] : (replayed.missing ?? [])), ...(finding.missing ?? [])];
  if (finding.causes.length === 0 && missing.length === 0) missing.push(NO_TEST);
  const verdict = finding.causes.length > 0 ? 'blamed' : 'undetermined';
  return { ...report({ ...finding, missing: [...new Set(missing)] }), ...about, verdict, replays: replayed.replays };
}

/** A dispute says exactly what is wrong, so a run that has one is tested against its disputes alone. */
async function testsOf(
  run: RecordedRun,
  code: RunCode,
  disputes: readonly Disputed[],
  worlds: Worlds,
): Promise<{ tests: Test[]; untested: string[] }> {
  if (disputes.length > 0) return { tests: disputeTests(disputes), untested: [] };
  const untested = run.disputes.length > 0 ? ['what was disputed has been erased'] : [];
  const outcome = outcomeTests(run, code);
  const finishing = run.steps.filter(({ error }) => error !== undefined).map(finishingTest);
  const tests = [...finishing, ...checkTests(run, code), ...outcome];
  const correctable = run.steps.filter((step) => worlds.canCorrect(step)).map(({ name }) => name);
  const last = lastStepOf(run);
  if (outcome.length > 0 || correctable.length === 0 || !last) return { tests, untested };
  const right = (await new Worlds(run, code).imagine(run.steps, correctable)).get(last.name);
  if (right && 'output' in right) return { tests: [...tests, agreementTest(last, right.output)], untested };
  return { tests, untested: right && 'unknown' in right ? [...untested, right.unknown] : untested };
}

/** Whatever a symptom can come from: the tests that were run here, a dispute that no step's output holds, and an audit. */
function testNames({ run, disputes, tests }: Inquiry, hasFailures: boolean): string[] {
  const names = [
    ...tests.map(({ name }) => name),
    ...disputes.filter(({ step }) => !step).map(({ path, at }) => `the dispute of ${spellField(path)} in ${at.id}`),
    ...(hasFailures ? [] : run.violations).map(({ step }) => `the audit of "${step}", during the run`),
  ];
  return [...new Set(names)];
}

function symptomsOf({ run, disputes, repeats }: Inquiry, failures: readonly string[]): string[] {
  const elsewhere = disputes.filter(({ step }) => !step);
  const all = [
    ...failures,
    ...elsewhere.map(({ path, within }) => `the field ${spellField(path)} of ${within?.id} is disputed`),
    ...(failures.length > 0 ? [] : run.violations).map(
      ({ step, message }) => `a check failed at "${step}": ${message}`,
    ),
    ...repeats.filter(({ doubt }) => !doubt).map(({ cause }) => `the ${cause.step} doubled a write`),
  ];
  return [...new Set(all.map(capitalised))];
}

async function weigh(inquiry: Inquiry, replayed: Replayed): Promise<Attribution> {
  const { run, code, disputes, tests, repeats } = inquiry;
  const steps = disputes.length > 0 ? bearingOn(run, tests) : run.steps;
  const checked = async (): Promise<Attribution> =>
    byChecks(run, steps, await judge(checkTests(run, code), recordedWorld(run)));
  const shown = replayed.causes.length > 0 ? replayed : await checked();
  const doubled = repeats.filter(({ doubt }) => !doubt).map(({ cause }) => cause);
  if (doubled.length > 0) {
    const sets = (shown.sets ?? [shown.causes.map(({ step }) => step)]).map((set) => [
      ...set,
      ...doubled.map(({ step }) => step),
    ]);
    return { ...shown, causes: [...shown.causes, ...doubled], sets };
  }
  if (shown.causes.length > 0) return shown;

  const traced = withoutCleared(byValues(run, disputes), replayed);
  const suspects = [...traced.causes, ...(traced.causes.length > 0 ? [] : (traced.candidates ?? []))];
  const isOutside = suspects.every(({ kind, step }) => kind === 'source' && step !== TRIGGER);
  const doubts = repeats.flatMap(({ doubt }) => doubt ?? []);
  // A wrong tool result, or a fault that no correction fixes, may come from a write that a retry repeated.
  if (repeats.length > 0 && isOutside && (replayed.isBeyondSteps || suspects.length > 0)) {
    return { causes: repeats.map(({ cause }) => cause), missing: doubts };
  }
  const weaker =
    [traced, byElimination(run, replayed), byFailure(steps)].find(({ causes }) => causes.length > 0) ?? traced;
  return { ...weaker, missing: [...(weaker.missing ?? []), ...doubts] };
}

/** The user's own code outranks an inference: a step whose trusted version gives the same output was right. */
function withoutCleared(traced: Attribution, { cleared }: Replayed): Attribution {
  const isOpen = ({ step }: Named): boolean => !cleared.some(({ name }) => name === step);
  const candidates = traced.candidates?.filter(isOpen);
  return traced.causes.every(isOpen) ? { ...traced, candidates } : { causes: [], candidates };
}

function byElimination({ id, calls }: RecordedRun, { isBeyondSteps }: Replayed): Attribution {
  if (!isBeyondSteps) return NOTHING;
  const given = calls.length > 0 ? "the trigger, a tool's result or a fixed input" : 'the trigger or a fixed input';
  const message = `The outcome is wrong whichever steps are corrected, so the fault came with ${given}.`;
  return {
    causes: [{ agent: null, step: TRIGGER, id, kind: 'source', evidence: 'elimination', message }],
    isExact: true,
  };
}

function report(finding: Attribution): Omit<Blame, 'run' | 'verdict' | 'symptoms' | 'tests' | 'replays' | 'budget'> {
  const { causes, candidates = [], carriers = [], working = [], assumed = [], missing = [] } = finding;
  const sets = finding.sets ?? (causes.length > 0 ? [causes.map(({ step }) => step)] : []);
  const { shares, isExact } = shapleyShares(sets);
  // A share says how far a correction mends the outcome, so it takes a test of that, for every cause.
  const isTested = causes.every(({ evidence }) => evidence === 'replay' || evidence === 'recomputation');
  return {
    causes: causes
      .toSorted((a, b) => Number(shares.get(b.step)) - Number(shares.get(a.step)))
      .map(({ agent, step, ...rest }) => ({
        agent,
        step,
        share: isTested ? (shares.get(step) as number) : null,
        ...rest,
      })),
    candidates,
    sets,
    working,
    carriers: carriers.map(named),
    exact: finding.isExact === true && isExact,
    assumed,
    missing,
  };
}
