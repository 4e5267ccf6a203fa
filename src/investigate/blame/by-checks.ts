import { NOTICED_LATER } from '../../model/findings.js';
import { type RecordedRun, type RecordedStep, usedBy } from '../replay/recorded-run.js';
import { type Attribution, named } from './report.js';
import type { Judgement } from './tests.js';

/** The steps that were wrong for the input that they had: by their checks now, or by the violations recorded then. */
export function byChecks(run: RecordedRun, steps: readonly RecordedStep[], { failures }: Judgement): Attribution {
  const causes = steps.flatMap((step): Attribution['causes'] => {
    const failure = failures.find(({ test }) => test.step === step && step.output !== undefined);
    const violation = run.violations.find(
      ({ step: name, type }) => name === step.name && !NOTICED_LATER.includes(type),
    );
    const message = failure ? `${capitalised(failure.message)}` : violation?.message;
    return message === undefined
      ? []
      : [{ ...named(step), kind: 'step', evidence: 'check', message, input: step.input }];
  });
  const touched = new Set(causes.map(({ step }) => step));
  const carriers: RecordedStep[] = [];
  for (const step of steps) {
    if (touched.has(step.name) || !usedBy(step).some((name) => touched.has(name))) continue;
    touched.add(step.name);
    carriers.push(step);
  }
  return { causes, carriers };
}

/** A step that ended in an error, where nothing shows that its input was at fault. */
export function byFailure(steps: readonly RecordedStep[]): Attribution {
  const failed = steps.filter(({ error }) => error !== undefined);
  const cause = (step: RecordedStep): Attribution['causes'][number] => ({
    ...named(step),
    kind: 'step',
    evidence: 'record',
    message: `It failed: ${step.error}`,
    input: step.input,
  });
  return { causes: failed.map(cause) };
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
