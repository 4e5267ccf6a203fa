// An imported step can come to be understood better: a later span shows it to be part of another call, or a later
// release reads its span anew. Entries never change, so a new one that `replaces` it is added, and answers use that.
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { firstIdOf, isStep, replacing } from './index-steps.js';

/** The latest version of each of these steps that has more than one, by the id of its first. */
export async function latestVersions(ledger: Ledger, entries: readonly Entry[]): Promise<Map<Id, Entry>> {
  const imported = entries.filter((entry) => entry.basis === 'imported' && isStep(entry) && entry.kind !== 'trigger');
  const versions = await ledger.under(imported.map((entry) => replacing(firstIdOf(entry))));
  return new Map(versions.map((version) => [firstIdOf(version), version]));
}

/** Leaves out the steps that have been replaced, and their outcomes. */
export async function withoutReplaced<E extends Entry>(ledger: Ledger, entries: readonly E[]): Promise<E[]> {
  const latest = await latestVersions(ledger, entries);
  const replaced = new Set(
    entries.filter((entry) => (latest.get(firstIdOf(entry)) ?? entry).id !== entry.id).map(({ id }) => id),
  );
  return entries.filter(
    ({ id, kind, parent }) => !replaced.has(id) && !(kind === 'outcome' && replaced.has(parent as Id)),
  );
}

/** What the entries now stand for, once each: their latest versions or, for a call that the gate saw, the gate's entry. */
export async function asNowKnown(ledger: Ledger, entries: readonly Entry[]): Promise<Entry[]> {
  const latest = await latestVersions(ledger, entries);
  const current = entries.map((entry) => latest.get(firstIdOf(entry)) ?? entry);
  const sameAs = (entry: Entry): Id[] => (entry.kind === 'span' && entry.body.sameAs ? [entry.body.sameAs] : []);
  const known = [
    ...current.filter((entry) => sameAs(entry).length === 0),
    ...(await ledger.getAll(current.flatMap(sameAs))),
  ];
  return [...new Map(known.map((entry) => [entry.id, entry])).values()];
}
