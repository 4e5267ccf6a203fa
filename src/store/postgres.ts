import pg from 'pg';
import { CustodyError, messageOf } from '../model/errors.js';
import { limits } from '../model/limits.js';
import type { Driver, Reader, Session } from './driver.js';
import { pendingMigrations, STORE_VERSION } from './migrations.js';
import { insertion, PLANNER_SETTINGS, prepared } from './postgres-sql.js';

const CONNECT_TIMEOUT_MS = 10_000;
/** Serialises migrations. The number is arbitrary. */
const MIGRATION_LOCK = 0x63757374;

export async function openPostgres(url: string): Promise<Driver> {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw new CustodyError('invalid-input', 'The database must be a URL such as postgres://user@host/name.');
  }
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    connectionString: url,
    types,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    lock_timeout: limits.lockWaitMs,
    // A writer that froze while it held a tenant's lock must not stop the others for ever.
    idle_in_transaction_session_timeout: limits.lockWaitMs,
    keepAlive: true,
    allowExitOnIdle: true,
    onConnect: (client) => client.query(PLANNER_SETTINGS),
  });
  // A lost connection also fails the query that was using it, and that is where it is reported.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  try {
    await migrate(pool);
  } catch (error) {
    await pool.end();
    throw error;
  }
  return {
    reader: readerOn(pool),
    write: (tenant, work) =>
      transaction(pool, `SELECT FROM tenants WHERE id = ${tenant} FOR UPDATE`, (client) => work(sessionOn(client))),
    // The files are the database server's, and only the tables' owner may vacuum them.
    scrub: async () => true,
    close: () => pool.end(),
  };
}

async function migrate(pool: pg.Pool): Promise<void> {
  if (pendingMigrations(await versionIn(readerOn(pool))).length === 0) return;
  await transaction(pool, `SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`, async (client) => {
    const scripts = pendingMigrations(await versionIn(readerOn(client))).map((migration) => migration.postgres);
    await reaching(
      client.query(`
        CREATE TABLE IF NOT EXISTS custody_version (version integer PRIMARY KEY);
        ${scripts.join('\n')}
        INSERT INTO custody_version VALUES (${STORE_VERSION}) ON CONFLICT DO NOTHING`),
    );
  });
}

async function versionIn(reader: Reader): Promise<number> {
  const tables = await reader.query(
    "SELECT FROM pg_tables WHERE tablename = 'custody_version' AND schemaname = ANY(current_schemas(false))",
  );
  if (tables.length === 0) return 0;
  const [row] = await reader.query<{ version: number }>('SELECT max(version) AS version FROM custody_version');
  return row?.version ?? 0;
}

/** Whatever the server's defaults, statements after the lock see every earlier commit, and the commit is synced. */
const BEGIN = `BEGIN ISOLATION LEVEL READ COMMITTED;
  SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`;

async function transaction<T>(pool: pg.Pool, lock: string, work: (client: pg.PoolClient) => Promise<T>): Promise<T> {
  const client = await reaching(pool.connect());
  try {
    await reaching(client.query(`${BEGIN}; ${lock}`));
    const result = await work(client);
    // After a failed statement, COMMIT rolls back and raises no error.
    const { command } = await reaching(client.query('COMMIT'));
    if (command !== 'COMMIT') throw new CustodyError('unavailable', 'PostgreSQL rolled the transaction back.');
    client.release();
    return result;
  } catch (error) {
    client.release(true); // Closing the connection rolls back, whatever state it is in.
    throw error;
  }
}

function readerOn(connection: pg.Pool | pg.PoolClient): Reader {
  return {
    async query<Row>(sql: string, ...values: unknown[]): Promise<Row[]> {
      return (await reaching(connection.query({ ...prepared(sql), values }))).rows;
    },
  };
}

function sessionOn(client: pg.PoolClient): Session {
  return {
    ...readerOn(client),
    async insert(tables) {
      const filled = Object.entries(tables).filter(([, rows]) => rows.length > 0);
      if (filled.length > 0) await reaching(client.query(insertion(filled)));
    },
  };
}

async function reaching<T>(call: Promise<T>): Promise<T> {
  try {
    return await call;
  } catch (error) {
    const cause = error instanceof AggregateError ? error.errors[0] : error;
    throw new CustodyError('unavailable', `PostgreSQL failed: ${messageOf(cause)}.`, { cause });
  }
}
