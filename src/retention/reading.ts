import { setImmediate as nextTurn } from 'node:timers/promises';
import { decodeEntry, tampered } from '../ledger/decode.js';
import type { Ledger } from '../ledger/ledger.js';
import { PAGE_ENTRIES, withPayloads } from '../ledger/pages.js';
import type { Entry, Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { commitment } from '../proof/commitment.js';
import type { Lineages } from '../steps/lineage.js';
import { topOf } from '../steps/list.js';
import type { EntryRow } from '../store/tables.js';

export interface Opened {
  readonly entry: Entry;
  /** Those that survive. */
  readonly payloads: Payloads;
}

const text = new TextDecoder();

/** The entries at these rising positions, a page at a time, with a turn for the gate between pages. */
export async function* rowsAt(ledger: Ledger, seqs: readonly number[]): AsyncGenerator<EntryRow[]> {
  for (let start = 0, end = 0; start < seqs.length; start = end) {
    while ((seqs[end] as number) < (seqs[start] as number) + PAGE_ENTRIES) end++;
    yield await ledger.store.tables.entriesAt(seqs.slice(start, end));
    await nextTurn();
  }
}

/** It holds a few megabytes of payloads at once. */
export async function* opened(ledger: Ledger, page: readonly EntryRow[]): AsyncGenerator<Opened> {
  for await (const batch of withPayloads(ledger.store.tables, page)) {
    for (const { row, payloads } of batch) {
      const entry = decodeEntry(row);
      const values = payloads.map(({ name, salt, bytes }) => {
        if (commitment(salt, bytes) === entry.payloads?.[name]) return [name, JSON.parse(text.decode(bytes))];
        throw tampered(`The payload "${name}" of entry ${row.seq} is not what was recorded`);
      });
      yield { entry, payloads: Object.fromEntries(values) };
    }
  }
}

export async function* openedAt(ledger: Ledger, seqs: readonly number[]): AsyncGenerator<Opened> {
  for await (const page of rowsAt(ledger, seqs)) yield* opened(ledger, page);
}

/** Those of the rows' entries that still have content. */
export async function surviving(ledger: Ledger, rows: readonly EntryRow[]): Promise<Entry[]> {
  const seqs = new Set(await ledger.store.tables.seqsWithPayloads(rows.map(({ seq }) => seq)));
  return rows.filter(({ seq }) => seqs.has(seq)).map(decodeEntry);
}

/** An entry's run. Where an imported chain stops short of its trigger, its top stands for the run. */
export async function runOf(lineages: Lineages, entry: Entry): Promise<Id | undefined> {
  if (entry.run !== undefined || isLabel(entry)) return entry.run;
  if (entry.parent === undefined && entry.basis !== 'imported') return undefined;
  const [lineage] = await lineages.of([entry]);
  return lineage && (lineage.run ?? (entry.basis === 'imported' ? topOf(lineage) : undefined));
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
