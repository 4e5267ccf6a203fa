import type { Blame, Candidate, Cause, WorkingLine } from '../../investigate/blame/report.js';
import type { Difference } from '../../investigate/replay/values.js';
import { brief, counted, paint, safe } from '../output.js';
import { drawQuote } from './origins.js';
import { block } from './table.js';

const SHOWN_DIFFERENCES = 8;
const WIDTH = 100;

const EVIDENCE: Record<Cause['evidence'], string> = {
  replay: 'counterfactual replay',
  check: "the step's own check",
  recomputation: 'the arithmetic, worked again with this put right',
  'first-appearance': 'where the value first appears, not tested',
  record: 'the record',
  elimination: 'elimination',
};

const NOT_AN_AGENT: Partial<Record<Cause['kind'], string>> = { source: 'the source data', retry: 'the orchestration' };

export function drawBlame(blame: Blame): string[] {
  const {
    verdict,
    symptoms,
    causes,
    candidates,
    working,
    sets,
    carriers,
    tests,
    assumed,
    missing,
    replays,
    budget,
    exact,
  } = blame;
  const headline = {
    clean: paint('green', 'No fault found.'),
    undetermined: paint('yellow', 'Undetermined.'),
    blamed: paint('red', `Found ${counted(causes.length, 'cause')}.`),
  }[verdict];
  const searched = `${counted(replays, 'replay')} of ${budget} allowed${exact ? ', which covered every set' : ''}.`;
  return [
    replays > 0 ? `${headline} ${searched}` : headline,
    ...block(
      'What is wrong',
      symptoms.map((symptom) => brief(symptom, 2 * WIDTH)),
    ),
    ...causes.flatMap((cause) => ['', ...drawCause(cause)]),
    ...block(causes.length > 0 ? 'Not cleared' : 'Candidates', candidates.flatMap(drawCandidate)),
    ...block('Working', working.flatMap(drawWorking)),
    ...block('Mended by correcting', causes.length > 1 && causes[0]?.share !== null ? sets.map(drawSet) : []),
    ...block(
      'Only carried it on',
      carriers.map(({ agent, step }) => safe(who(agent, step))),
    ),
    ...block('Passed', verdict === 'clean' ? tests.map(safe) : []),
    ...block('Assumed', assumed.map(safe)),
    ...block(
      verdict === 'undetermined' ? 'What would settle it' : 'Missing',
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
  const lead = share === null ? '' : `${`${Math.round(share * 100)}%`.padStart(4)}  `;
  return [
    `${paint('bold', lead + nameOf({ agent, kind, step }))}  ${paint('dim', id)}`,
    ...details.map((line) => ' '.repeat(lead.length || 2) + line),
  ];
}

function drawCandidate(candidate: Candidate): string[] {
  return [`${nameOf(candidate)}  ${paint('dim', candidate.id)}`, `  ${brief(candidate.message, 2 * WIDTH)}`];
}

function drawWorking({ agent, step, value, how, arithmetic = '', corrected, quote }: WorkingLine): string[] {
  const ways = {
    source: 'is given',
    copied: 'is copied',
    derived: `is ${brief(arithmetic, WIDTH)}`,
    supposed: `may be ${brief(arithmetic, WIDTH)}`,
    unsupported: paint('red', 'has no support'),
  };
  const then = corrected === undefined ? '' : `, and becomes ${paint('green', brief(corrected, 60))}`;
  const place = safe(agent === null ? step : who(agent, step));
  return [
    `${paint('bold', place)}: ${brief(value, 60)} ${ways[how]}${then}`,
    `  ${paint('dim', '│')} ${drawQuote(quote)}`,
  ];
}

function nameOf({ agent, kind, step }: Pick<Cause, 'agent' | 'kind' | 'step'>): string {
  return safe(who(agent ?? NOT_AN_AGENT[kind] ?? null, step));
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
