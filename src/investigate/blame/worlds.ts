import { canonicalJson, type Json } from '../../model/json.js';
import { resolveInput, TRIGGER } from '../../workflow/wiring.js';
import { reassemble } from '../replay/assembly.js';
import { ownCode, type RunCode, trustedCode } from '../replay/code.js';
import { callsOf, type RecordedRun, type RecordedStep, usedBy } from '../replay/recorded-run.js';
import { givenTo } from '../replay/replay.js';
import { rerun, type StepInputs, type StepResult } from '../replay/rerun.js';
import { CONFLICT, isSame, merge } from '../replay/values.js';

/** By step: what it was given and how it ended, in the run as it was or as it might have been. */
export type World = ReadonlyMap<string, StepResult & { readonly input: Json }>;

export function recordedWorld({ steps }: RecordedRun): World {
  return new Map(steps.map((step) => [step.name, { input: step.input, ...recordedResult(step) }]));
}

function recordedResult({ name, output, error = 'it gave no output', erased }: RecordedStep): StepResult {
  if (erased === 'output') return { unknown: `the output of "${name}" was erased` };
  return output === undefined ? { error } : { output };
}

function isAlike(a: StepResult, b: StepResult): boolean {
  return 'output' in a && 'output' in b ? isSame(a.output, b.output) : 'error' in a && 'error' in b;
}

/** Works out how a run would have gone with some steps corrected. No code runs twice on one input. */
export class Worlds {
  /** Steps whose trusted version has been seen to differ from them. Correcting any other changes nothing. */
  readonly suspects = new Set<string>();
  /** Steps that had to be imitated, since no code that reproduces them was given. */
  readonly imitated = new Set<string>();
  readonly #run: RecordedRun;
  readonly #code: RunCode;
  readonly #results = new Map<string, StepResult>();

  constructor(run: RecordedRun, code: RunCode) {
    this.#run = run;
    this.#code = code;
  }

  canCorrect(step: RecordedStep): boolean {
    return !step.erased && trustedCode(this.#code, step) !== undefined;
  }

  /** The trusted version's result for the step's recorded input. */
  trustedResult(step: RecordedStep): Promise<StepResult> {
    return this.#rerun('trusted', step, givenTo(this.#run, step));
  }

  /** `steps` must hold all that its members use. */
  async imagine(steps: readonly RecordedStep[], corrected: readonly string[]): Promise<World> {
    const recorded = recordedWorld(this.#run);
    const world = new Map(recorded);
    const changed = new Set<string>();
    for (const step of steps) {
      const given = usedBy(step).some((name) => changed.has(name)) ? this.#given(step, world, changed) : undefined;
      const result =
        given && !('input' in given) ? given : await this.#resultOf(step, given, world, corrected.includes(step.name));
      world.set(step.name, { input: given && 'input' in given ? given.input : step.input, ...result });
      const before = recorded.get(step.name) as StepResult;
      if ('unknown' in result ? !isSame(result, recordedResult(step)) : !isAlike(result, before))
        changed.add(step.name);
    }
    return world;
  }

  #given(step: RecordedStep, world: World, changed: ReadonlySet<string>): StepInputs | StepResult {
    for (const name of usedBy(step)) {
      const used = world.get(name) as StepResult;
      if ('unknown' in used) return { unknown: used.unknown };
      if ('error' in used) return { error: `"${name}" failed` };
    }
    const untraced = step.untraced?.find((name) => changed.has(name));
    if (untraced) return { unknown: `the record does not show how "${step.name}" got its input from "${untraced}"` };
    if (this.#run.isTriggerErased) return { unknown: 'the trigger was erased' };
    const sources = this.#sources(step, world);
    const { planned, assembly } = step;
    const input = planned
      ? resolveInput(planned, sources.get(TRIGGER) ?? null, sources)
      : assembly && reassemble(assembly, sources);
    return { input: input ?? null, replies: Object.fromEntries(step.inner.map((name) => [name, sources.get(name)])) };
  }

  #sources(step: RecordedStep, world: World): Map<string, Json> {
    const outputs = usedBy(step).map((name) => [name, (world.get(name) as { output: Json }).output] as const);
    return new Map([[TRIGGER, this.#run.trigger ?? null], ...outputs]);
  }

  /** `fresh` is absent if nothing that the step uses has changed. */
  async #resultOf(
    step: RecordedStep,
    fresh: StepInputs | undefined,
    world: World,
    isCorrected: boolean,
  ): Promise<StepResult> {
    const original = givenTo(this.#run, step);
    const given = fresh ?? original;
    if (isCorrected) return this.#rerun('trusted', step, given);
    const isAsRecorded = !fresh || (!step.erased && isSame({ ...fresh }, { ...original }));
    const result = isAsRecorded ? recordedResult(step) : await this.#uncorrected(step, given, world);
    if (this.canCorrect(step) && !this.suspects.has(step.name)) {
      const trusted = await this.#rerun('trusted', step, given);
      if (!isAlike(result, trusted) && !('unknown' in result && 'unknown' in trusted)) this.suspects.add(step.name);
    }
    return result;
  }

  /** How a step, with any fault that it has, would have dealt with an input that it never saw. */
  async #uncorrected(step: RecordedStep, given: StepInputs, world: World): Promise<StepResult> {
    const { name, relay, erased, irreproducible, input } = step;
    if (erased) return { unknown: `the ${erased} of "${name}" was erased` };
    // Code that does not reproduce the record is not the code that ran, and using it would quietly correct the step.
    if (!irreproducible && ownCode(this.#code, step)) {
      const replayed = await this.#rerun('own', step, givenTo(this.#run, step));
      if (isAlike(replayed, recordedResult(step))) return this.#rerun('own', step, given);
    }
    if (this.canCorrect(step)) return this.#imitate(step, given);
    if (relay && isSame(given.input, input)) return { output: reassemble(relay, this.#sources(step, world)) ?? null };
    return { unknown: `no code was given that reproduces "${name}"` };
  }

  /** The trusted version's output, with the same fields wrong in the same way as in the record. */
  async #imitate(step: RecordedStep, given: StepInputs): Promise<StepResult> {
    const [base, fresh] = [await this.trustedResult(step), await this.#rerun('trusted', step, given)];
    if (!('output' in base)) return base;
    if (!('output' in fresh)) return fresh;
    this.imitated.add(step.name);
    const output = step.output === undefined ? CONFLICT : merge(base.output, step.output, fresh.output);
    if (output !== CONFLICT) return { output: output ?? null };
    return {
      unknown: `no code was given that reproduces "${step.name}", and another correction changes what it got wrong`,
    };
  }

  async #rerun(version: 'own' | 'trusted', step: RecordedStep, given: StepInputs): Promise<StepResult> {
    const key = canonicalJson([version, step.name, given.input, given.replies]);
    const result = this.#results.get(key) ?? (await this.#execute(version, step, given));
    this.#results.set(key, result);
    return result;
  }

  async #execute(version: 'own' | 'trusted', step: RecordedStep, given: StepInputs): Promise<StepResult> {
    const code = (version === 'own' ? ownCode : trustedCode)(this.#code, step);
    if (!code) return { unknown: `no ${version} code was given for "${step.name}"` };
    const result = await rerun(code, step, given, callsOf(this.#run, step));
    if ('unknown' in result) return { unknown: `"${step.name}" cannot be replayed, as ${result.unknown}` };
    // A trusted version that cannot do the job says nothing of what the right output is.
    if ('error' in result && version === 'trusted')
      return { unknown: `the trusted "${step.name}" failed: ${result.error}` };
    return result;
  }
}
