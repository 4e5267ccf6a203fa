// The way from a ledger to its rows. The import rules keep this file, and `store/`, from every other folder.
// biome-ignore-all lint/complexity/useLiteralKeys: brackets are TypeScript's way to reach a private member
import type { Store, TenantStore } from '../store/store.js';
import type { Ledger } from './ledger.js';
import type { Ledgers } from './ledgers.js';
import type { ExclusiveWork } from './writer.js';

export const storeOf = (ledgers: Ledgers): Store => ledgers['store'];

export const tenantStoreOf = (ledger: Ledger): TenantStore => ledger['store'];

export const transactAlone = <T>(ledger: Ledger, work: ExclusiveWork<T>): Promise<T> => ledger['transactAlone'](work);
