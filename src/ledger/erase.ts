import { type Actor, type Entry, SYSTEM } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { limits } from '../model/limits.js';
import type { LockedTables } from '../store/locked-tables.js';
import type { Posting } from '../store/tables.js';
import { decodeEntry } from './decode.js';
import { type Indexer, ofKind } from './indexing.js';
import { internalsOf } from './internals.js';
import type { Ledger } from './ledger.js';
import { postingsOf } from './projections.js';
import { LedgerReader } from './reader.js';
import { TallySums, weightOf } from './tallies.js';
import type { Transaction } from './transaction.js';

/** Runs under the lock before each erasure, and throws to stop it and the rest. `locked` reads under that lock. */
export type Guard = (transaction: Transaction, locked: LedgerReader) => Promise<void>;

interface ErasureOptions {
  readonly actor?: Actor;
  /** The entry that called for it. */
  readonly parent?: Id;
  readonly guard?: Guard;
}

/** Bounds the size of one erasure entry, and how long it holds the lock. */
const ERASURE_ENTRIES = 1000;

/** A contract is never erased, because the gate reads its rules from the payloads. */
export function isErasable({ kind, payloads }: Entry): boolean {
  return payloads !== undefined && kind !== 'contract' && kind !== 'contract-proposal';
}

/**
 * Removes the payloads of the entries at these positions, their salts, and the index terms made from them, in the
 * same commit as an `erasure` that says so. Entries with nothing to erase are passed over. It knows nothing of holds
 * or retention. Follow it with `scrub`. Gives the erasures that it recorded.
 */
export async function eraseEntries(
  ledger: Ledger,
  seqs: Iterable<number>,
  { actor = SYSTEM, parent, guard }: ErasureOptions = {},
): Promise<Entry<'erasure'>[]> {
  const erasures: Entry<'erasure'>[] = [];
  for (const part of inParts(seqs)) {
    const erasure = await internalsOf(ledger).transactAlone(async (transaction, tables) => {
      await guard?.(transaction, new LedgerReader(tables));
      const erasable = (await tables.entriesAt(part)).map(decodeEntry).filter(isErasable);
      const entries = await strip(tables, ledger.indexer, erasable);
      if (entries.length === 0) return undefined;
      return transaction.append({ kind: 'erasure', basis: 'enforced', actor, parent, body: { entries } });
    });
    if (erasure) erasures.push(erasure);
  }
  return erasures;
}

/**
 * Clears erased bytes out of SQLite's files: the store's own, or the one that the ledger was moved from. False if a
 * reader would not let go of the old pages in time.
 */
export async function scrub(ledger: Ledger, waitMs: number = limits.lockWaitMs): Promise<boolean> {
  const { store } = internalsOf(ledger);
  if (!store.postgres) return store.scrub(waitMs);
  const [first] = await store.tables.entriesAt([0]);
  const positions = async (): Promise<number[][]> =>
    (await ledger.under([ofKind('erasure')])).flatMap(({ kind, body }) => (kind === 'erasure' ? [body.entries] : []));
  return store.postgres.eraseLeftBehind({ firstEntry: first?.bytes ?? '', positions }, waitMs);
}

/** The places that an erasure cannot reach. */
export const COPIES = ['backups', 'exports', 'postgres-files', 'moved-sqlite', 'unencrypted-postgres-log'] as const;

export type Copy = (typeof COPIES)[number];

/** Where this ledger's erased content may remain. */
export async function copiesOf(ledger: Ledger): Promise<Copy[]> {
  const { postgres } = internalsOf(ledger).store;
  if (!postgres) return ['backups', 'exports'];
  const isUpgraded = await postgres.heldClearText();
  return COPIES.filter((copy) => isUpgraded || copy !== 'unencrypted-postgres-log');
}

/** Leaves the rows as if the entries had never had payloads. Gives the positions of those that had any. */
async function strip(tables: LockedTables, indexer: Indexer, entries: readonly Entry[]): Promise<number[]> {
  const surviving = new Set(await tables.seqsWithPayloads(entries.map(({ seq }) => seq)));
  const stripped = entries.filter(({ seq }) => surviving.has(seq));
  const read = await tables.payloadsAt([...surviving], indexer.reads);
  const stale: Posting[] = [];
  const fresh: Posting[] = [];
  const tallies = new TallySums();
  for (const entry of stripped) {
    const payloads = read.filter(({ seq }) => seq === entry.seq);
    const after = indexer.postings(entry);
    const before = postingsOf(indexer, entry, payloads) ?? after;
    const [gone, added] = [without(before, after), without(after, before)];
    stale.push(...gone);
    fresh.push(...added);
    for (const { term } of gone) tallies.add(term, entry, -weightOf(entry));
    for (const { term } of added) tallies.add(term, entry, weightOf(entry));
  }
  await tables.removePayloads([...surviving]);
  await tables.removePostings(stale);
  await tables.insert({ postings: fresh });
  await tables.adjustTallies(tallies.list());
  return stripped.map(({ seq }) => seq);
}

function without(postings: readonly Posting[], others: readonly Posting[]): Posting[] {
  const terms = new Set(others.map(({ term }) => term));
  return postings.filter(({ term }) => !terms.has(term));
}

function* inParts(seqs: Iterable<number>): Generator<number[]> {
  const sorted = [...new Set(seqs)].sort((a, b) => a - b);
  for (let at = 0; at < sorted.length; at += ERASURE_ENTRIES) yield sorted.slice(at, at + ERASURE_ENTRIES);
}
