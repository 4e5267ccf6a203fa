import { CustodyError } from '../model/errors.js';
import type { Moves } from '../store/moves.js';
import type { Tables } from '../store/tables.js';
import { failingAs, headOf, installLedger, type NewLedger, type SizeAndRoot } from './install.js';
import { storeOf } from './internals-of-store.js';
import { requireTenant } from './ledger.js';
import type { Ledgers } from './ledgers.js';
import { checkpointPages, entryPages, splitBySize } from './pages.js';
import { LedgerReader } from './reader.js';

export interface Moved extends SizeAndRoot {
  readonly tenant: string;
}

/**
 * Moves a tenant from a SQLite store to another store. The old copy stops taking entries before the new one exists, so
 * there are never two to write to. If it is cut short, running it again finishes it. Undefined if it had been moved.
 */
export async function moveLedger(from: Ledgers, to: Ledgers, tenant: string): Promise<Moved | undefined> {
  const moves = storeOf(from).moves as Moves;
  const [stage, arrived] = [await moves.stageOf(tenant), (await to.tenantNames()).includes(tenant)];
  if (stage === 'moved') {
    if (arrived) return undefined;
    throw new CustodyError('conflict', `The tenant "${tenant}" was moved to another database than this one.`);
  }
  const { tables } = await requireTenant(storeOf(from), tenant);
  const source = new LedgerReader(tables);
  if (arrived && !(stage === 'moving' && (await beginsWith(await to.reader(tenant), source)))) {
    const message = `The database already has a ledger for the tenant "${tenant}", and none is ever replaced. Use an empty one.`;
    throw new CustodyError('conflict', message);
  }
  if (!arrived) await failingAs(`The tenant "${tenant}" was not moved.`, closeAndCopy(moves, tables, to, tenant));
  const head = await headOf(await to.reader(tenant), await source.size());
  await moves.mark(tenant, 'moved');
  return { tenant, ...head };
}

/** After a failure the old copy takes entries again, unless this attempt or another may have committed the new one. */
async function closeAndCopy(moves: Moves, tables: Tables, to: Ledgers, tenant: string): Promise<void> {
  let isInDoubt = (await moves.mark(tenant, 'moving')) !== undefined;
  const onCommitting = (): void => {
    isInDoubt = true;
  };
  try {
    await installLedger(to, tenant, (target) => copyRows(tables, target), { onCommitting });
  } catch (error) {
    const isTaken = error instanceof CustodyError && error.code === 'conflict';
    if (!isInDoubt && !isTaken) await moves.mark(tenant, undefined);
    else if (error instanceof CustodyError)
      error.message += ' SQLite takes no entries for it until this command has finished.';
    throw error;
  }
}

async function copyRows(from: Tables, to: NewLedger): Promise<undefined> {
  const source = new LedgerReader(from);
  // In this order, no checkpoint lies past the entries, and no cosignature past the checkpoints.
  await to.add({ cosignatures: await source.cosignatures() });
  for await (const checkpoints of checkpointPages(source)) await to.add({ checkpoints });
  const size = await source.size();
  for await (const page of entryPages(from, 0, size)) {
    for (const entries of await splitBySize(from, page)) {
      await to.add({ entries, sealed: await from.sealedAt(entries.map(({ seq }) => seq)) });
    }
  }
  if ((await to.size()) < size) throw new CustodyError('tampered', 'Entries are missing from the ledger.');
}

async function beginsWith(longer: LedgerReader, shorter: LedgerReader): Promise<boolean> {
  const size = await shorter.size();
  return (await longer.size()) >= size && (await headOf(longer, size)).root === (await headOf(shorter, size)).root;
}
