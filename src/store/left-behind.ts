// `migrate` leaves a tenant's rows in the SQLite file, as a last resort until PostgreSQL is backed up. An erasure must
// reach them too.
import { CustodyError, messageOf } from '../model/errors.js';
import { limits } from '../model/limits.js';
import { Sqlite } from '../sqlite/addon.js';
import type { Driver } from './driver.js';
import { LockedTables } from './locked-tables.js';
import { type Stage, stageIn } from './moves.js';
import { openSqlite, owesScrub, scrubAndUnmark } from './sqlite.js';
import { TenantCipher } from './tables.js';
import type { StoreHooks } from './upgrade.js';

/** What has been erased from a ledger that may have come from SQLite. */
export interface Erased {
  /** The bytes of entry 0, which tell this ledger from another of the same name. */
  readonly firstEntry: string;
  /** The positions that each erasure took. */
  positions(): Promise<readonly (readonly number[])[]>;
}

interface OldCopy {
  readonly id: number;
  readonly stage: Stage;
}

/** An empty table, which exists while removed rows may linger in the file. It spares rebuilding a file for nothing. */
const UNSCRUBBED = 'erasure_unfinished';

/**
 * Opening a file of the first release also encrypts the rest of it. False if a reader, still in a transaction after
 * `waitMs`, keeps the old pages alive.
 */
export async function eraseLeftBehind(
  file: string,
  tenant: string,
  erased: Erased,
  hooks: StoreHooks,
  waitMs: number,
): Promise<boolean> {
  try {
    const copy = await copyIn(file, tenant, erased.firstEntry);
    if (!copy) return true;
    const driver = await openSqlite(file, hooks);
    try {
      await remove(driver, copy, await erased.positions(), hooks);
      return !(await owesScrub(driver, UNSCRUBBED)) || (await scrubAndUnmark(driver, UNSCRUBBED, waitMs));
    } finally {
      await driver.close();
    }
  } catch (cause) {
    const advice = `If \`custody migrate\` left ${file}, it may still hold erased content. Mend it, or delete it.`;
    throw new CustodyError('unavailable', `${messageOf(cause).replace(/\.?$/, '.')} ${advice}`, { cause });
  }
}

/** It only reads, so that a store which merely shares the folder is not upgraded. */
async function copyIn(file: string, tenant: string, firstEntry: string): Promise<OldCopy | undefined> {
  const database = new Sqlite(file, { readonly: true, timeout: limits.lockWaitMs });
  const query = async <Row>(sql: string, ...values: readonly unknown[]): Promise<Row[]> =>
    database.prepare(sql).all(values) as Row[];
  try {
    const stage = database.pragma('user_version', { simple: true }) ? await stageIn({ query }, tenant) : undefined;
    if (!stage) return undefined;
    const [first] = await query<{ id: number; bytes: string }>(
      'SELECT tenant AS id, bytes FROM entries WHERE tenant = (SELECT id FROM tenants WHERE name = ?) AND seq = 0 LIMIT 1',
      tenant,
    );
    return first?.bytes === firstEntry ? { id: first.id, stage } : undefined;
  } finally {
    database.close();
  }
}

function remove(
  driver: Driver,
  { id, stage }: OldCopy,
  positions: readonly (readonly number[])[],
  hooks: StoreHooks,
): Promise<void> {
  return driver.write(id, async (session) => {
    const tables = new LockedTables(session, id, new TenantCipher(hooks.contentKeyOf));
    let isChanged = false;
    for (const seqs of positions) {
      if ((await tables.seqsWithPayloads(seqs)).length === 0) continue;
      await tables.removePayloads(seqs);
      isChanged = true;
    }
    if (!isChanged) return;
    // The index has terms that were made from the content. A move that was cut short needs the tree to finish.
    if (stage === 'moved') await tables.clearDerived();
    await session.query(`CREATE TABLE IF NOT EXISTS ${UNSCRUBBED} (unused integer)`);
  });
}
