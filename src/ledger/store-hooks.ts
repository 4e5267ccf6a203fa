import type { Entry } from '../model/entry.js';
import { objectIn } from '../proof/verifier/text.js';
import { partIn } from '../store/store.js';
import type { StoreHooks } from '../store/upgrade.js';
import { tampered } from './decode.js';
import type { Index } from './indexing.js';
import { LedgerKeys } from './keys.js';
import { Ledger } from './ledger.js';

/** Gives a store the keys in the folder `data`, and the index in force. */
export function storeHooks(data: string, indexes: readonly Index[]): StoreHooks {
  let isReporting = false;
  return {
    contentKeyOf(firstEntry) {
      const { kind, body } = (objectIn(String(firstEntry)) ?? {}) as Partial<Entry<'genesis'>>;
      if (kind !== 'genesis' || typeof body?.origin !== 'string') throw tampered('The ledger has no entry 0');
      return LedgerKeys.load(data, body).contentKey;
    },
    async reindex(tenant, tables) {
      const { reindex } = await import('./reindex.js');
      await reindex(await Ledger.over(partIn(tables), { tenant, data, indexes, access: 'read' }));
    },
    // Whichever program first opens an old store upgrades it, and that may take minutes.
    report(status) {
      if (!process.stderr.isTTY || (status === undefined && !isReporting)) return;
      isReporting = status !== undefined;
      process.stderr.write(`\r${status ?? ''}\x1b[K`);
    },
  };
}
