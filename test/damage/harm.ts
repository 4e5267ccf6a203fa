// Damage as a disk or a careless administrator would do it. Tables and indexes are found from the schema.
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Sqlite } from '../../src/sqlite/addon.js';
import { freshSqlite, type Location, sql } from '../support/stores.js';

/** A whole number below `end`. */
export type Draw = (end: number) => number;

export function seeded(seed: number): Draw {
  let state = seed;
  return (end) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * end);
  };
}

export interface Tree {
  readonly name: string;
  readonly table: string;
}

const fileOf = ({ data }: Location) => join(data, 'custody.sqlite');

export async function treesOf(location: Location): Promise<Tree[]> {
  return sql(
    location,
    location.database
      ? 'SELECT tablename AS name, tablename AS table FROM pg_tables WHERE schemaname = current_schema() ORDER BY 1'
      : 'SELECT name, tbl_name AS "table" FROM sqlite_schema WHERE rootpage > 0 ORDER BY 1',
  );
}

/** Gives a function that gives the store as it is now. On PostgreSQL, each call undoes all that came since. */
export async function snapshot(location: Location): Promise<() => Promise<Location>> {
  const tables = location.database ? (await treesOf(location)).map(({ name }) => name) : [];
  for (const table of tables) await sql(location, `CREATE TABLE saved_${table} AS SELECT * FROM ${table}`);
  const putBack = tables.map(
    (table) => `TRUNCATE ${table}; INSERT INTO ${table} OVERRIDING SYSTEM VALUE SELECT * FROM saved_${table}`,
  );
  return async () => {
    const copy = { ...location, ...(await freshSqlite()) };
    cpSync(location.data, copy.data, { recursive: true });
    if (location.database) await unguarded(location, putBack.join('; '));
    return copy;
  };
}

/** Runs statements that the triggers would refuse, and leaves the triggers in place. */
export async function unguarded(location: Location, script: string) {
  if (location.database) return void (await sql(location, `SET session_replication_role = replica; ${script}`));
  const database = new Sqlite(fileOf(location));
  const triggers = database.prepare("SELECT name, sql FROM sqlite_schema WHERE type = 'trigger'").all() as any[];
  const around = (each) => triggers.map(each).join('');
  database.exec(
    `BEGIN; ${around(({ name }) => `DROP TRIGGER ${name};`)} ${script}; ${around(({ sql }) => `${sql};`)} COMMIT`,
  );
  database.close();
}

/** Changes one page of a SQLite tree in the file. False if the tree has no such page. */
async function inPage(
  location: Location,
  { name }: Tree,
  where: string,
  draw: Draw,
  change: (page: Buffer, about) => void,
) {
  const pages = await sql(location, `SELECT * FROM dbstat WHERE name = ? AND ${where} ORDER BY pageno`, name);
  const about = pages[draw(pages.length)];
  if (!about) return false;
  const file = readFileSync(fileOf(location));
  change(file.subarray(about.pgoffset, about.pgoffset + about.pgsize), about);
  writeFileSync(fileOf(location), file);
  return true;
}

// A leaf page gives its number of cells at byte 3, and where each cell begins from byte 8 on.
const FILLED_LEAF = "pagetype = 'leaf' AND ncell > 0";

function dropCell(page: Buffer, at: number) {
  const cells = page.readUInt16BE(3);
  page.copy(page, 8 + 2 * at, 10 + 2 * at, 8 + 2 * cells);
  page.writeUInt16BE(cells - 1, 3);
}

/** Takes the row that holds this text out of a SQLite index, and leaves its table as it is. */
export async function loseFromIndex(location: Location, index: string, text: string) {
  const file = readFileSync(fileOf(location));
  for (const { pgoffset, pgsize, ncell } of await sql(
    location,
    `SELECT * FROM dbstat WHERE name = ? AND ${FILLED_LEAF}`,
    index,
  )) {
    const page = file.subarray(pgoffset, pgoffset + pgsize);
    const starts = Array.from({ length: ncell }, (_, at) => page.readUInt16BE(8 + 2 * at));
    const at = starts.findIndex((start) => page.subarray(start, start + 8 + text.length).includes(text));
    if (at >= 0) dropCell(page, at);
  }
  writeFileSync(fileOf(location), file);
}

type Harm = (location: Location, tree: Tree, draw: Draw) => Promise<boolean>;

export const SQLITE_HARMS: Record<string, Harm> = {
  'a zeroed page': (location, tree, draw) => inPage(location, tree, 'true', draw, (page) => page.fill(0)),
  'a lost row': (location, tree, draw) =>
    inPage(location, tree, FILLED_LEAF, draw, (page, { ncell }) => dropCell(page, draw(ncell))),
  'a flipped bit': (location, tree, draw) =>
    inPage(location, tree, FILLED_LEAF, draw, (page, { ncell, payload }) => {
      const start = page.readUInt16BE(8 + 2 * draw(ncell));
      page[Math.min(start + draw(Math.floor(payload / ncell)), page.length - 1)] ^= 1 << draw(8);
    }),
};

/** Runs a statement on one row of a PostgreSQL table. False if it has none. */
async function inRow(location: Location, table: string, draw: Draw, statement: string) {
  const rows = await sql(location, `SELECT ctid FROM ${table} ORDER BY ctid`);
  if (rows.length > 0) await unguarded(location, `${statement} WHERE ctid = '${rows[draw(rows.length)].ctid}'`);
  return rows.length > 0;
}

export const POSTGRES_HARMS: Record<string, Harm> = {
  'a lost row': (location, { table }, draw) => inRow(location, table, draw, `DELETE FROM ${table}`),
  // PostgreSQL takes a page of zeroes for one that is not yet used.
  'a zeroed page': async (location, { table }, draw) => {
    const pages = await sql(location, `SELECT DISTINCT (ctid::text::point)[0] AS page FROM ${table} ORDER BY 1`);
    if (pages.length === 0) return false;
    await unguarded(location, `DELETE FROM ${table} WHERE (ctid::text::point)[0] = ${pages[draw(pages.length)].page}`);
    return true;
  },
  async 'a flipped bit'(location, { table }, draw) {
    const columns = await sql(
      location,
      `SELECT column_name AS name, data_type AS type FROM information_schema.columns WHERE table_schema = current_schema()
        AND table_name = ? AND is_identity = 'NO' AND column_name <> 'store_version' ORDER BY ordinal_position`,
      table,
    );
    const { name, type } = columns[draw(columns.length)];
    const inBytes = (bytes) => {
      const at = `${draw(10_000)} % length(${bytes})`;
      return `set_byte(${bytes}, ${at}, get_byte(${bytes}, ${at}) # ${1 << draw(5)})`;
    };
    const flips = { bytea: inBytes(name), text: `convert_from(${inBytes(`convert_to(${name}, 'UTF8')`)}, 'UTF8')` };
    // A high bit, since a low one may give the key of another row, which no statement can store.
    return inRow(
      location,
      table,
      draw,
      `UPDATE ${table} SET ${name} = ${flips[type] ?? `${name} # ${1 << (10 + draw(5))}`}`,
    );
  },
};
