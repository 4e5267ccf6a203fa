import { html } from 'hono/html';
import { LRUCache } from 'lru-cache';
import type { Ledger } from '../../ledger/ledger.js';
import { listActions, type StepFilter } from '../../steps/list.js';
import { shown } from '../../steps/shown.js';
import type { Step } from '../../steps/step.js';
import { type Finding, findingsOfRun } from '../../watch/listing.js';
import { exceptionsOf, type State, stateCounts, stateOf } from './action-words.js';
import { type Approval, approvalOf } from './approval.js';
import { approvalCell, outcomeCell } from './call-cells.js';
import { facts, headings, type Markup, moment, reference, rowWith, words } from './markup.js';
import { CLOSING, opening, proofFacts, WHAT_PROOF_SHOWS } from './page.js';
import { allOf } from './value.js';

export type PeriodFilter = Omit<StepFilter, 'order' | 'limit'> & { readonly tool: string };

interface Totals {
  calls: number;
  approved: number;
  exceptions: number;
  readonly states: Map<State, number>;
}

/** Every call of one tool. It streams, so the totals come after the list. */
export async function* periodReport(ledger: Ledger, period: PeriodFilter): AsyncGenerator<Markup | string> {
  const { tool, since, until, person, agent, outcome, run } = period;
  const edge = (time: number | undefined, otherwise: string): string =>
    time === undefined ? otherwise : moment(new Date(time).toISOString());
  const narrowing = Object.entries({ person, agent, outcome, run }).filter(([, wanted]) => wanted !== undefined);
  const actions = listActions(ledger, period);
  // A filter that names nothing fails here, before any of the page is sent.
  let next = await actions.next();
  yield opening('Report on a period', `${narrowing.length > 0 ? 'Selected calls' : 'Every call'} of ${words(tool)}`);
  yield facts({
    From: edge(since, "The ledger's beginning"),
    To: edge(until, 'The making of this report'),
    'Only those with': narrowing.map(([name, wanted]) => `${name} ${words(wanted)}`).join(', '),
  });

  const ofRuns = new LRUCache<string, Finding[]>({ max: 1000, fetchMethod: (id) => findingsOfRun(ledger, id) });
  const totals: Totals = { calls: 0, approved: 0, exceptions: 0, states: new Map() };
  yield html`<h2>Calls</h2><table>${headings('When', 'Requester', 'Approval', 'Outcome and exceptions')}<tbody>`;
  for (; !next.done; next = await actions.next()) {
    const action = next.value;
    const findings = action.run === null ? [] : await ofRuns.forceFetch(action.run);
    const approval = await approvalOf(ledger, action);
    const state = stateOf(action);
    totals.calls++;
    totals.states.set(state, (totals.states.get(state) ?? 0) + 1);
    if (approval.isApproved) totals.approved++;
    if (exceptionsOf(action, findings).length > 0) totals.exceptions++;
    yield rowOf(action, approval, findings);
  }
  yield html`</tbody></table>${totals.calls === 0 && html`<p class="none">${await absence(ledger, tool)}</p>`}
<h2>Totals</h2>${totalsTable(totals)}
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

function rowOf(action: Step, approval: Approval, findings: readonly Finding[]): Markup {
  return rowWith(
    allOf(shown(action, 'arguments')),
    html`${moment(action.time)}${reference(action.id)}`,
    html`${words(action.person)}<small>through ${words(action.agent)}</small>`,
    approvalCell(approval),
    outcomeCell(action, findings),
  );
}

function totalsTable({ calls, approved, exceptions, states }: Totals): Markup {
  const line = (label: string, count: number, kind = 'count'): Markup =>
    html`<tr class="${kind}"><th scope="row">${label}</th><td>${count}</td></tr>`;
  return html`<table class="totals"><tbody>${[
    stateCounts(states).map(([state, count]) => line(state, count)),
    line('All calls', calls, 'sum'),
    line('Of those, approved by a person and let through', approved),
    line('Of those, with an exception', exceptions),
  ]}</tbody></table>`;
}
