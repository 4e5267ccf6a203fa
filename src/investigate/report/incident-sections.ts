import { html } from 'hono/html';
import type { Evidence, Explanation, Origin } from '../../origins/origin.js';
import { shown } from '../../steps/shown.js';
import type { Step } from '../../steps/step.js';
import type { Finding } from '../../watch/listing.js';
import type { PlanRecord } from '../../workflow/report.js';
import { doubtsAbout, type State, stateOf } from './action-words.js';
import type { Approval } from './approval.js';
import { approvalCell, outcomeCell } from './call-cells.js';
import { findingWords, refusalWords } from './code-words.js';
import { facts, lines, type Markup, moment, reference, row, rowWith, table, words } from './markup.js';
import { allOf, value } from './value.js';

/** A run's calls by id, numbered so that a reader can follow one from section to section. */
export type Calls = ReadonlyMap<string, { readonly step: Step; readonly number: number; readonly approval: Approval }>;

const QUOTED_ORIGINS = 3;

const when = ({ time, id }: { time: string; id: string }): Markup => html`${moment(time)}${reference(id)}`;

const called = ({ id, tool }: Step, calls: Calls): string => `${words(tool)} (call ${calls.get(id)?.number})`;

export function saw(explanation: Explanation, trigger: Step, steps: readonly Step[], calls: Calls): Markup {
  const { origins } = explanation;
  const needed = new Set(explanation.arguments.map(({ origin }) => origin));
  const results = steps.filter((step) => shown(step, 'result') !== undefined);
  const matches = origins
    .filter(({ id }, at) => at < QUOTED_ORIGINS || needed.has(id))
    .flatMap((origin) => origin.evidence.map((each) => ({ origin, each })));
  const explained = new Set(matches.filter(({ each }) => each.strength !== 'weak').map(({ each }) => each.argument));
  const quoted = matches
    .filter(({ each }) => each.strength !== 'weak' || !explained.has(each.argument))
    .map(({ origin, each }) => quotation(origin, each));
  const unquoted = origins.flatMap(({ evidence }) => evidence).length - quoted.length;
  return html`<h2>What the system saw</h2>${facts({ 'The request': value(shown(trigger, 'content')) ?? 'Not in the record' })}
${quoted.length > 0 && html`<h3>Where the arguments appear earlier (evidence, not proof)</h3>${table(['Argument', 'Source', 'Passage'], quoted, '')}`}
${unquoted > 0 && html`<p class="none">Further matches that are not quoted here: ${unquoted}. The console shows them at this step.</p>`}
<h3>Results of its tools</h3>${table(
    ['When', 'Result of', 'Given to'],
    results.map((step) => rowWith(value(shown(step, 'result')), when(step), called(step, calls), words(step.agent))),
    'The record holds none.',
  )}`;
}

function quotation(origin: Origin, { argument, strength, quote }: Evidence): Markup {
  const { text, start, end, offset, continues } = quote;
  return row(
    html`${argument === null ? "The tool's name" : words(argument)}<small>${strength} match</small>`,
    html`${origin.tool ? `Result of ${words(origin.tool)}` : `The ${origin.kind}`}${reference(origin.id)}`,
    html`<pre>${offset > 0 && '…'}${lines(text.slice(0, start))}<mark>${lines(text.slice(start, end))}</mark>${lines(text.slice(end))}${continues && '…'}</pre>`,
  );
}

export function did(steps: readonly Step[], calls: Calls, findings: readonly Finding[]): Markup {
  const rows = steps.flatMap((step) => {
    const deed = deedOf(step, calls);
    if (!deed) return [];
    const [what, content] = deed;
    const notes =
      step.kind === 'action'
        ? outcomeCell(step, findings)
        : doubtsAbout(step, findings).map((doubt) => html`<div><strong>${words(doubt)}</strong></div>`);
    return rowWith(content, when(step), words(step.from ?? step.agent), what, notes);
  });
  return html`<h2>What it did</h2>${table(['When', 'Agent', 'Step', 'Outcome'], rows, 'The record holds no step that went ahead.')}`;
}

/** The record does not show that a call in one of these states ever began. */
const ONLY_ASKED: readonly State[] = ['waiting', 'unfinished'];

