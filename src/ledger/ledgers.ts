import type { Anchors } from '../proof/verifier/anchors.js';
import type { Verification } from '../proof/verifier/report.js';
import { Store, type StoreLocation } from '../store/store.js';
import { ignoreInGit } from './ignore-in-git.js';
import type { Index } from './indexing.js';
import { Ledger, type LedgerOptions, requireTenant } from './ledger.js';
import { LedgerReader } from './reader.js';
import { storeHooks } from './store-hooks.js';

export { SQLITE_FILE, type StoreLocation } from '../store/store.js';

/** Every tenant's ledger in one store. */
export class Ledgers {
  /** The folder that holds the keys. */
  readonly data: string;
  readonly indexes: readonly Index[];
  /** Private rather than `#`, so that `internals.ts` can hand it to the rest of this folder. */
  private readonly store: Store;

  private constructor(store: Store, data: string, indexes: readonly Index[]) {
    this.store = store;
    this.data = data;
    this.indexes = indexes;
  }

  /** Without `create`, a missing SQLite store is an error. */
  static async open(location: StoreLocation, indexes: readonly Index[], how: { create: boolean }): Promise<Ledgers> {
    return new Ledgers(await Store.open(location, how, storeHooks(location.data, indexes)), location.data, indexes);
  }

  tenantNames(): Promise<string[]> {
    return this.store.tenantNames();
  }

  async ledger(tenant: string, access: LedgerOptions['access'], clock?: () => number): Promise<Ledger> {
    const ledger = await Ledger.open(this.store, { tenant, data: this.data, indexes: this.indexes, access, clock });
    if (access !== 'read') ignoreInGit(this.data);
    return ledger;
  }

  /** Unlike `ledger`, it opens one that is damaged. */
  async reader(tenant: string): Promise<LedgerReader> {
    return new LedgerReader((await requireTenant(this.store, tenant)).tables);
  }

  async verify(tenant: string, anchors: Anchors): Promise<Verification> {
    const { verifyStore } = await import('./verify-store.js');
    const { tables } = await requireTenant(this.store, tenant);
    return verifyStore(tables, { ...anchors, data: this.data, indexes: this.indexes });
  }

  async hasMoved(tenant: string): Promise<boolean> {
    return (await this.store.moves?.stageOf(tenant)) === 'moved';
  }

  close(): Promise<void> {
    return this.store.close();
  }
}
