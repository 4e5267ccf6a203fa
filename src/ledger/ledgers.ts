import { DamageError } from '../model/errors.js';
import type { Anchors } from '../proof/verifier/anchors.js';
import type { Verification } from '../proof/verifier/report.js';
import { Store, type StoreLocation } from '../store/store.js';
import { DamageStop } from './damage-stop.js';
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
  /** Private rather than `#`, so that `internals-of-store.ts` can hand it to the rest of this folder. */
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

  /** Checks the whole of a tenant's store. Damage stops the ledger, and a sound one has its stop lifted. */
  async verify(tenant: string, anchors: Anchors): Promise<Verification> {
    const [{ verifyAndStop }, { flawInWords }] = await Promise.all([
      import('./verify-live.js'),
      import('./verify-store.js'),
    ]);
    const part = await requireTenant(this.store, tenant).catch(async (error: unknown) => {
      const [flaw] = await this.store.inspect();
      throw flaw ? new DamageError(flawInWords(flaw).slice(0, -1)) : error;
    });
    // Without a sound entry 0 no process can open the ledger, so there is nothing to stop.
    const [first] = await new LedgerReader(part.tables).at([0]).catch(() => []);
    const stop = first?.kind === 'genesis' ? new DamageStop(this.data, first.body.origin, part) : undefined;
    const options = { ...anchors, data: this.data, indexes: this.indexes, inspect: part.inspect };
    return (await verifyAndStop(part, stop, options)).result;
  }

  /** Whether the store can take writes. */
  hasRoom(): Promise<boolean> {
    return this.store.room.isEnough();
  }

  async hasMoved(tenant: string): Promise<boolean> {
    return (await this.store.moves?.stageOf(tenant)) === 'moved';
  }

  close(): Promise<void> {
    return this.store.close();
  }
}
