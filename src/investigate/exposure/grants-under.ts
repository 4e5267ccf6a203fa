import { humanOf } from '../../authority/people.js';
import { agentKey, type Subject } from '../../authority/restrictions.js';
import { inRun, ofKind } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, isKind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { namingPerson } from '../../steps/index-steps.js';
import { passedOnBy } from './index-exposure.js';

/** The grants that an order about the subject would affect, parents first. For an agent or person, all grants are scanned. */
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

/** The grant and, if it is standing authority, the standing grants beneath it. Parents come first. */
export async function withStandingDescendants(ledger: Ledger, grant: Entry<'grant'>): Promise<Entry<'grant'>[]> {
  const grants = [grant];
  for (const { id } of grants) {
    for (const child of await ledger.under([passedOnBy(id)])) grants.push(child as Entry<'grant'>);
  }
  return grants;
}

/** The runs in which a grant, or any of its standing descendants, had a part. Newest first. */
export async function* runsUnder(ledger: Ledger, grants: readonly Entry<'grant'>[]): AsyncGenerator<Id> {
  const [{ run, time, body }] = grants as [Entry<'grant'>];
  if (run !== undefined) return yield run;
  const ids = new Set<Id | undefined>(grants.map(({ id }) => id));
  // A descendant grant has the same person and expires no later, which bounds the search.
  const life = { order: 'newest', since: time, until: body.expires } as const;
  for await (const page of ledger.scan(namingPerson(body.person), life)) {
    for (const { id, kind, grant } of page) if (kind === 'trigger' && ids.has(grant)) yield id;
  }
}

/** The grant and all that was delegated beneath it, in any run. */
async function* grantsBeneath(ledger: Ledger, grant: Entry<'grant'>): AsyncGenerator<Entry<'grant'>> {
  const roots = await withStandingDescendants(ledger, grant);
  yield* roots;
  const ids = new Set<Id | undefined>(roots.map(({ id }) => id));
  for await (const run of runsUnder(ledger, roots)) yield* delegatedAmong(await ledger.under([inRun(run)]), ids);
}

/** The grants among a run's entries, in ledger order, that descend from those in `ids`, to which they are added. */
export function* delegatedAmong(entries: readonly Entry[], ids: Set<Id | undefined>): Generator<Entry<'grant'>> {
  for (const entry of entries) {
    if (entry.kind !== 'grant' || !ids.has(entry.grant)) continue;
    ids.add(entry.id);
    yield entry;
  }
}
