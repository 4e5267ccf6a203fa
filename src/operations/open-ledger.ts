import { peopleIndex } from '../authority/people.js';
import { restrictionIndex } from '../authority/restrictions.js';
import { signInIndex } from '../authority/sign-in.js';
import { gateIndex } from '../gate/index-gate.js';
import { exposureIndex } from '../investigate/exposure/index-exposure.js';
import { cursorIndex } from '../ledger/follower.js';
import type { Index } from '../ledger/indexing.js';
import type { Ledger, LedgerOptions } from '../ledger/ledger.js';
import { Ledgers, type StoreLocation } from '../ledger/ledgers.js';
import { memoryIndex } from '../memory/index-memory.js';
import { guardIndex } from '../origins/guard/index-guard.js';
import { retentionIndex } from '../retention/index-retention.js';
import { stepIndex } from '../steps/index-steps.js';
import { DEFAULT_DATA } from './project.js';

/** Where a ledger lives. */
export interface Location {
  /** The folder for keys and the SQLite store. The default is `CUSTODY_DATA`, or the project's `.custody`. */
  readonly data?: string;
  /** A PostgreSQL URL, in place of SQLite. The default is `CUSTODY_DATABASE`. */
  readonly database?: string;
  /** The default is `CUSTODY_TENANT`, or `default`. */
  readonly tenant?: string;
}

/** For the server and the commands that erase. */
export type Erasing = Pick<StoreLocation, 'erasureDatabase'>;

export const DEFAULT_TENANT = 'default';

/** Every layer's index. All who write or verify a ledger must use this one list. */
export const indexes: readonly Index[] = [
  cursorIndex,
  peopleIndex,
  restrictionIndex,
  signInIndex,
  stepIndex,
  gateIndex,
  guardIndex,
  memoryIndex,
  exposureIndex,
  retentionIndex,
];

export interface OpenLedger {
  readonly ledger: Ledger;
  /** Leaves a checkpoint over what was written, and closes the store. */
  close(): Promise<void>;
}

export function openLedgers(location: Location & Erasing, how: { create: boolean }): Promise<Ledgers> {
  const { data = DEFAULT_DATA, database, erasureDatabase } = location;
  return Ledgers.open({ data, database, erasureDatabase }, indexes, how);
}

export async function openLedger(
  location: Location & Erasing,
  access: LedgerOptions['access'],
  clock?: () => number,
): Promise<OpenLedger> {
  const ledgers = await openLedgers(location, { create: access === 'create' });
  try {
    const ledger = await ledgers.ledger(location.tenant ?? DEFAULT_TENANT, access, clock);
    return { ledger, close: () => ledger.settle().finally(() => ledgers.close()) };
  } catch (error) {
    await ledgers.close();
    throw error;
  }
}
