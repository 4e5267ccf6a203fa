import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import pg from 'pg';
import { describe, inject, onTestFinished } from 'vitest';
import { Sqlite } from '../../src/sqlite/addon.js';
import { needing } from './needs.js';
import { scratch } from './scratch.js';

/** Where a ledger lives: the options of `openCustody`, and of the command line. */
export type Location = { data: string; database?: string };

export const withPostgres = needing(inject('postgres') !== '', "PostgreSQL's server programs (apt install postgresql)");

/** Runs a suite once for each store. `fresh` gives a new, empty location that lasts for one test. */
export function onBothStores(name: string, suite: (fresh: () => Promise<Location>) => void) {
  onSqlite(`${name}, on SQLite`, suite);
  withPostgres(`${name}, on PostgreSQL`, () => suite(freshPostgres));
}

/** For a suite to which the store makes no difference. */
export function onSqlite(name: string, suite: (fresh: () => Promise<Location>) => void) {
  describe(name, () => suite(freshSqlite));
}

export async function freshSqlite(): Promise<Location> {
  return { data: join(scratch(), 'data') };
}

/** A schema of its own, which is far quicker to make than a database. */
export async function freshPostgres(): Promise<Location> {
  const server = { data: '', database: inject('postgres') };
  const schema = `test_${randomBytes(8).toString('hex')}`;
  await sql(server, `CREATE SCHEMA ${schema}`);
  onTestFinished(async () => void (await sql(server, `DROP SCHEMA ${schema} CASCADE`)));
  const url = new URL(server.database);
  url.searchParams.set('options', `-c search_path=${schema}`);
  return { ...(await freshSqlite()), database: url.href };
}

/** Runs one statement behind Custody's back. Parameters are written `?`. */
export async function sql(location: Location, statement: string, ...values) {
  if (location.database) {
    const client = new pg.Client(location.database);
    await client.connect();
    let count = 0;
    const numbered = statement.replaceAll('?', () => `$${++count}`);
    return (await client.query(numbered, values).finally(() => client.end())).rows;
  }
  const database = new Sqlite(join(location.data, 'custody.sqlite'));
  try {
    const prepared = database.prepare(statement);
    if (prepared.reader) return prepared.all(...values);
    prepared.run(...values);
    return [];
  } finally {
    database.close();
  }
}

/** What an administrator would do before rewriting history. */
export async function dropGuards(location: Location) {
  if (location.database) return void (await sql(location, 'DROP FUNCTION refuse_change CASCADE'));
  for (const { name } of await sql(location, "SELECT name FROM sqlite_schema WHERE type = 'trigger'")) {
    await sql(location, `DROP TRIGGER ${name}`);
  }
}

/** The key folder of the people in a test, beside its data folder. */
export function keysOf({ data }: Pick<Location, 'data'>): [string] {
  return [`${data}-keys`];
}
