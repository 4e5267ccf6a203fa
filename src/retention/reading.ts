import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Ledger } from '../ledger/ledger.js';
import { neighbourhoods } from '../ledger/pages.js';
import type { EntryWithPayloads } from '../ledger/reader.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { type Lineages, runOrTopOf } from '../steps/lineage.js';

/** The entries at these rising positions, a page at a time, with a turn for the gate between pages. */
export async function* pagesAt(ledger: Ledger, seqs: readonly number[]): AsyncGenerator<Entry[]> {
  for (const page of neighbourhoods(seqs)) {
    yield await ledger.at(page);
    await nextTurn();
  }
}

export async function* withPayloadsAt(ledger: Ledger, seqs: readonly number[]): AsyncGenerator<EntryWithPayloads> {
  for await (const page of pagesAt(ledger, seqs)) yield* ledger.withPayloads(page);
}

/** An entry's run. Where an imported chain stops short of its trigger, its top stands for the run. */
export async function runOf(lineages: Lineages, entry: Entry): Promise<Id | undefined> {
  if (entry.run !== undefined || isLabel(entry)) return entry.run;
  if (entry.parent === undefined && entry.basis !== 'imported') return undefined;
  const [lineage] = await lineages.of([entry]);
  return lineage && (entry.basis === 'imported' ? runOrTopOf(lineage) : lineage.run);
}

/** A label holds a person's name, a key's text or an undeclared name once, for all the entries that refer to it. */
export function isLabel({ kind }: Entry): boolean {
  return kind === 'person' || kind === 'key' || kind === 'name';
}

/** The keys that an entry refers to. */
export function keysIn(entry: Entry): Id[] {
  switch (entry.kind) {
    case 'state-read':
    case 'state-write':
    case 'state-found':
      return [entry.body.key];
    case 'fact':
      return [entry.body.subject, ...(entry.body.document === undefined ? [] : [entry.body.document])];
    case 'revision':
      return [entry.body.document];
    case 'decision':
      return entry.body.state?.map(({ key }) => key) ?? [];
    default:
      return [];
  }
}

/** The people who made an entry, or whom it is about. */
export function peopleIn(entry: Entry): Id[] {
  const { actor, body } = entry;
  const people = [
    actor?.type === 'person' && actor.id,
    'person' in body && body.person,
    'signer' in body && body.signer,
    'subject' in body && typeof body.subject === 'object' && body.subject.type === 'person' && body.subject.id,
    entry.kind === 'legal-hold' && entry.body.on === 'person' && entry.body.id,
    ...(entry.kind === 'person-link' ? entry.body.people : []),
  ];
  return people.filter((id) => typeof id === 'string');
}
