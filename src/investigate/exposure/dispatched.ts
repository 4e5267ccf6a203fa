import { setImmediate as nextTurn } from 'node:timers/promises';
import { contextAround } from '../../authority/context.js';
import { contractInForce } from '../../authority/in-force.js';
import { humanOf } from '../../authority/people.js';
import { agentKey, runOfSubject, type Subject } from '../../authority/restrictions.js';
import { actionsOf } from '../../gate/waiting.js';
import type { WaitingActions } from '../../gate/waiting-actions.js';
import { inRun, ofKind } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { View } from '../../ledger/view.js';
import { outcomeOf } from '../../model/action.js';
import { type Entry, isKind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';

/** Admissions are looked for this far back, or as far as the contract's longest timeout. */
const SEARCHED_MS = 3_600_000;
const PAGE = 500;

/** The actions under a subject that were admitted and have not ended. A revocation cannot call them back. */
export async function dispatchedUnder(
  ledger: Ledger,
  waiting: WaitingActions,
  subject: Subject,
): Promise<Entry<'action'>[]> {
  const tools = (await contractInForce(ledger))?.contract.tools.values() ?? [];
  const since = ledger.now - Math.max(SEARCHED_MS, ...[...tools].map(({ timeoutMs }) => timeoutMs));
  const run = await runOfSubject(ledger, subject);
  const ids = run ? await admittedIn(ledger, run, since) : await waiting.unfinishedSince(since);
  const found: Entry<'action'>[] = [];
  // The calls that one agent makes at one place in a run all rest on the same authority.
  const isUnderAt = new Map<string, boolean>();
  for (let start = 0; start < ids.length; start += PAGE) {
    if (start > 0) await nextTurn();
    const proposals = (await ledger.getAll(ids.slice(start, start + PAGE))) as Entry<'action'>[];
    for (const action of await actionsOf(ledger, proposals)) {
      const { proposal, admission } = action;
      const isOpen = ['pending', 'unknown'].includes(outcomeOf(action, ledger.now));
      if (!isOpen || !admission || admission.time < since) continue;
      const place = `${proposal.run} ${proposal.grant} ${proposal.actor?.id}`;
      if (!isUnderAt.has(place)) isUnderAt.set(place, await isUnder(ledger, proposal, subject));
      if (isUnderAt.get(place)) found.push(proposal);
    }
  }
  return found.sort((a, b) => a.seq - b.seq);
}

async function admittedIn(ledger: Ledger, run: Id, since: number): Promise<Id[]> {
  const ids = new Set<Id>();
  for await (const page of ledger.scan(inRun(run), { since, also: ofKind('admission') })) {
    for (const { parent } of page) ids.add(parent as Id);
  }
  return [...ids];
}

/** Whether an order about the subject bears on the authority under which an agent made this entry. */
export async function isUnder(view: View, entry: Entry, { type, id }: Subject): Promise<boolean> {
  const { chain, person, agent } = await contextAround(view, entry);
  switch (type) {
    case 'tenant':
      return true;
    case 'run':
      return entry.run === id;
    case 'person':
      return (await humanOf(view, person)).ids.includes(id as Id);
    case 'agent':
      return (agent ? [agent] : chain.map(({ body }) => body.agent)).some(
        (name) => agentKey(name, view.digest) === agentKey(id as Id, view.digest),
      );
    case 'grant':
    case 'token': {
      const issuer = await view.get(id as Id);
      const held = isKind(issuer, 'token') ? issuer.body.grant : id;
      return chain.some((grant) => grant.id === held);
    }
  }
}
