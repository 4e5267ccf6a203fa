import { humanOf } from '../../authority/people.js';
import { agentKey, type Subject } from '../../authority/restrictions.js';
import { inRun, ofKind } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, isKind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { grantsBeneath } from './descendants.js';

/** The grants that an order about the subject bears on, parents first. Only a grant or a run has an index of them. */
export async function grantsUnder(ledger: Ledger, subject: Subject): Promise<Entry<'grant'>[]> {
  const grants: Entry<'grant'>[] = [];
  if (subject.type === 'grant') {
    const root = (await ledger.get(subject.id as Id)) as Entry<'grant'>;
    for await (const grant of grantsBeneath(ledger, root)) grants.push(grant);
    return grants;
  }
  const isNamed = await naming(ledger, subject);
  const ids = new Set<Id | undefined>();
  for await (const page of ledger.scan(subject.type === 'run' ? inRun(subject.id as Id) : ofKind('grant'))) {
    for (const entry of page) {
      if (!isKind(entry, 'grant') || !(ids.has(entry.grant) || isNamed(entry))) continue;
      ids.add(entry.id);
      grants.push(entry);
    }
  }
  return grants;
}

async function naming(ledger: Ledger, { type, id = '' }: Subject): Promise<(grant: Entry<'grant'>) => boolean> {
  if (type === 'agent') return ({ body }) => agentKey(body.agent, ledger.digest) === agentKey(id, ledger.digest);
  if (type !== 'person') return () => true;
  const { ids } = await humanOf(ledger, id);
  return ({ body }) => ids.includes(body.person);
}
