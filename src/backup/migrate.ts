import { checkpointPages, entryPages, storedSize, withPayloads } from '../ledger/pages.js';
import { CustodyError } from '../model/errors.js';
import type { Moves } from '../store/moves.js';
import type { Store, TenantStore } from '../store/store.js';
import type { LockedTables, Tables } from '../store/tables.js';
import { failingAs, type Head, headOf, installLedger, type Place } from './install.js';

export interface Moved extends Head {
  readonly tenant: string;
}

/**
 * Moves a tenant from a SQLite store to another store. The old copy stops taking entries before the new one exists, so
 * there are never two to write to. If it is cut short, running it again finishes it. Undefined if it had been moved.
 */
export async function moveLedger(from: Store, to: Store, tenant: string, place: Place): Promise<Moved | undefined> {
  const moves = from.moves as Moves;
  const [stage, arrived] = [await moves.stageOf(tenant), await to.tenant(tenant)];
  if (stage === 'moved') {
    if (arrived) return undefined;
    throw new CustodyError('conflict', `The tenant "${tenant}" was moved to another database than this one.`);
  }
  const { tables } = (await from.tenant(tenant)) as TenantStore;
  if (arrived && !(stage === 'moving' && (await beginsWith(arrived.tables, tables)))) {
    const message = `The database already has a ledger for the tenant "${tenant}", and none is ever replaced. Use an empty one.`;
    throw new CustodyError('conflict', message);
  }
  if (!arrived) await failingAs(`The tenant "${tenant}" was not moved.`, copyFenced(moves, tables, to, tenant, place));
  const head = await headOf(((await to.tenant(tenant)) as TenantStore).tables, await storedSize(tables));
  await moves.mark(tenant, 'moved');
  return { tenant, ...head };
}

/** A failure opens the old copy again, unless this attempt or another may have committed. */
async function copyFenced(moves: Moves, tables: Tables, to: Store, tenant: string, place: Place): Promise<void> {
  let isInDoubt = (await moves.mark(tenant, 'moving')) !== undefined;
  const onCommitting = (): void => {
    isInDoubt = true;
  };
  try {
    await installLedger(to, tenant, place, (target) => copyRows(tables, target), onCommitting);
  } catch (error) {
    const isTaken = error instanceof CustodyError && error.code === 'conflict';
    if (!isInDoubt && !isTaken) await moves.mark(tenant, undefined);
    else if (error instanceof CustodyError)
      error.message += ' SQLite takes no entries for it until this command has finished.';
    throw error;
  }
}

async function copyRows(from: Tables, to: LockedTables): Promise<undefined> {
  // In this order, no checkpoint lies past the entries, and no cosignature past the checkpoints.
  for (const cosignature of await from.cosignatures()) await to.keepCosignature(cosignature);
  for await (const checkpoints of checkpointPages(from)) await to.insert({ checkpoints });
  const size = await storedSize(from);
  for await (const page of entryPages(from, 0, size)) {
    for await (const batch of withPayloads(from, page)) {
      await to.insert({ entries: batch.map(({ row }) => row), payloads: batch.flatMap(({ payloads }) => payloads) });
    }
  }
  if ((await storedSize(to)) < size) throw new CustodyError('tampered', 'Entries are missing from the ledger.');
}

async function beginsWith(longer: Tables, shorter: Tables): Promise<boolean> {
  const size = await storedSize(shorter);
  return (await storedSize(longer)) >= size && (await headOf(longer, size)).root === (await headOf(shorter, size)).root;
}
