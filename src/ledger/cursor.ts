import { isKind, SYSTEM } from '../model/entry.js';
import type { Index } from './indexing.js';
import type { Ledger } from './ledger.js';
import type { Transaction } from './transaction.js';
import { latestEntry, type View } from './view.js';

// A cursor is an entry, so that it moves in the same commit as whatever its reader wrote, and goes wherever the
// ledger goes. Readers move theirs sparingly, and never merely to pass another cursor.

const ofReader = (reader: string): string => `cursor:${reader}`;

export const cursorIndex: Index = { terms: (entry) => (entry.kind === 'cursor' ? [ofReader(entry.body.reader)] : []) };

/** The position of the first entry that the reader has not dealt with. */
export async function readCursor(view: View, reader: string): Promise<number> {
  const entry = await view.fold(ofReader(reader), latestEntry);
  return isKind(entry, 'cursor') ? entry.body.position : 0;
}

/** As `readCursor`, without reading the cursor's whole history, for a reader that asks often. */
export async function committedCursor(ledger: Ledger, reader: string): Promise<number> {
  const { value } = await ledger.scan(ofReader(reader), { order: 'newest', pageSize: 1 }).next();
  return isKind(value?.[0], 'cursor') ? value[0].body.position : 0;
}

/** It never moves backwards. */
export async function moveCursor(transaction: Transaction, reader: string, position: number): Promise<void> {
  if (position <= (await readCursor(transaction, reader))) return;
  transaction.append({ kind: 'cursor', basis: 'enforced', actor: SYSTEM, body: { reader, position } });
}
