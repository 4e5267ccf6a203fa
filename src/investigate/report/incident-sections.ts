import { html } from 'hono/html';
import type { Evidence, Explanation, Origin } from '../../origins/origin.js';
import { shown } from '../../steps/shown.js';
import type { Step } from '../../steps/step.js';
import type { Finding } from '../../watch/listing.js';
import type { PlanRecord } from '../../workflow/report.js';
import { clearanceOf, doubtsAbout, exceptionsOf } from './action-words.js';
import { facts, lines, type Markup, moment, reference, row, table, value, words } from './markup.js';

const QUOTED_ORIGINS = 3;

const when = ({ time, id }: { time: string; id: string }): Markup => html`${moment(time)}${reference(id)}`;

export function saw({ origins }: Explanation, trigger: Step, steps: readonly Step[]): Markup {
  const results = steps.filter((step) => shown(step, 'result') !== undefined);
  const matches = origins
    .slice(0, QUOTED_ORIGINS)
    .flatMap((origin) => origin.evidence.map((each) => ({ origin, each })));
  const explained = new Set(matches.filter(({ each }) => each.strength !== 'weak').map(({ each }) => each.argument));
  const quoted = matches
    .filter(({ each }) => each.strength !== 'weak' || !explained.has(each.argument))
    .map(({ origin, each }) => quotation(origin, each));
  return html`<h2>What the system saw</h2>${facts({ 'The request': value(shown(trigger, 'content')) ?? 'Not in the record' })}
${quoted.length > 0 && html`<h3>Where the arguments appear earlier (evidence, not proof)</h3>${table(['Argument', 'Source', 'Passage'], quoted, '')}`}
<h3>Results of its tools</h3>${table(
    ['When', 'Tool', 'Result'],
    results.map((step) =>
      row(
        when(step),
        html`${words(step.tool)}<small>to ${words(step.agent)}</small>`,
        value(shown(step, 'result'), 'compact'),
      ),
    ),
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

export function did(steps: readonly Step[], findings: readonly Finding[]): Markup {
  const rows = steps.flatMap((step) => {
    const deed = deedOf(step);
    if (!deed) return [];
    const [what, content] = deed;
    const notes = step.kind === 'action' ? exceptionsOf(step, findings) : doubtsAbout(step, findings);
    const marks = notes.map((note) => html`<small><strong>${words(note)}</strong></small>`);
    return row(when(step), words(step.from ?? step.agent), [what, marks], content);
  });
  return html`<h2>What it did</h2>${table(['When', 'Agent', 'Step', 'Content'], rows, 'The record holds no step.')}`;
}

function deedOf(step: Step): [what: Markup | string, content: Markup | undefined] | undefined {
  switch (step.kind) {
    case 'delegation':
      return [
        html`Delegated to ${words(step.agent)}${step.tools && html`<small>with ${words(step.tools.join(', ') || 'no tools')}</small>`}`,
        value(shown(step, 'task'), 'compact'),
      ];
    case 'handoff':
      return [`Handed off to ${words(step.agent)}`, value(shown(step, 'content'), 'compact')];
    case 'reply':
      return ['Replied', value(shown(step, 'content'), 'compact')];
    case 'decision':
      return step.disputes && ['Decided', value(shown(step, 'chosen'), 'compact')];
    case 'action':
      if (step.outcome === 'denied') return undefined;
      return [`Called ${words(step.tool)}`, value(shown(step, 'arguments'), 'compact')];
    default:
      return undefined;
  }
}

export function considered(steps: readonly Step[], plans: readonly PlanRecord[]): Markup {
  const weighed = steps.filter(
    (step) => step.kind === 'decision' && (shown(step, 'alternatives') ?? shown(step, 'reasoning')) !== undefined,
  );
  const stopped = steps.filter(({ kind, outcome }) => kind === 'refusal' || outcome === 'denied');
  const rejected = plans.filter(({ status }) => status === 'rejected');
  return html`<h2>What it considered and rejected</h2>
${weighed.length === 0 && html`<p class="none">No decision recorded its alternatives or reasoning.</p>`}${weighed.map(decision)}
${rejected.map(({ version, plan, reasons }) => html`<h3>Plan ${version}, rejected</h3>${facts({ Because: words(reasons.join(' ')), Plan: value(plan, 'compact') })}`)}
<h3>What it attempted and was refused</h3>${table(
    ['When', 'Agent', 'Attempt', 'Why not'],
    stopped.map((step) =>
      row(
        when(step),
        words(step.agent),
        html`${words(step.tool ?? `A ${step.request}`)}${value(shown(step, 'arguments') ?? shown(step, 'asked'), 'compact')}`,
        words(String(step.message ?? step.reason ?? 'The source does not say.')),
      ),
    ),
    'Nothing was refused.',
  )}`;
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
      Chose: value(shown(step, 'chosen'), 'compact'),
      'Instead of': value(shown(step, 'alternatives'), 'compact'),
      Because: value(shown(step, 'reasoning'), 'compact'),
      Model: words(made.filter(Boolean).join(', ')),
    },
  )}`;
}

export function approved(steps: readonly Step[], plans: readonly PlanRecord[]): Markup {
  const cleared = steps.filter(
    ({ kind, outcome, verdict }) => kind === 'action' && outcome !== 'denied' && verdict !== undefined,
  );
  const rows = cleared.map((step) => {
    const signatures = step.approvals?.map(
      ({ person, time }) => html`<div>${words(person)}<small>signed at ${moment(time)}</small></div>`,
    );
    return row(when(step), words(step.tool), step.risk, signatures?.length ? signatures : words(clearanceOf(step)));
  });
  const signedPlans = plans.filter(({ approvedBy }) => approvedBy.length > 0);
  return html`<h2>Who approved</h2>${signedPlans.map(({ version, approvedBy }) => html`<p>Plan ${version} was approved by ${words(approvedBy.join(', '))}.</p>`)}
${table(['When', 'Call', 'Risk', 'Approved by'], rows, 'The gate admitted no call in this run.')}`;
}

export function found(findings: readonly Finding[]): Markup | string {
  if (findings.length === 0) return '';
  const rows = findings.map((finding) =>
    row(
      when(finding),
      words(finding.kind),
      words(finding.message),
      finding.acknowledged ? words(finding.acknowledged.person) : 'Nobody',
    ),
  );
  return html`<h2>What the detectors found</h2>${table(['When', 'Finding', 'What it says', 'Acknowledged by'], rows, '')}`;
}