function deedOf(step: Step, calls: Calls): [what: Markup | string, content: Markup | undefined] | undefined {
  switch (step.kind) {
    case 'delegation':
      return [
        html`Delegated to ${words(step.agent)}${step.tools && html`<small>with ${words(step.tools.join(', ') || 'no tools')}</small>`}`,
        value(shown(step, 'task')),
      ];
    case 'handoff':
      return [`Handed off to ${words(step.agent)}`, value(shown(step, 'content'))];
    case 'reply':
      return ['Replied', value(shown(step, 'content'))];
    case 'decision':
      return step.disputes && ['Decided', value(shown(step, 'chosen'))];
    case 'action':
      if (step.outcome === 'denied') return undefined;
      return [
        `${ONLY_ASKED.includes(stateOf(step)) ? 'Asked to call' : 'Called'} ${called(step, calls)}`,
        allOf(shown(step, 'arguments')),
      ];
    default:
      return undefined;
  }
}

export function considered(steps: readonly Step[], calls: Calls, plans: readonly PlanRecord[]): Markup {
  const weighed = steps.filter(
    (step) => step.kind === 'decision' && (shown(step, 'alternatives') ?? shown(step, 'reasoning')) !== undefined,
  );
  const stopped = steps.filter(({ kind, outcome }) => kind === 'refusal' || outcome === 'denied');
  const rejected = plans.filter(({ status }) => status === 'rejected');
  return html`<h2>What it considered and rejected</h2>
${weighed.length === 0 && html`<p class="none">No decision recorded its alternatives or reasoning.</p>`}${weighed.map(decision)}
${rejected.map(({ version, plan, reasons, rejectedBy }) => html`<h3>Plan ${version}, rejected by ${rejectedBy ? words(rejectedBy) : 'the automatic checks'}</h3>${facts({ Because: words(reasons.join(' ')), Plan: value(plan) })}`)}
<h3>What it attempted and was refused</h3>${table(
    ['When', 'Agent', 'Attempt', 'Why not'],
    stopped.map((step) =>
      rowWith(
        allOf(shown(step, 'arguments') ?? shown(step, 'asked')),
        when(step),
        words(step.agent),
        step.kind === 'action' ? called(step, calls) : `A ${step.request}`,
        whyNot(step),
      ),
    ),
    'The record holds no refusal.',
  )}`;
}

function whyNot({ rejection, reason, message }: Step): Markup {
  const coded = reason && `It was refused because ${refusalWords(reason)}.`;
  const said = reason === 'proposal-expired' ? 'It expired while it waited.' : (message ?? coded);
  const text = said === undefined ? 'The source does not say.' : typeof said === 'string' ? said : JSON.stringify(said);
  return html`${rejection && html`<div><strong>Rejected by ${words(rejection.person)}</strong></div>`}${words(text)}`;
}

function decision(step: Step): Markup {
  const { model, promptVersion, temperature, seed, confidence, irreproducible } = step;
  const settings = Object.entries({ prompt: promptVersion, temperature, seed, confidence }).filter(
    ([, setting]) => setting !== undefined,
  );
  const made = [
    model,
    ...settings.map((pair) => pair.join(' ')),
    irreproducible && 'no seed, so it cannot be reproduced',
  ];
  return html`<h3>${step.type ? `The decision "${words(step.type)}"` : 'A decision'} by ${words(step.agent)}, ${moment(step.time)}</h3>${facts(
    {
      Chose: value(shown(step, 'chosen')),
      'Instead of': value(shown(step, 'alternatives')),
      Because: value(shown(step, 'reasoning')),
      Model: words(made.filter(Boolean).join(', ')),
    },
  )}`;
}

export function approved(calls: Calls, plans: readonly PlanRecord[]): Markup {
  const rows = [...calls.values()].map(({ step, approval }) =>
    row(when(step), called(step, calls), approvalCell(approval)),
  );
  const answered = plans.flatMap((plan) => answerTo(plan) ?? []).map((sentence) => html`<p>${words(sentence)}</p>`);
  return html`<h2>Who approved or rejected</h2>${answered}
${table(['When', 'Call', 'Approval'], rows, 'The record holds no call in this run.')}`;
}

function answerTo({ version, status, approvedBy, rejectedBy }: PlanRecord): string | undefined {
  if (rejectedBy) return `Plan ${version} was rejected by ${rejectedBy}.`;
  if (approvedBy.length > 0) return `Plan ${version} was approved by ${approvedBy.join(', ')}.`;
  return status === 'held' ? `Plan ${version} was held for approval, and has not gone ahead.` : undefined;
}

export function found(findings: readonly Finding[]): Markup | string {
  if (findings.length === 0) return '';
  const rows = findings.map((finding) =>
    row(
      when(finding),
      words(findingWords(finding.kind)),
      words(finding.message),
      finding.acknowledged ? words(finding.acknowledged.person) : 'Nobody',
    ),
  );
  return html`<h2>What the detectors found</h2>${table(['When', 'Finding', 'What it says', 'Acknowledged by'], rows, '')}`;
}
