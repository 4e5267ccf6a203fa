import { CustodyError } from '../model/errors.js';
import type { Driver } from './driver.js';
import { openPostgres } from './postgres.js';

/** One PostgreSQL store under two roles: the service's, and the one that may delete payloads. */
export async function openWithEraser(database: string | undefined, erasureDatabase: string): Promise<[Driver, Driver]> {
  if (database === undefined) {
    throw new CustodyError('invalid-input', '--erasure-database is a second role on PostgreSQL. Give --database too.');
  }
  const opened: Driver[] = [];
  try {
    for (const url of [database, erasureDatabase]) opened.push(await openPostgres(url));
    const [service, eraser] = opened as [Driver, Driver];
    if ((await firstEntryIn(service)) === (await firstEntryIn(eraser))) return [service, eraser];
    throw new CustodyError('invalid-input', '--erasure-database reaches another store than --database. Check its URL.');
  } catch (error) {
    await Promise.all(opened.map((driver) => driver.close()));
    throw error;
  }
}

/** It holds a ledger's origin, which is unique. */
async function firstEntryIn({ reader }: Driver): Promise<string | undefined> {
  return (await reader.query<{ bytes: string }>('SELECT bytes FROM entries ORDER BY tenant, seq LIMIT 1'))[0]?.bytes;
}
