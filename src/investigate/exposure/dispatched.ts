import { contextAround } from '../../authority/context.js';
import { contractInForce } from '../../authority/in-force.js';
import { humanOf } from '../../authority/people.js';
import { agentKey, runOfSubject, type Subject } from '../../authority/restrictions.js';
import { actionsOf } from '../../gate/waiting.js';
import { inRun, ofKind } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { View } from '../../ledger/view.js';
import { outcomeOf } from '../../model/action.js';
import { type Entry, isKind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';

/** Admissions are looked for this far back, or as far as the contract's longest timeout. */
const SEARCHED_MS = 3_600_000;

/** The actions under a subject that were admitted and have not ended. A revocation cannot call them back. */
export async function dispatchedUnder(ledger: Ledger, subject: Subject): Promise<Entry<'action'>[]> {
  const tools = (await contractInForce(ledger))?.contract.tools.values() ?? [];
  const since = ledger.now - Math.max(SEARCHED_MS, ...[...tools].map(({ timeoutMs }) => timeoutMs));
  const found = new Map<Id, Entry<'action'>>();
  const run = await runOfSubject(ledger, subject);
  for await (const page of ledger.scan(run ? inRun(run) : ofKind('admission'), { since })) {
    const admissions = page.filter(({ kind }) => kind === 'admission');
    const proposals = (await ledger.getAll(admissions.map(({ parent }) => parent as Id))) as Entry<'action'>[];
    for (const action of await actionsOf(ledger, proposals)) {
      const isOpen = ['pending', 'unknown'].includes(outcomeOf(action, ledger.now));
      if (isOpen && (await isUnder(ledger, action.proposal, subject))) found.set(action.proposal.id, action.proposal);
    }
  }
  return [...found.values()].sort((a, b) => a.seq - b.seq);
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
