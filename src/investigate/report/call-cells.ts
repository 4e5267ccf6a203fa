// The cells that both kinds of report give a call.
import { html } from 'hono/html';
import type { Step } from '../../steps/step.js';
import type { Finding } from '../../watch/listing.js';
import { exceptionsOf, outcomeWords } from './action-words.js';
import type { Approval } from './approval.js';
import { type Markup, moment, words } from './markup.js';

export function approvalCell({ words: standing, answers }: Approval): Markup {
  const given = answers.map(
    ({ person, deed, time }) => html`<small>${words(person)} ${deed} at ${moment(time)}</small>`,
  );
  return html`${words(standing)}${given}`;
}

export function outcomeCell(action: Step, findings: readonly Finding[]): Markup {
  const exceptions = exceptionsOf(action, findings).map((text) => html`<div><strong>${words(text)}</strong></div>`);
  return html`${outcomeWords(action, findings)}${exceptions}`;
}
