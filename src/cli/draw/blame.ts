import type { Blame, Cause } from '../../investigate/blame/report.js';
import type { Difference } from '../../investigate/replay/values.js';
import { brief, counted, paint, safe } from '../output.js';

const SHOWN_DIFFERENCES = 8;
const WIDTH = 100;

const EVIDENCE: Record<Cause['evidence'], string> = {
  replay: 'counterfactual replay',
  check: "the step's own check",
  'first-appearance': 'where the value first appears',
  record: 'the record',
  elimination: 'elimination',
};

const NOT_AN_AGENT: Partial<Record<Cause['kind'], string>> = { source: 'the source data', retry: 'the orchestration' };

export function drawBlame(blame: Blame): string[] {
  const { verdict, symptoms, causes, sets, carriers, tests, assumed, missing, replays, budget, exact } = blame;
  const headline = {
    clean: paint('green', 'No fault found.'),
    undetermined: paint('yellow', 'Undetermined.'),
    blamed: paint('red', `Found ${counted(causes.length, 'cause')}.`),
  }[verdict];
  const searched = `${counted(replays, 'replay')} of ${budget} allowed${exact ? ', which covered every set' : ''}.`;
  return [
    replays > 0 ? `${headline} ${searched}` : headline,
    ...section(
      'What is wrong',
      symptoms.map((symptom) => brief(symptom, 2 * WIDTH)),
    ),
    ...causes.flatMap((cause) => ['', ...drawCause(cause)]),
    ...section('Mended by correcting', causes.length > 1 ? sets.map(drawSet) : []),
    ...section(
      'Only carried it on',
      carriers.map(({ agent, step }) => safe(who(agent, step))),
    ),
    ...section('Passed', verdict === 'clean' ? tests.map(safe) : []),
    ...section('Assumed', assumed.map(safe)),
    ...section(
      'Missing',
      missing.map((text) => brief(text, 3 * WIDTH)),
    ),
  ];
}

function drawSet(set: readonly string[], at: number): string {
  return `${at > 0 ? 'or ' : ''}${safe(set.join(' and '))}`;
}

function drawCause({ agent, step, id, kind, share, evidence, message, input, differences = [] }: Cause): string[] {
  const details = [
    brief(message, 2 * WIDTH),
    ...drawDifferences(differences, 'trusted'),
    ...(input === undefined ? [] : [`${paint('dim', 'input')}     ${brief(JSON.stringify(input), WIDTH - 20)}`]),
    `${paint('dim', 'evidence')}  ${EVIDENCE[evidence]}`,
  ];
  const name = safe(who(agent ?? NOT_AN_AGENT[kind] ?? null, step));
  return [
    `${paint('bold', `${`${Math.round(share * 100)}%`.padStart(4)}  ${name}`)}  ${paint('dim', id)}`,
    ...details.map((line) => `      ${line}`),
  ];
}

function who(agent: string | null, step: string): string {
  return agent === step ? step : `${agent ?? 'an unknown agent'}, at ${step}`;
}

export function drawDifferences(differences: readonly Difference[], other: string): string[] {
  const shown = (value: Difference['recorded']): string =>
    value === undefined ? 'nothing' : brief(JSON.stringify(value), 40);
  const lines = differences
    .slice(0, SHOWN_DIFFERENCES)
    .map(
      ({ field, recorded, replayed }) =>
        `${brief(field, 60)}: recorded ${paint('red', shown(recorded))}, ${other} ${paint('green', shown(replayed))}`,
    );
  const more = differences.length - lines.length;
  return more > 0 ? [...lines, `and ${counted(more, 'more difference')}, which --json lists`] : lines;
}

function section(heading: string, lines: readonly string[]): string[] {
  return lines.length === 0 ? [] : ['', paint('bold', heading), ...lines.map((line) => `  ${line}`)];
}
