import type { Transaction } from '../ledger/transaction.js';
import { latestEntry, type View } from '../ledger/view.js';
import type { Body } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { spelling } from './index-memory.js';

// A key's id is random, as a person's is. The only way to it from its text is a term that is erased with the text.

export async function findKey(view: View, body: Body<'key'>, text: string): Promise<Id | undefined> {
  return (await view.fold(spelling(body, text, view.digest), latestEntry))?.id;
}

export async function meetKey(transaction: Transaction, body: Body<'key'>, text: string): Promise<Id> {
  const known = await findKey(transaction, body, text);
  return known ?? transaction.append({ kind: 'key', basis: 'reported', body, payloads: { key: text } }).id;
}
