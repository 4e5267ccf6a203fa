import { Ledger, type LedgerOptions } from '../ledger/ledger.js';
import { reindex } from '../ledger/reindex.js';
import { rangeHash } from '../ledger/tree.js';
import { verifyStore } from '../ledger/verify-store.js';
import { type Body, SYSTEM } from '../model/entry.js';
import { CustodyError, messageOf } from '../model/errors.js';
import { encode } from '../proof/primitives.js';
import type { Store } from '../store/store.js';
import type { LockedTables, Tables } from '../store/tables.js';

/** What opening any of a store's ledgers takes. */
export type Place = Pick<LedgerOptions, 'data' | 'indexes'>;

export interface Head {
  readonly size: number;
  /** In base64, as a checkpoint gives it. */
  readonly root: string;
}

export interface Installed extends Head {
  /** The number of entries whose content the ledger records as lost. */
  readonly lost: number;
}

/** Inserts a ledger's entries, payloads and checkpoints. Gives the entries whose payloads it could not bring, if any. */
export type Fill = (tables: LockedTables) => Promise<Body<'loss'> | undefined>;

/**
 * Adds a tenant with a ledger from elsewhere. It is one transaction, which commits only if the ledger verifies. After
 * `onCommitting`, an error leaves it unknown whether it did.
 */
export async function installLedger(
  store: Store,
  tenant: string,
  place: Place,
  fill: Fill,
  onCommitting?: () => void,
): Promise<Installed> {
  const installed = await store.fillTenant(tenant, async (part) => {
    const loss = await part.write(fill);
    await reindex(await Ledger.over(part, { ...place, tenant, access: 'read' }));
    const ledger = await Ledger.over(part, { ...place, tenant, access: 'write' });
    if (loss)
      await ledger.transact((log) => log.append({ kind: 'loss', basis: 'enforced', actor: SYSTEM, body: loss }));
    await ledger.settle();
    const { problems, size, lost } = await verifyStore(part.tables, place);
    if (problems[0]) throw new CustodyError('tampered', `The ledger does not verify. ${problems[0].message}`);
    const head = await headOf(part.tables, size);
    onCommitting?.();
    return { ...head, lost };
  });
  if (installed) return installed;
  throw new CustodyError('conflict', 'Another process gave the store a ledger for this tenant meanwhile.');
}

export async function headOf(tables: Tables, size: number): Promise<Head> {
  return { size, root: encode(await rangeHash(tables, 0, size), 'base64') };
}

/** Puts what a failure means for the user before its cause. */
export async function failingAs<T>(outcome: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (cause) {
    if (!(cause instanceof CustodyError)) throw cause;
    throw new CustodyError(cause.code, `${outcome} ${messageOf(cause)}`, { cause });
  }
}
