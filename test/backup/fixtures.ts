import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { custody, json } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { type Location, sql } from '../support/stores.js';

export const sealing = { CUSTODY_BACKUP_PASSPHRASE: 'seven wrens on a café wire' };

export async function backUp(location: Location, ...flags: string[]) {
  const out = join(scratch(), 'backup');
  await json({ ...location, env: sealing }, 'backup', '--out', out, ...flags);
  return out;
}

export const restore = (location: Location, args: string[], env = {}) =>
  custody({ ...location, env: { ...sealing, ...env } }, 'restore', ...args);

/** Every file under a folder, as one text. */
export function allText(folder: string) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, String(name)))
    .filter((path) => statSync(path).isFile())
    .map((path) => readFileSync(path, 'latin1'))
    .join('\n');
}

/** Every row of every table, in a form that is the same for both stores. */
export async function allRows(location: Location) {
  const tables = await sql(
    location,
    location.database
      ? "SELECT tablename AS name FROM pg_tables WHERE schemaname = current_schema() AND tablename <> 'custody_version'"
      : "SELECT name FROM sqlite_schema WHERE type = 'table'",
  );
  const spelled = (row) =>
    Object.entries(row)
      .filter(([column]) => column !== 'key') // SQLite's own, made of the tenant and the position.
      .map(([column, value]) => `${column}=${Buffer.isBuffer(value) ? value.toString('hex') : value}`)
      .sort();
  const rows = {};
  for (const { name } of tables) rows[name] = (await sql(location, `SELECT * FROM ${name}`)).map(spelled).sort();
  return rows;
}

export const tenantsIn = async (location: Location) =>
  (await sql(location, 'SELECT name FROM tenants ORDER BY id')).map(({ name }) => name);
