import type { Outcome } from '../../model/action.js';
import type { Json } from '../../model/json.js';
import { spellDispute } from '../../steps/shown.js';
import type { Signing, Step } from '../../steps/step.js';
import { brief, counted, paint } from '../output.js';
import { showTime } from '../time.js';

const NAME_WIDTH = 64;
const VALUE_WIDTH = 300;
const OUTCOME_COLOURS = { ok: 'green', error: 'red', denied: 'red', pending: 'yellow', unknown: 'yellow' } as const;

export function showName(name: string | null | undefined, what: string): string {
  return name == null ? paint('yellow', `(unknown ${what})`) : brief(name, NAME_WIDTH);
}

export function showOutcome(outcome: Outcome = 'pending'): string {
  return paint(OUTCOME_COLOURS[outcome], outcome);
}

/** A chain as a tree: each step beneath the one that led to it. */
export function drawChain(chain: readonly Step[]): string[] {
  return chain.flatMap((step, depth) => {
    // Past this depth the tree would run off the screen.
    const indent = '   '.repeat(Math.min(Math.max(depth - 1, 0), 12));
    const [branch, beneath] = depth === 0 ? ['', ''] : [`${indent}└─ `, `${indent}   `];
    const rail = depth < chain.length - 1 ? '│  ' : '   ';
    return [paint('dim', branch) + headline(step), ...details(step).map((line) => paint('dim', beneath + rail) + line)];
  });
}

function headline(step: Step): string {
  const agent = showName(step.agent, 'agent');
  const words = {
    trigger: `${showName(step.person, 'person')} → ${agent}${step.channel ? ` by ${brief(step.channel, NAME_WIDTH)}` : ''}`,
    delegation: step.from ? `${showName(step.from, 'agent')} → ${agent}` : `to ${agent}`,
    handoff: `${showName(step.from, 'agent')} → ${agent}`,
    action: `${agent} called ${paint('bold', showName(step.tool, 'tool'))}: ${showOutcome(step.outcome)}`,
    decision: `by ${agent}`,
    reply: `by ${agent}`,
    fact: `by ${agent}`,
    'state-write': `by ${agent}`,
    span: brief(step.name, NAME_WIDTH),
    refusal: `of a ${step.request} by ${agent}`,
    gap: `${step.gaps?.join('; ')}, so the link to a trigger is unproven`,
  }[step.kind];
  return `${paint(['bold', step.kind === 'gap' ? 'yellow' : 'cyan'], step.kind)} ${words}`;
}

function details(step: Step): string[] {
  if (step.kind === 'gap') return [];
  const { via, erased, conflicts } = step;
  const fields: [string, Json | undefined][] = [
    [step.kind === 'span' ? 'input' : 'message', step.content],
    ['authority', step.authority?.map(({ agent, grant }) => `${agent} (grant ${grant})`).join(' → ')],
    ['task', step.task],
    ['via', via && `${via.tool} (${via.sourceId ?? via.id})`],
    ['requester', step.requester],
    ['controller', step.controller],
    ['tools', step.tools && (step.tools.join(', ') || 'none')],
    ['arguments', step.arguments ?? undefined],
    ['asked', step.asked],
    ['verdict', verdictOf(step)],
    ['because', step.message],
    ['checked', step.checks?.join(', ')],
    [step.admitted ? 'approved' : 'signed', step.approvals?.map(bySigner).join(', ') || undefined],
    ['rejected', step.rejection && bySigner(step.rejection)],
    ['settled', step.settlement && bySigner(step.settlement)],
    ['result', step.result],
    ['output', step.output],
    ['type', step.type],
    ['chosen', step.chosen],
    ['instead of', step.alternatives],
    ['reasoning', step.reasoning],
    ['model', modelOf(step)],
    ['disputed', step.disputes?.map(spellDispute).join('; ')],
    ['erased', erased?.join(', ')],
    ['conflicts', conflicts && `the source later gave ${counted(conflicts, 'other version')} of this step`],
  ];
  const shown = fields.filter(([, value]) => value !== undefined);
  const source = step.sourceId === null ? [] : [`source id ${brief(step.sourceId, NAME_WIDTH)}`];
  return [
    ...shown.map(([label, value]) => `${paint('dim', label.padEnd(10))} ${brief(value, VALUE_WIDTH)}`),
    paint('dim', [showTime(step.time), step.basis, step.id, ...source].join(' · ')),
  ];
}

function verdictOf({ verdict, reason, rule, risk, basis }: Step): string | undefined {
  const grounds = [reason, rule && `rule ${rule}`, risk !== undefined && `risk ${risk}`].filter(Boolean).join(', ');
  return verdict && `${basis === 'observed' ? 'would be ' : ''}${verdict} (${grounds})`;
}

function bySigner({ person, time }: Signing): string {
  return `by ${person} at ${showTime(time)}`;
}

function modelOf({ model, promptVersion, temperature, seed, confidence, irreproducible }: Step): string | undefined {
  const settings = Object.entries({ prompt: promptVersion, temperature, seed, confidence });
  const parts = [model, ...settings.map(([label, value]) => (value === undefined ? undefined : `${label} ${value}`))];
  return [...parts, irreproducible && 'irreproducible: no seed'].filter(Boolean).join(', ') || undefined;
}
