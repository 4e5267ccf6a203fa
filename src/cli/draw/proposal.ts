import type { z } from 'zod';
import type { Provenance } from '../../investigate/provenance.js';
import type { getApproval } from '../../operations/approvals.js';
import { brief, exactly, paint, safe } from '../output.js';
import { showTime } from '../time.js';
import { drawQuote, placeOf } from './origins.js';
import { showName } from './step.js';

export type Held = z.output<typeof getApproval.output>;

const DIFF_COLOURS = { '+': 'green', '-': 'red', '@': 'cyan' } as const;
const LABEL_WIDTH = 12;
const VALUES_SHOWN = 12;

/** All that a signer must see. Nothing of what they sign is cut short. */
export function drawProposal(held: Held): string[] {
  const needs = held.missing > 0 ? field('needs', safe(held.needs)) : [];
  if (!('step' in held)) {
    return [
      `${paint('bold', held.id)}  a change to the contract`,
      ...field('asked by', `${showName(held.author, 'person')} at ${showTime(held.time)}`),
      ...needs,
      ...field(
        'denies',
        held.denies.map((id) => `the waiting action ${id}`),
      ),
      ...field('difference', drawDiff(held.diff)),
    ];
  }
  const { step, blastRadius } = held;
  const asker = `${showName(step.agent, 'agent')} for ${showName(step.person, 'person')}`;
  return [
    `${paint('bold', step.id)}  ${paint('bold', showName(step.tool, 'tool'))}`,
    ...field('arguments', exactly(step.arguments ?? null)),
    ...field('came from', drawValues(held.values ?? [])),
    ...field('asked by', `${asker} at ${showTime(step.time)}`),
    ...field('held', safe(`${step.message ?? step.reason}${step.rule ? ` (rule ${step.rule})` : ''}`)),
    ...field('blast radius', safe(blastRadius)),
    ...field(
      'signed by',
      (step.approvals ?? []).map(({ person }) => showName(person, 'person')),
    ),
    ...needs,
    ...field('expires', step.expires ? showTime(step.expires) : []),
  ];
}

/** What is in doubt comes first, so that a long list cannot hide it. */
function drawValues(values: readonly Provenance[]): string[] {
  const doubt = ({ conflict, untrusted, step }: Provenance): number => Number(Boolean(conflict || untrusted || !step));
  const shown = values.toSorted((a, b) => doubt(b) - doubt(a)).slice(0, VALUES_SHOWN);
  const more = values.length - shown.length;
  return [...shown.flatMap(drawValue), ...(more > 0 ? [paint('dim', `and ${more} more, which --json lists`)] : [])];
}

function drawValue(value: Provenance): string[] {
  const { argument, from, step, quote, match, strength, arithmetic, nearest, untrusted, conflict } = value;
  const unfound = from === 'redacted' ? 'a redacted value' : 'nothing that the agent saw';
  const notes = [
    untrusted && paint('red', 'untrusted'),
    arithmetic && `as ${brief(arithmetic, 120)}`,
    match === 'part' && 'only in part',
    strength === 'weak' && 'a weak match',
    !step && !conflict && nearest && `the nearest is ${brief(nearest, 60)}`,
  ].filter(Boolean);
  const place = step ? placeOf(step) : paint('yellow', unfound);
  return [
    `${paint('bold', brief(argument || 'the value', 40))} ← ${[place, ...notes].join(', ')}`,
    ...(quote ? [`  ${paint('dim', '│')} ${drawQuote(quote)}`] : []),
    ...(conflict ? [`  ${paint('red', brief(conflict, 400))}`] : []),
  ];
}

export function drawDiff(diff: string): string[] {
  const lines = diff === '' ? [] : diff.replace(/\n$/, '').split('\n');
  return lines.map((line) => {
    const colour = DIFF_COLOURS[line[0] as keyof typeof DIFF_COLOURS];
    return colour ? paint(colour, safe(line)) : safe(line);
  });
}

function field(label: string, lines: string | readonly string[]): string[] {
  return [lines].flat().map((line, at) => `  ${paint('dim', (at === 0 ? label : '').padEnd(LABEL_WIDTH))}  ${line}`);
}
