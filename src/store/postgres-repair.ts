import { DamageError } from '../model/errors.js';
import { REPLACEABLE, type Repair } from './driver.js';

const TABLES = ['tenants', 'entries', 'payloads', 'checkpoints', ...REPLACEABLE];

/**
 * Builds every index again, and empties each table that can be spared and has an unreadable page. Call it in a
 * transaction that keeps all writers out.
 */
export async function repairTables(run: (sql: string) => Promise<unknown>): Promise<Repair> {
  const emptied: string[] = [];
  for (const table of TABLES) {
    await run('SAVEPOINT before_table');
    try {
      await run(`REINDEX TABLE ${table}; SELECT count(*) FROM ${table}`);
    } catch (error) {
      if (!(error instanceof DamageError && REPLACEABLE.includes(table))) throw error;
      await run(`ROLLBACK TO before_table; TRUNCATE ${table}`);
      emptied.push(table);
    }
  }
  return { repaired: TABLES, emptied };
}
