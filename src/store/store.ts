import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { CustodyError, DamageError } from '../model/errors.js';
import { DERIVED, type Driver, type Flaw, NO_TENANT } from './driver.js';
import type { Erased } from './left-behind.js';
import { LockedTables } from './locked-tables.js';
import { ENCRYPTED_VERSION } from './migrations.js';
import { Moves } from './moves.js';
import { Room } from './room.js';
import { Tables, TenantCipher } from './tables.js';
import type { StoreHooks } from './upgrade.js';

export interface StoreLocation {
  /** The folder for keys, and for the SQLite store. */
  readonly data: string;
  /** A PostgreSQL URL, in place of SQLite. */
  readonly database?: string;
  /** The same database, as the role that may delete payloads. */
  readonly erasureDatabase?: string;
}

/** One tenant's part of a store. */
export interface TenantStore {
  /** Sees only what is committed. */
  readonly tables: Tables;
  /** As `write`, for work that also removes rows, which may take another role. */
  erase<T>(work: (tables: LockedTables) => Promise<T>): Promise<T>;
  /** Runs `work` under the tenant's write lock, and resolves once its inserts are durable. */
  write<T>(work: (tables: LockedTables) => Promise<T>): Promise<T>;
  readonly scrub: Driver['scrub'];
  readonly leads: Driver['leads'];
  readonly inspect: Driver['inspect'];
  /** Whether processes that use the store may each have a data folder of their own. */
  readonly isRemote: boolean;
  /** Only on PostgreSQL, whose own files `scrub` cannot reach. */
  readonly postgres?: PostgresCopies;
}

interface PostgresCopies {
  /** Whether the first release, which did not encrypt, ever wrote to this database. */
  heldClearText(): Promise<boolean>;
  /** Erases the same from the SQLite file that the tenant was moved from, if that is still in the data folder. */
  eraseLeftBehind(erased: Erased, waitMs: number): Promise<boolean>;
}

/** A tenant's part that reads and writes inside a transaction which is already open. */
export function partIn(tables: LockedTables): TenantStore {
  const write: TenantStore['write'] = (work) => work(tables);
  return {
    tables,
    write,
    erase: write,
    scrub: async () => false,
    leads: async () => true,
    inspect: async () => [],
    isRemote: false,
  };
}

export const SQLITE_FILE = 'custody.sqlite';

/** PostgreSQL skips a tenant's id when two processes race to add it, or a restore fails. */
const SKIPPED_IDS = 16;
const TENANTS = 'SELECT id, name FROM tenants ORDER BY id';

/** A database of tenants' ledgers. */
export class Store {
  /** Only a SQLite store has them. */
  readonly moves: Moves | undefined;
  readonly isRemote: boolean;
  readonly room: Room;
  readonly #hooks: StoreHooks;
  readonly #sqliteFile: string;
  readonly #driver: Driver;
  readonly #eraser: Driver;

  private constructor(file: string, hooks: StoreHooks, driver: Driver, eraser: Driver = driver, folder?: string) {
    this.isRemote = folder === undefined;
    this.moves = this.isRemote ? undefined : new Moves(driver);
    this.room = new Room(driver, folder);
    this.#hooks = hooks;
    this.#sqliteFile = file;
    this.#driver = driver;
    this.#eraser = eraser;
  }

  /** Opens the store and brings it to this version. Without `create`, a missing SQLite store is an error. */
  static async open(location: StoreLocation, { create }: { create: boolean }, hooks: StoreHooks): Promise<Store> {
    const { data, database, erasureDatabase } = location;
    const file = join(data, SQLITE_FILE);
    if (erasureDatabase !== undefined) {
      return new Store(
        file,
        hooks,
        ...(await (await import('./postgres.js')).openWithEraser(database, erasureDatabase, hooks)),
      );
    }
    // Each driver is loaded only when it is used, since loading one takes longer than most commands' work.
    if (database !== undefined)
      return new Store(file, hooks, await (await import('./postgres.js')).openPostgres(database, hooks));
    if (!create && !existsSync(file)) {
      throw new CustodyError(
        'not-found',
        `There is no ledger in ${data}. Run this in your project, or pass --data. To start one, run "custody apply" or "custody import".`,
      );
    }
    const driver = await (await import('./sqlite.js')).openSqlite(file, hooks);
    return new Store(file, hooks, driver, driver, data);
  }

  async tenantNames(): Promise<string[]> {
    const rows = await this.#driver.reader.query<{ name: string }>('SELECT name FROM tenants ORDER BY id');
    return rows.map(({ name }) => name);
  }

