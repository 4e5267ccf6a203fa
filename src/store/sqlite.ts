import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { CustodyError } from '../model/errors.js';
import { limits } from '../model/limits.js';
import { oneAtATime } from '../model/one-at-a-time.js';
import { columns, type Driver, type Reader, type Session, type Table } from './driver.js';
import { pendingMigrations, STORE_VERSION } from './migrations.js';

/** SQLite has no queue for its lock. A busy writer pauses this often, so that a revocation cannot be starved. */
const TURN_MS = 100;
const PAUSE_MS = 3;
const READER_POLL_MS = 20;

export async function openSqlite(file: string): Promise<Driver> {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // SQLite gives its side files the mode of the main one. Closing a descriptor drops this process's locks on the
  // file, so one that exists, and may be open, is left alone.
  if (!existsSync(file)) closeSync(openSync(file, 'a', 0o600));
  let reading: Sqlite.Database | undefined;
  let writing: Sqlite.Database | undefined;
  try {
    // Closing a writable connection folds a leftover log into the file, which a newer store must be spared.
    reading = new Sqlite(file, { timeout: limits.lockWaitMs, readonly: existsSync(`${file}-wal`) });
    writing = new Sqlite(file, { timeout: 0 });
    await prepare(reading, writing);
    return new SqliteDriver(reading, writing);
  } catch (error) {
    reading?.close();
    writing?.close();
    throw translated(error, file);
  }
}

async function prepare(reading: Sqlite.Database, writing: Sqlite.Database): Promise<void> {
  const versionIn = (database: Sqlite.Database): number => database.pragma('user_version', { simple: true }) as number;
  const isBehind = pendingMigrations(await whenFree(() => versionIn(reading))).length > 0;
  // Anything less than FULL can lose an entry that a checkpoint covers, and so fork the log.
  await whenFree(() => writing.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON'));
  // Both spare the index's busiest pages from being read and written again and again. Neither bears on durability.
  writing.exec('PRAGMA cache_size = -65536; PRAGMA wal_autocheckpoint = 4000');
  if (!isBehind) return;
  const migrate = writing.transaction(() => {
    for (const migration of pendingMigrations(versionIn(writing))) writing.exec(migration.sqlite);
    writing.pragma(`user_version = ${STORE_VERSION}`);
  });
  await whenFree(() => migrate.immediate());
}

class SqliteDriver implements Driver {
  readonly reader: Reader;
  readonly #connections: readonly [reading: Sqlite.Database, writing: Sqlite.Database];
  readonly #session: Session;
  readonly #inTurn = oneAtATime();
  #turnStarted = 0;
  #released = 0;

  constructor(reading: Sqlite.Database, writing: Sqlite.Database) {
    this.#connections = [reading, writing];
    this.reader = sessionOn(reading);
    this.#session = sessionOn(writing);
  }

  /** The lock covers the whole file, so all tenants share one queue. */
  write<T>(_tenant: number, work: (session: Session) => Promise<T>): Promise<T> {
    return this.#inTurn(() => this.#transact(work));
  }

  /**
   * `secure_delete` zeroes a row where it lies now, but not the copies left when its page was split or merged, so the
   * file is rebuilt. The old pages last until the log has been folded in and emptied, which waits for readers.
   */
  async scrub(waitMs: number): Promise<boolean> {
    const [, writing] = this.#connections;
    const emptyLog = async (): Promise<boolean> => writing.pragma('wal_checkpoint(TRUNCATE)', { simple: true }) === 0;
    try {
      await this.#inTurn(() => whenFree(() => writing.exec('VACUUM')));
      const deadline = performance.now() + waitMs;
      while (!(await this.#inTurn(emptyLog))) {
        if (performance.now() > deadline) return false;
        await sleep(READER_POLL_MS);
      }
      return true;
    } catch (error) {
      throw translated(error, writing.name);
    }
  }

  async #transact<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const [, writing] = this.#connections;
    if (!writing.open) throw new CustodyError('unavailable', `The store ${writing.name} has been closed.`);
    await this.#letOthersIn();
    try {
      await whenFree(() => writing.exec('BEGIN IMMEDIATE'));
      const result = await work(this.#session);
      writing.exec('COMMIT');
      return result;
    } catch (error) {
      if (writing.inTransaction) writing.exec('ROLLBACK');
      throw translated(error, writing.name);
    } finally {
      this.#released = performance.now();
    }
  }

  async #letOthersIn(): Promise<void> {
    const now = performance.now();
    const wasIdle = now - this.#released > PAUSE_MS;
    if (!wasIdle && now - this.#turnStarted < TURN_MS) return;
    if (!wasIdle) await sleep(PAUSE_MS);
    this.#turnStarted = performance.now();
  }

  async leads(): Promise<boolean> {
    return true;
  }

  async close(): Promise<void> {
    await this.#inTurn(() => {});
    for (const connection of this.#connections) connection.close();
  }
}

function sessionOn(database: Sqlite.Database): Session {
  const statements = new Map<string, Sqlite.Statement>();
  const prepared = (sql: string): Sqlite.Statement => {
    let statement = statements.get(sql);
    if (!statement) {
      statement = database.prepare(sql.replaceAll('LIST(?)', '(SELECT value FROM json_each(?))'));
      statements.set(sql, statement);
    }
    return statement;
  };
  return {
    async query<Row>(sql: string, ...values: readonly unknown[]): Promise<Row[]> {
      const bound = values.map((value) => (Array.isArray(value) ? JSON.stringify(value) : value));
      try {
        const statement = prepared(sql);
        if (statement.reader) return statement.all(bound) as Row[];
        statement.run(bound);
        return [];
      } catch (error) {
        throw translated(error, database.name);
      }
    },
    async insert(tables) {
      // After some errors SQLite rolls back by itself. Each row would then be committed alone, outside the lock.
      if (!database.inTransaction) throw new CustodyError('unavailable', 'SQLite rolled the transaction back.');
      for (const [table, rows] of Object.entries(tables)) {
        if (rows.length === 0) continue;
        const statement = prepared(inserts[table as Table]);
        for (const row of rows) statement.run(row);
      }
    },
  };
}

const inserts = Object.fromEntries(
  Object.entries(columns).map(([table, types]) => {
    const names = Object.keys(types);
    return [table, `INSERT INTO ${table} (${names}) VALUES (${names.map(() => '?')})`];
  }),
) as Record<Table, string>;

/** SQLite's own way to wait for a lock would block the event loop. */
async function whenFree<T>(attempt: () => T): Promise<T> {
  const deadline = performance.now() + limits.lockWaitMs;
  for (;;) {
    try {
      return attempt();
    } catch (error) {
      const isBusy = error instanceof Sqlite.SqliteError && error.code.startsWith('SQLITE_BUSY');
      if (!isBusy || performance.now() > deadline) throw error;
      await sleep(1);
    }
  }
}

function translated(error: unknown, file: string): unknown {
  if (!(error instanceof Sqlite.SqliteError)) return error;
  return new CustodyError('unavailable', `The store ${file} failed: ${error.message}.`, { cause: error });
}
