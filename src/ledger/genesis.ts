import { SYSTEM } from '../model/entry.js';
import { checkpointText } from '../proof/checkpoint.js';
import type { LockedTables } from '../store/locked-tables.js';
import { Head } from './head.js';
import { type Index, Indexer } from './indexing.js';
import { LedgerKeys } from './keys.js';
import { Batch } from './transaction.js';

/** Writes entry 0 of a new tenant's ledger, with new keys. */
export async function begin(tables: LockedTables, data: string, indexes: readonly Index[], now: number): Promise<void> {
  const keys = LedgerKeys.create(data);
  const head = await Head.atCheckpoint(tables, keys.genesis);
  const batch = new Batch(tables, head, new Indexer(indexes, keys.digest), keys.digest, now);
  batch.append({ kind: 'genesis', basis: 'enforced', actor: SYSTEM, body: keys.genesis });
  await batch.flush();
  const note = keys.sign(checkpointText({ origin: keys.genesis.origin, size: 1, root: head.frontier.root() }));
  await tables.insert({ checkpoints: [{ size: 1, note }] });
}