  /** Does nothing if the tenant exists. `begin` shares the transaction, so nobody ever sees the tenant without its rows. */
  async addTenant(name: string, begin?: (tables: LockedTables) => Promise<void>): Promise<void> {
    const sql = 'INSERT INTO tenants (name) VALUES (?) ON CONFLICT DO NOTHING RETURNING id';
    await this.#driver.write(NO_TENANT, async (session) => {
      const [added] = await session.query<{ id: number }>(sql, name);
      if (added) await begin?.(new LockedTables(session, added.id, new TenantCipher(this.#hooks.contentKeyOf)));
    });
  }

  /** As `addTenant`. All that `fill` reads and writes through its part is in that one transaction. */
  async fillTenant<T>(name: string, fill: (part: TenantStore) => Promise<T>): Promise<T | undefined> {
    let result: T | undefined;
    await this.addTenant(name, async (tables) => {
      result = await fill(partIn(tables));
    });
    return result;
  }

  async tenant(name: string): Promise<TenantStore | undefined> {
    const [row] = await this.#driver.reader.query<{ id: number }>('SELECT id FROM tenants WHERE name = ?', name);
    if (!row) {
      await this.#refuseIfLost(name);
      return undefined;
    }
    if ((await this.moves?.stageOf(name)) === 'moved') {
      throw new CustodyError(
        'conflict',
        `The ledger of the tenant "${name}" was moved to PostgreSQL. Pass --database.`,
      );
    }
    const cipher = new TenantCipher(this.#hooks.contentKeyOf);
    return {
      tables: new Tables(this.#driver.reader, row.id, cipher),
      erase: (work) => this.#eraser.write(row.id, (session) => work(new LockedTables(session, row.id, cipher))),
      write: (work) =>
        this.#driver
          .write(row.id, (session) => work(new LockedTables(session, row.id, cipher)))
          .catch((error: unknown) => {
            this.room.noteFailure(row.id, error);
            throw error;
          }),
      inspect: () => this.inspect(),
      isRemote: this.isRemote,
      scrub: (waitMs) => this.#driver.scrub(waitMs),
      leads: (job) => this.#driver.leads(`${row.id} ${job}`),
      postgres: this.moves ? undefined : this.#copiesOf(name),
    };
  }

  #copiesOf(tenant: string): PostgresCopies {
    const [file, sql] = [this.#sqliteFile, 'SELECT FROM custody_version WHERE version < ?'];
    return {
      heldClearText: async () => (await this.#driver.reader.query(sql, ENCRYPTED_VERSION)).length > 0,
      eraseLeftBehind: async (erased, waitMs) =>
        !existsSync(file) ||
        (await import('./left-behind.js')).eraseLeftBehind(file, tenant, erased, this.#hooks, waitMs),
    };
  }

  /** A ledger whose name was lost must not give way to a new one, which would know of no revocation. */
  async #refuseIfLost(name: string): Promise<void> {
    const { reader } = this.#driver;
    const tenants = await reader.query<{ id: number; name: string }>(TENANTS);
    // Another process may be adding the tenant just now, so each sign of damage is looked at twice.
    const isFound = async (by: 'name' | 'id', key: string | number): Promise<boolean> =>
      (await reader.query(`SELECT id FROM tenants WHERE ${by} = ?`, key)).length > 0;
    if (tenants.some((tenant) => tenant.name === name) && !(await isFound('name', name))) {
      throw new DamageError(`The index of the table "tenants" has lost "${name}"`);
    }
    const known = new Set(tenants.map(({ id }) => id));
    for (let id = 1; id <= tenants.length + SKIPPED_IDS; id++) {
      if (known.has(id)) continue;
      const last = await new Tables(reader, id, new TenantCipher(this.#hooks.contentKeyOf)).lastEntry();
      if (last && !(await isFound('id', id))) {
        throw new DamageError(`The table "tenants" has lost the name of a ledger, which may be "${name}"`);
      }
    }
  }

  inspect(): Promise<Flaw[]> {
    return this.#driver.inspect();
  }

  /**
   * Mends the database's own structures, and gives the tables concerned. All tenants share those, so if one that is
   * derived had to be emptied, every ledger is indexed again. It is one transaction, and a refusal changes nothing.
   */
  async repair(askedFor: string): Promise<readonly string[]> {
    const { repaired } = await this.#driver.repair(async (session, { emptied }) => {
      const tenants = await session.query<{ id: number; name: string }>(TENANTS);
      // If the damage was to its name, an index that is built from the table would make the tenant vanish for good.
      if (!tenants.some(({ name }) => name === askedFor)) {
        const message = `Nothing was rebuilt, because the table "tenants" does not hold "${askedFor}".`;
        throw new CustodyError('tampered', `${message} Check --tenant, or restore a backup.`);
      }
      for (const { id, name } of emptied.some((table) => DERIVED.includes(table)) ? tenants : []) {
        const tables = new LockedTables(session, id, new TenantCipher(this.#hooks.contentKeyOf));
        await this.#hooks.reindex(name, tables).catch((cause: unknown) => {
          if (!(cause instanceof CustodyError)) throw cause;
          const what = cause instanceof DamageError ? `${cause.damage}. Restore a backup.` : cause.message;
          throw new CustodyError(cause.code, `The tenant "${name}" shares the damaged table. ${what}`, { cause });
        });
      }
    });
    return repaired;
  }

  async close(): Promise<void> {
    await Promise.all([...new Set([this.#driver, this.#eraser])].map((driver) => driver.close()));
  }
}
