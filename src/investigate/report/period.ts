import { html } from 'hono/html';
import { LRUCache } from 'lru-cache';
import type { Ledger } from '../../ledger/ledger.js';
import { listActions, type StepFilter } from '../../steps/list.js';
import { shown } from '../../steps/shown.js';
import type { Step } from '../../steps/step.js';
import { type Finding, findingsOfRun } from '../../watch/listing.js';
import { clearanceOf, exceptionsOf, outcomeWords } from './action-words.js';
import { facts, headings, type Markup, moment, reference, row, value, words } from './markup.js';
import { CLOSING, opening, proofFacts, WHAT_PROOF_SHOWS } from './page.js';

export type PeriodFilter = Omit<StepFilter, 'order' | 'limit'> & { readonly tool: string };

/** Every call of one tool. It streams, so the totals come after the list. */
export async function* periodReport(ledger: Ledger, period: PeriodFilter): AsyncGenerator<Markup | string> {
  const { tool, since, until, person, agent, outcome, run } = period;
  const edge = (time: number | undefined, otherwise: string): string =>
    time === undefined ? otherwise : moment(new Date(time).toISOString());
  const narrowing = Object.entries({ person, agent, outcome, run }).filter(([, wanted]) => wanted !== undefined);
  const actions = listActions(ledger, period);
  // A filter that names nothing fails here, before any of the page is sent.
  let next = await actions.next();
  yield opening('Report on a period', `Every call of ${words(tool)}`);
  yield facts({
    From: edge(since, "The ledger's beginning"),
    To: edge(until, 'The making of this report'),
    'Only those with': narrowing.map(([name, wanted]) => `${name} ${words(wanted)}`).join(', '),
  });

  const ofRuns = new LRUCache<string, Finding[]>({ max: 1000, fetchMethod: (id) => findingsOfRun(ledger, id) });
  const totals = { calls: 0, approved: 0, exceptions: 0 };
  yield html`<h2>Calls</h2><table>${headings('When', 'Requester', 'Arguments', 'Approved by', 'Outcome and exceptions')}<tbody>`;
  for (; !next.done; next = await actions.next()) {
    const action = next.value;
    const findings = action.run === null ? [] : await ofRuns.forceFetch(action.run);
    totals.calls++;
    if (action.approvals?.length) totals.approved++;
    if (exceptionsOf(action, findings).length > 0) totals.exceptions++;
    yield rowOf(action, findings);
  }
  yield html`</tbody></table>${totals.calls === 0 && html`<p class="none">${await absence(ledger, tool)}</p>`}
<h2>Totals</h2>${facts({ Calls: totals.calls, 'Approved by a person': totals.approved, 'With an exception': totals.exceptions })}
<h2>Proof</h2>${proofFacts(ledger, await ledger.checkpoint())}
<p>Only the whole ledger can show that no call was left out. Ask for its bundle (<code>custody export</code>), in which each
call above is the entry with its id.</p>${WHAT_PROOF_SHOWS}`;
  yield CLOSING;
}

/** A misspelt tool must not pass for a quiet period. */
async function absence(ledger: Ledger, tool: string): Promise<string> {
  for await (const _ of listActions(ledger, { tool, limit: 1 })) return 'There were none.';
  return 'The ledger has no call of a tool by this name, in any period. Check its spelling.';
}

function rowOf(action: Step, findings: readonly Finding[]): Markup {
  const exceptions = exceptionsOf(action, findings).map(
    (exception) => html`<div><strong>${words(exception)}</strong></div>`,
  );
  return row(
    html`${moment(action.time)}${reference(action.id)}`,
    html`${words(action.person)}<small>through ${words(action.agent)}</small>`,
    value(shown(action, 'arguments'), 'compact'),
    words(clearanceOf(action)),
    html`${outcomeWords(action, findings)}${exceptions}`,
  );
}
