import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { type Location, sql } from './stores.js';

export const golden = (path) => fileURLToPath(new URL(`../golden/${path}`, import.meta.url));

/** Puts a store that the first release wrote at the location. PostgreSQL gets that release's schema and the same rows. */
export async function putReleased(location: Location, folder: string) {
  const [file, packed] = [join(location.data, 'custody.sqlite'), golden(`${folder}/custody.sqlite.gz`)];
  cpSync(golden(`${folder}/data`), location.data, { recursive: true });
  if (existsSync(packed)) writeFileSync(file, gunzipSync(readFileSync(packed)));
  if (!location.database) return location;
  await sql(location, readFileSync(golden('format-1-schema.sql'), 'utf8'));
  const source = { data: location.data };
  for (const { name } of await sql(source, 'SELECT name FROM tenants ORDER BY id')) {
    await sql(location, 'INSERT INTO tenants (name) VALUES (?)', name);
  }
  for (const { name } of await sql(
    source,
    "SELECT name FROM sqlite_schema WHERE type = 'table' AND name != 'tenants'",
  )) {
    const rows = await sql(source, `SELECT * FROM ${name}`);
    if (rows.length === 0) continue;
    const places = rows.map((row) => `(${Object.keys(row).map(() => '?')})`);
    await sql(
      location,
      `INSERT INTO ${name} (${Object.keys(rows[0])}) VALUES ${places}`,
      ...rows.flatMap(Object.values),
    );
  }
  rmSync(file);
  return location;
}
