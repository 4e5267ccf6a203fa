import { defineWorkflow, type Invariant } from 'agent-custody';
import { explain } from './agents/explain.js';
import { extract } from './agents/extract.js';
import { match } from './agents/match.js';
import { route } from './agents/route.js';
import type { Books } from './books.js';
import { amountsOf, tiesOut } from './tie-out.js';

const policy = 'trigger.policy';

export const workflow = defineWorkflow({
  name: 'month-end-close',
  workers: { extract, match, explain, route },
  planner: {
    steps: [
      { id: 'extract', worker: 'extract', input: { ledger: 'trigger.ledger', policy } },
      { id: 'match', worker: 'match', input: { entries: 'extract', bank: 'trigger.bank', policy } },
      { id: 'explain', worker: 'explain', input: { items: 'match', policy } },
      { id: 'route', worker: 'route', input: { items: 'explain', policy } },
    ],
  },
  invariants: { 'ties-out': tiesOutWithFiles },
});

/** For `custody blame --module`. The agents are deterministic, so their code is its own reference. */
export const trusted = workflow.workers;

/** Each agent's check allows it the whole tolerance, so only this sees two slips that are too much together. */
function tiesOutWithFiles({ step, output, trigger }: Parameters<Invariant>[0]): true | string {
  const { ledger, bank, policy }: Books = trigger;
  return tiesOut(
    output,
    { booked: amountsOf(ledger, policy), banked: amountsOf(step === 'extract' ? [] : bank, policy) },
    policy,
  );
}
