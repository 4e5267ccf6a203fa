import { peopleIndex } from '../authority/people.js';
import { restrictionIndex } from '../authority/restrictions.js';
import { gateIndex } from '../gate/index-gate.js';
import { exposureIndex } from '../investigate/exposure/index-exposure.js';
import { cursorIndex } from '../ledger/follower.js';
import type { Index } from '../ledger/indexing.js';
import { Ledger, type LedgerOptions } from '../ledger/ledger.js';
import { memoryIndex } from '../memory/index-memory.js';
import { retentionIndex } from '../retention/index-retention.js';
import { stepIndex } from '../steps/index-steps.js';
import { Store, type StoreLocation } from '../store/store.js';

/** Where a ledger lives. */
export interface Location {
  /** The folder for keys and the SQLite store. The default is `.custody`. */
  readonly data?: string;
  /** A PostgreSQL URL, in place of SQLite. */
  readonly database?: string;
  /** The default is `default`. */
  readonly tenant?: string;
}

/** For the server and the commands that erase. */
export type Erasing = Pick<StoreLocation, 'erasureDatabase'>;

export const DEFAULT_DATA = '.custody';
export const DEFAULT_TENANT = 'default';

/** Every layer's index. All who write or verify a ledger must use this one list. */
export const indexes: readonly Index[] = [
  cursorIndex,
  peopleIndex,
  restrictionIndex,
  stepIndex,
  gateIndex,
  memoryIndex,
  exposureIndex,
  retentionIndex,
];

export interface OpenLedger {
  readonly ledger: Ledger;
  /** Leaves a checkpoint over what was written, and closes the store. */
  close(): Promise<void>;
}

export async function openLedger(
  { data = DEFAULT_DATA, database, erasureDatabase, tenant = DEFAULT_TENANT }: Location & Erasing,
  access: LedgerOptions['access'],
  clock?: () => number,
): Promise<OpenLedger> {
  const store = await Store.open({ data, database, erasureDatabase }, { create: access === 'create' });
  try {
    const ledger = await Ledger.open(store, { tenant, data, indexes, access, clock });
    return { ledger, close: () => ledger.settle().finally(() => store.close()) };
  } catch (error) {
    await store.close();
    throw error;
  }
}
