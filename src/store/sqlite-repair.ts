// SQLite cannot drop or empty a tree with a damaged page, since it walks the tree to free it. So a damaged tree is
// abandoned: its line in the schema is pointed at a new, empty one. That is an ordinary change inside a transaction,
// which a crash undoes and other connections notice. A later VACUUM takes the abandoned pages back.
import { CustodyError } from '../model/errors.js';
import { Sqlite } from '../sqlite/addon.js';
import { type Flaw, REPLACEABLE, type Repair } from './driver.js';

/** Checking this table also checks the list of free pages. */
export const SCHEMA = 'sqlite_schema';

interface Tree {
  readonly name: string;
  readonly type: 'table' | 'index';
  readonly rootpage: number;
}

export function isCorruption(error: unknown): error is InstanceType<typeof Sqlite.SqliteError> {
  return error instanceof Sqlite.SqliteError && error.code.startsWith('SQLITE_CORRUPT');
}

export function tablesIn(database: Sqlite.Database): string[] {
  const names = database.prepare(`SELECT name FROM ${SCHEMA} WHERE type = 'table' ORDER BY name`).pluck().all();
  return [SCHEMA, ...(names as string[])];
}

/** The first thing that SQLite finds wrong with a table or one of its indexes. */
export function flawIn(database: Sqlite.Database, table: string): Flaw | undefined {
  try {
    const finding = database.prepare('SELECT * FROM pragma_integrity_check(?)').pluck().get(table) as string;
    if (finding === 'ok') return undefined;
    const [line = finding] = finding.split('\n').filter((each) => !each.startsWith('***'));
    const tree = treesOf(database, table).find(({ rootpage }) => line.startsWith(`Tree ${rootpage} `));
    return { table, detail: tree ? line.replace(/^Tree \d+/, `${tree.type} ${tree.name},`) : line };
  } catch (error) {
    if (isCorruption(error)) return { table, detail: error.message };
    throw error;
  }
}

/** Empties each damaged table that can be spared, and builds the indexes of any other again. Call it in a transaction. */
export function repairTrees(database: Sqlite.Database): Repair {
  const repaired = tablesIn(database).filter((table) => flawIn(database, table));
  for (const table of repaired) {
    const trees = treesOf(database, table).filter(({ type }) => type === 'index' || REPLACEABLE.includes(table));
    for (const tree of trees) abandon(database, tree);
    const flaw = reindexed(database, table, trees);
    if (!flaw) continue;
    throw new CustodyError(
      'tampered',
      `Nothing was rebuilt, because the table "${table}" is damaged (${flaw.detail}). ` +
        'That cannot be derived again, so restore a backup.',
    );
  }
  return { repaired, emptied: repaired.filter((table) => REPLACEABLE.includes(table)) };
}

function reindexed(database: Sqlite.Database, table: string, trees: readonly Tree[]): Flaw | undefined {
  try {
    for (const { name, type } of trees) if (type === 'index') database.exec(`REINDEX "${name}"`);
  } catch (error) {
    if (!(error instanceof Sqlite.SqliteError && /^SQLITE_(CORRUPT|CONSTRAINT)/.test(error.code))) throw error;
    return { table, detail: error.message };
  }
  return flawIn(database, table);
}

function treesOf(database: Sqlite.Database, table: string): Tree[] {
  const sql = `SELECT name, type, rootpage FROM ${SCHEMA} WHERE tbl_name = ? AND rootpage > 0`;
  return database.prepare(sql).all(table) as Tree[];
}

function abandon(database: Sqlite.Database, { name, type }: Tree): void {
  // There are two kinds of tree. A table without a rowid has the same kind as an index.
  const isKeyed = type === 'index' || database.prepare('SELECT wr FROM pragma_table_list(?)').pluck().get(name) === 1;
  database.exec(`CREATE TABLE new_tree ${isKeyed ? '(x PRIMARY KEY) WITHOUT ROWID' : '(x)'}`);
  database.unsafeMode(true).exec('PRAGMA writable_schema = ON');
  try {
    const sql = `UPDATE ${SCHEMA} SET rootpage = (SELECT rootpage FROM ${SCHEMA} WHERE name = 'new_tree') WHERE name = ?`;
    database.prepare(sql).run(name);
    database.exec(`DELETE FROM ${SCHEMA} WHERE name = 'new_tree'`);
  } finally {
    database.exec('PRAGMA writable_schema = RESET').unsafeMode(false);
  }
}
