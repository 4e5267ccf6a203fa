import { inRun } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { namingPerson } from '../../steps/index-steps.js';
import { passedOnBy } from './index-exposure.js';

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
  // What is passed on keeps its person, and cannot outlast the grant above.
  const life = { order: 'newest', since: time, until: body.expires } as const;
  for await (const page of ledger.scan(namingPerson(body.person), life)) {
    for (const { id, kind, grant } of page) if (kind === 'trigger' && ids.has(grant)) yield id;
  }
}

/** The grant and all that was delegated beneath it, in any run. */
export async function* grantsBeneath(ledger: Ledger, grant: Entry<'grant'>): AsyncGenerator<Entry<'grant'>> {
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
