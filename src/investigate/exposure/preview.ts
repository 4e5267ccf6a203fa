import { contractInForce } from '../../authority/in-force.js';
import { liveAmong } from '../../authority/live-grants.js';
import type { Subject } from '../../authority/restrictions.js';
import { waitingActions } from '../../gate/waiting.js';
import type { WaitingActions } from '../../gate/waiting-actions.js';
import type { Ledger } from '../../ledger/ledger.js';
import { standingWithDerived } from '../../memory/withdrawal.js';
import type { Entry } from '../../model/entry.js';
import { describeEntries } from '../../steps/describe.js';
import type { Step } from '../../steps/step.js';
import { firstOf, listGrants } from './describe-items.js';
import { dispatchedUnder, isUnder } from './dispatched.js';
import { grantsUnder } from './grants-under.js';
import { factsWrittenUnder } from './quarantine.js';
import type { Listing, OrderPreview } from './report.js';

export async function previewOf(ledger: Ledger, waiting: WaitingActions, subject: Subject): Promise<OrderPreview> {
  const list = async (entries: readonly Entry[]): Promise<Listing<Step>> => ({
    total: entries.length,
    items: await describeEntries(ledger, firstOf(entries)),
  });
  const live: Entry<'grant'>[] = [];
  for await (const grant of liveAmong(ledger, await grantsUnder(ledger, subject))) live.push(grant);
  const written = (await factsWrittenUnder(ledger, subject)).map(({ id }) => id);
  const facts = await standingWithDerived(ledger, written);
  const shown = await Promise.all(firstOf(facts).map((id) => ledger.get(id)));
  return {
    grants: await listGrants(ledger, live),
    waiting: await list(await waitingUnder(ledger, subject)),
    dispatched: await list(await dispatchedUnder(ledger, waiting, subject)),
    facts: { ...(await list(shown as Entry[])), total: facts.length },
  };
}

async function waitingUnder(ledger: Ledger, subject: Subject): Promise<Entry[]> {
  const inForce = await contractInForce(ledger);
  const waiting: Entry[] = [];
  for (const { proposal } of inForce ? await waitingActions(ledger, inForce) : []) {
    if (await isUnder(ledger, proposal, subject)) waiting.push(proposal);
  }
  return waiting;
}
