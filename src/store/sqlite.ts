import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { CustodyError } from '../model/errors.js';
import { limits } from '../model/limits.js';
import { oneAtATime } from '../model/one-at-a-time.js';
import { Sqlite } from '../sqlite/addon.js';
import { DERIVED, type Driver, type Flaw, NO_TENANT, type Reader, type Repair, type Session } from './driver.js';
import { pendingMigrations, STORE_VERSION, UNSCRUBBED } from './migrations.js';
import { flawIn, repairTrees, SCHEMA, tablesIn } from './sqlite-repair.js';
import { remembering, sessionOn, translated } from './sqlite-session.js';
import { type StoreHooks, upgrade } from './upgrade.js';

/** SQLite has no queue for its lock. A busy writer pauses this often, so that a revocation cannot be starved. */
const TURN_MS = 100;
const PAUSE_MS = 3;
const READER_POLL_MS = 20;

export async function openSqlite(file: string, hooks?: StoreHooks): Promise<Driver> {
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
    const driver = new SqliteDriver(reading, writing);
    if (await prepare(reading, writing)) await migrate(driver, writing, hooks);
    await finishUpgrade(driver, hooks);
    return driver;
  } catch (error) {
    reading?.close();
    writing?.close();
    throw translated(error, file);
  }
}

function versionIn(database: Sqlite.Database): number {
  return database.pragma('user_version', { simple: true }) as number;
}

/** Gives whether the store is at an earlier version. */
async function prepare(reading: Sqlite.Database, writing: Sqlite.Database): Promise<boolean> {
  const isBehind = pendingMigrations(await whenFree(() => versionIn(reading))).length > 0;
  // A few payloads fill a page of 4 KiB, and leave a sixth of it unused. Only a new store takes the size.
  await whenFree(() => writing.exec('PRAGMA page_size = 8192'));
  // Anything less than FULL can lose an entry that a checkpoint covers, and so fork the log.
  await whenFree(() => writing.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON'));
  // On macOS, an ordinary sync leaves the bytes in the drive's cache. Elsewhere these change nothing.
  writing.exec('PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON');
  // Whichever connection closes last folds the log into the file.
  reading.exec('PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON');
  // Both spare the index's busiest pages from being read and written again and again. Neither bears on durability.
  writing.exec('PRAGMA cache_size = -65536; PRAGMA wal_autocheckpoint = 4000');
  return isBehind;
}

/** No command runs on a store until it is upgraded, not even `reindex`. So the upgrade mends damaged pages itself. */
async function migrate(driver: Driver, writing: Sqlite.Database, hooks?: StoreHooks): Promise<void> {
  // As in `repair`, a damaged list of free pages goes first.
  if (await whenFree(() => flawIn(writing, SCHEMA))) await whenFree(() => writing.exec('VACUUM'));
  await driver.write(NO_TENANT, async (session) => {
    const version = versionIn(writing);
    if (version === STORE_VERSION) return;
    const isIndexLost = repairTrees(writing).emptied.some((table) => DERIVED.includes(table));
    const run = async (script: string): Promise<unknown> => writing.exec(script);
    await upgrade({ dialect: 'sqlite', session, run, isIndexLost }, version, hooks);
    writing.pragma(`user_version = ${STORE_VERSION}`);
  });
}

/** Clears an upgraded store's files of the clear text that they held. If that is cut short, the next process does it. */
async function finishUpgrade(driver: Driver, hooks?: StoreHooks): Promise<void> {
  if (!(await owesScrub(driver, UNSCRUBBED))) return;
  hooks?.report('Upgrading the store: clearing the old content out of its file');
  if (await scrubAndUnmark(driver, UNSCRUBBED, limits.lockWaitMs).finally(() => hooks?.report())) return;
  const message =
    'The store was upgraded, but another program is still reading it, which keeps unencrypted content in its file. ' +
    'Close that program and try again.';
  throw new CustodyError('unavailable', message);
}

/** `marker` is an empty table, which exists while removed rows may linger in the file. */
export async function owesScrub({ reader }: Driver, marker: string): Promise<boolean> {
  return (await reader.query('SELECT 1 FROM sqlite_schema WHERE name = ?', marker)).length > 0;
}

/** As `scrub`. The marker goes only once that has succeeded. */
export async function scrubAndUnmark(driver: Driver, marker: string, waitMs: number): Promise<boolean> {
  if (!(await driver.scrub(waitMs))) return false;
  await driver.write(NO_TENANT, (session) => session.query(`DROP TABLE IF EXISTS ${marker}`));
  return true;
}

class SqliteDriver implements Driver {
  readonly reader: Reader;
  readonly #connections: readonly [reading: Sqlite.Database, writing: Sqlite.Database];
  readonly #session: Session;
  readonly #prepared: (sql: string) => Sqlite.Statement;
  readonly #inTurn = oneAtATime();
  #turnStarted = 0;
  #released = 0;

  constructor(reading: Sqlite.Database, writing: Sqlite.Database) {
    this.#connections = [reading, writing];
    this.reader = sessionOn(reading);
    this.#session = sessionOn(writing);
    this.#prepared = remembering((sql: string) => writing.prepare(sql));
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
      await this.#vacuum();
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

  async inspect(): Promise<Flaw[]> {
    const { name } = this.#connections[0];
    const flaws: Flaw[] = [];
    // A connection of its own has no pages in its cache.
    const database = new Sqlite(name, { readonly: true, timeout: limits.lockWaitMs });
    try {
      for (const table of tablesIn(database)) {
        const flaw = flawIn(database, table);
        if (flaw) flaws.push(flaw);
        await nextTurn();
      }
      return flaws;
    } catch (error) {
      throw translated(error, name);
    } finally {
      database.close();
    }
  }

  async repair(refill: (session: Session, repair: Repair) => Promise<void>): Promise<Repair> {
    const [, writing] = this.#connections;
    // A new tree must not be given its pages from a damaged list of free ones. A rebuilt file has none.
    if (flawIn(writing, SCHEMA)) await this.#vacuum();
    const repair = await this.write(NO_TENANT, async (session) => {
      const repair = repairTrees(writing);
      await refill(session, repair);
      return repair;
    });
    await this.#vacuum();
    return repair;
  }

  async #vacuum(): Promise<void> {
    const [, writing] = this.#connections;
    try {
      await this.#inTurn(() => whenFree(() => writing.exec('VACUUM')));
    } catch (error) {
      throw translated(error, writing.name);
    }
  }

  async #transact<T>(work: (session: Session) => Promise<T>): Promise<T> {
    const [, writing] = this.#connections;
    if (!writing.open) throw new CustodyError('unavailable', `The store ${writing.name} has been closed.`);
    await this.#letOthersIn();
    try {
      await whenFree(() => this.#prepared('BEGIN IMMEDIATE').run());
      const result = await work(this.#session);
      this.#prepared('COMMIT').run();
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
