import { html } from 'hono/html';
import { exportZip } from '../../ledger/bundle-zip.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Id } from '../../model/ids.js';
import type { Explanation } from '../../origins/origin.js';
import { describeEntries } from '../../steps/describe.js';
import { findRun } from '../../steps/find.js';
import { isStep } from '../../steps/index-steps.js';
import { byEventTime } from '../../steps/order.js';
import { currentEntriesOfRun, entriesOfRun } from '../../steps/run-entries.js';
import { shown } from '../../steps/shown.js';
import type { Step } from '../../steps/step.js';
import { type Finding, findingsOfRun } from '../../watch/listing.js';
import { readWorkflow } from '../../workflow/record.js';
import { why } from '../why.js';
import { type State, stateCounts, stateOf } from './action-words.js';
import { approvalOf } from './approval.js';
import { approvalCell, outcomeCell } from './call-cells.js';
import { findingWords } from './code-words.js';
import { approved, type Calls, considered, did, found, saw } from './incident-sections.js';
import { facts, type Markup, moment, words } from './markup.js';
import { CLOSING, opening, proofFacts, WHAT_PROOF_SHOWS } from './page.js';
import { allOf } from './value.js';

/** One run, told from the step in question: what the system saw, did and rejected, who approved, and the proof. */
export async function* incidentReport(ledger: Ledger, id: string): AsyncGenerator<Markup | string> {
  const explanation = await why(ledger, id);
  const run = await findRun(ledger, explanation.id);
  const entries = (await currentEntriesOfRun(ledger, run)).filter((entry) => isStep(entry) && entry.kind !== 'span');
  const steps = await describeEntries(ledger, entries.sort(byEventTime()), 'full');
  const trigger = steps.find((step) => step.id === run) as Step;
  const plans = (await readWorkflow(ledger, run))?.plans ?? [];
  const findings = await findingsOfRun(ledger, run);
  const calls = await callsAmong(ledger, steps);
  const evidence = await proof(ledger, run);

  yield opening('Report on a run', titleOf(explanation, trigger));
  yield summary(explanation, trigger, steps, calls, findings);
  yield* [
    saw(explanation, trigger, steps, calls),
    did(steps, calls, findings),
    considered(steps, calls, plans),
    approved(calls, plans),
    found(findings),
    evidence,
  ];
  yield CLOSING;
}

async function callsAmong(ledger: Ledger, steps: readonly Step[]): Promise<Calls> {
  const calls = [];
  for (const step of steps.filter(({ kind }) => kind === 'action'))
    calls.push({ step, number: calls.length + 1, approval: await approvalOf(ledger, step) });
  return new Map(calls.map((call) => [call.step.id, call]));
}

function titleOf({ chain }: Explanation, trigger: Step): string {
  const step = chain.at(-1) as Step;
  if (step.kind === 'action') {
    const hasRun = step.admitted !== undefined || step.outcome === 'ok' || step.outcome === 'error';
    return `The ${hasRun ? 'call of' : 'request to call'} ${words(step.tool)} by ${words(step.agent)}`;
  }
  return step.kind === 'trigger'
    ? `The run for ${words(trigger.person)}`
    : `The ${step.kind} by ${words(step.from ?? step.agent)}`;
}

function summary(
  { chain }: Explanation,
  trigger: Step,
  steps: readonly Step[],
  calls: Calls,
  findings: readonly Finding[],
): Markup {
  const step = chain.at(-1) as Step;
  const call = calls.get(step.id);
  const passers = chain.slice(0, -1).map((link) => (link.kind === 'gap' ? '(a gap in the record)' : words(link.agent)));
  const isAction = step.kind === 'action';
  return facts({
    Outcome: isAction ? outcomeCell(call?.step ?? step, findings) : undefined,
    Approval: call && approvalCell(call.approval),
    'Set off by': `${words(trigger.person)}${trigger.channel ? `, by ${words(trigger.channel)}` : ''}, at ${moment(trigger.time)}`,
    Agents: (passers.length > 0 ? passers : [...new Set(steps.map(({ agent }) => words(agent)))]).join(
      passers.length > 0 ? ' → ' : ', ',
    ),
    'What was asked for': isAction ? allOf(shown(step, 'arguments')) : undefined,
    'Calls in the run': tally(calls),
    'Disputed steps': steps.filter(({ disputes }) => disputes).length || undefined,
    Findings: [...new Set(findings.map(({ kind }) => words(findingWords(kind))))].join(', '),
    'How it is known': BASES[step.basis],
    Gaps: step.gaps?.join('; '),
    Run: html`<code>${trigger.id}</code>`,
    Step: step.id === trigger.id ? undefined : html`<code>${step.id}</code>`,
  });
}

function tally(calls: Calls): Markup[] | string {
  const counts = new Map<State, number>();
  for (const state of [...calls.values()].map(({ step }) => stateOf(step)))
    counts.set(state, (counts.get(state) ?? 0) + 1);
  return calls.size === 0 ? 'None' : stateCounts(counts).map(([state, count]) => html`<div>${state}: ${count}</div>`);
}

const BASES = {
  enforced: 'Custody was asked first, and recorded it at first hand.',
  observed: 'Custody watched it, and was set to stop nothing.',
  reported: 'The agent reported it.',
  imported: "It was read from another system's log.",
};

async function proof(ledger: Ledger, run: Id): Promise<Markup> {
  const chunks: Uint8Array[] = [];
  const sink = new WritableStream<Uint8Array>({ write: (chunk) => void chunks.push(chunk) });
  const { entries, size } = await exportZip(
    ledger,
    { run: { id: run, steps: () => entriesOfRun(ledger, run) } },
    () => sink,
  );
  const checkpoint = await ledger.latestCheckpoint(size);
  return html`<h2>Proof</h2>${proofFacts(ledger, checkpoint?.note ?? '')}
<p>This report's HTML file holds <a download="custody-run-${run}.zip" href="data:application/zip;base64,${Buffer.concat(chunks).toString('base64')}">the
run's bundle</a>: ${entries} entries with all their content that has not been erased, each with a proof that the checkpoint covers it. Save it, and run
<code>custody verify FILE --key KEY</code>, or drop it on the console's Ledger page. A bundle of one run cannot show that nothing was left out of it.</p>${WHAT_PROOF_SHOWS}`;
}
