// The way from a ledger to its rows. The import rules keep this file, and `store/`, from every other folder.
// biome-ignore-all lint/complexity/useLiteralKeys: brackets are TypeScript's way to reach a private member
import type { TenantStore } from '../store/store.js';
import type { Ledger } from './ledger.js';
import type { ExclusiveWork } from './writer.js';

export function internalsOf(ledger: Ledger): {
  store: TenantStore;
  transactAlone: <T>(work: ExclusiveWork<T>) => Promise<T>;
} {
  return { store: ledger['store'], transactAlone: (work) => ledger['transactAlone'](work) };
}
