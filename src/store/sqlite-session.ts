// Runs the shared SQL on one SQLite connection. Each statement is compiled once.
import { CustodyError, DamageError } from '../model/errors.js';
import { Sqlite } from '../sqlite/addon.js';
import type { Session, Table, Value } from './driver.js';
import { isCorruption } from './sqlite-repair.js';
import { forSingleItems, inSqlite, insertOfPostings, inserts } from './sqlite-sql.js';

/** A posting is so small that starting a statement costs as much as storing it. */
const POSTINGS_AT_ONCE = 16;

type Query = (values: readonly unknown[]) => unknown[];

export function sessionOn(database: Sqlite.Database): Session {
  const general = remembering((sql: string) => queryOf(database, inSqlite(sql)));
  const single = remembering((sql: string) => {
    const own = forSingleItems(sql);
    return own === undefined ? undefined : queryOf(database, own);
  });
  const insertInto = remembering((table: Table) => database.prepare(inserts[table]));
  const insertPostings = remembering((count: number) => database.prepare(insertOfPostings(count)));
  return {
    async query<Row>(sql: string, ...values: readonly unknown[]): Promise<Row[]> {
      try {
        const lists = values.filter(Array.isArray);
        const quick = lists.length > 0 && lists.every(({ length }) => length === 1) ? single(sql) : undefined;
        const bound = values.map((value) =>
          Array.isArray(value) ? (quick ? value[0] : JSON.stringify(value)) : value,
        );
        return (quick ?? general(sql))(bound) as Row[];
      } catch (error) {
        throw translated(error, database.name);
      }
    },
    async insert({ postings = [], ...tables }) {
      // After some errors SQLite rolls back by itself. Each row would then be committed alone, outside the lock.
      if (!database.inTransaction) throw new CustodyError('unavailable', 'SQLite rolled the transaction back.');
      for (const [table, rows] of Object.entries(tables)) {
        for (const row of rows) insertInto(table as Table).run(...row);
      }
      for (let start = 0; start < postings.length; start += POSTINGS_AT_ONCE) {
        const rows = postings.slice(start, start + POSTINGS_AT_ONCE);
        insertPostings(rows.length).run(...([] as Value[]).concat(...rows));
      }
    },
  };
}

function queryOf(database: Sqlite.Database, sql: string): Query {
  // A parameter is much quicker to bind by position than by name.
  const statement = database.prepare(sql.replaceAll('@tenant', '?'));
  const parameters: readonly string[] = sql.match(/@tenant|\?/g) ?? [];
  let next = parameters.includes('@tenant') ? 1 : 0;
  const places = parameters.map((parameter) => (parameter === '?' ? next++ : 0));
  const { reader } = statement;
  return (values) => {
    const bound = places.map((place) => values[place]);
    if (reader) return statement.all(...bound);
    statement.run(...bound);
    return [];
  };
}

export function remembering<Key, Made>(make: (key: Key) => Made): (key: Key) => Made {
  const made = new Map<Key, Made>();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key) as Made;
  };
}

export function translated(error: unknown, file: string): unknown {
  if (isCorruption(error)) return new DamageError(`The store ${file} is damaged: ${error.message}`, { cause: error });
  if (!(error instanceof Sqlite.SqliteError)) return error;
  return new CustodyError('unavailable', `The store ${file} failed: ${error.message}.`, { cause: error });
}
