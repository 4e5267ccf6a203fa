import { endOf } from '../authority/run-end.js';
import type { Transaction } from '../ledger/transaction.js';
import { latestEntry, type View } from '../ledger/view.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { AgentContext } from './access.js';
import { noting } from './index-memory.js';

// Run memory. No other run can reach it, and its own cannot once it has ended.

export async function keepNote(
  transaction: Transaction,
  { links }: AgentContext,
  { id, key, value }: { readonly id: Id; readonly key: string; readonly value: Json },
): Promise<void> {
  if (await endOf(transaction, links.run)) {
    throw new CustodyError('conflict', 'The run has ended, and its memory with it. Use shared state or a fact.');
  }
  transaction.append({ ...links, kind: 'note', id, basis: 'reported', body: {}, payloads: { key, value } });
}

export async function noteOf(view: View, run: Id, key: string): Promise<{ id: Id; value: unknown } | undefined> {
  const note = await view.fold(noting(run, key, view.digest), latestEntry);
  if (!note || (await endOf(view, run))) return undefined;
  return { id: note.id, value: (await view.payloadsOf(note, ['value'])).value };
}
