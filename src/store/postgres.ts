import pg from 'pg';
import { CustodyError, DamageError, messageOf } from '../model/errors.js';
import { limits } from '../model/limits.js';
import { type Driver, NO_TENANT, type Reader, type Session } from './driver.js';
import { pendingMigrations, STORE_VERSION, UNSCRUBBED } from './migrations.js';
import { sharesSessions, TRANSACTION_POOLING } from './pooler.js';
import { repairTables } from './postgres-repair.js';
import { insertion, PLANNER_SETTINGS, prepared } from './postgres-sql.js';
import { type StoreHooks, upgrade } from './upgrade.js';

const CONNECT_TIMEOUT_MS = 10_000;
/** Serialises migrations. The number is arbitrary. */
const MIGRATION_LOCK = 0x63757374;
const LEAD_MS = 20_000;
/** Advisory locks span the database, and two stores may have a schema each in one. */
const TAKE_LEAD = "SELECT WHERE pg_try_advisory_lock(hashtextextended(current_schema() || ' ' || ?, 0))";
/** Too few privileges, and no schema that the role may use. */
const REFUSED = ['42501', '3F000'];
const IS_CONFINED = "SELECT WHERE row_security_active('tenants')";
const OTHER_TENANT =
  "This database role was not provisioned for this tenant. Check --tenant, or as the database's owner run " +
  '`custody provision` with --tenant or --all-tenants.';
/** A prepared statement is missing, or is there already. Either means that the session has changed under a connection. */
const OTHER_SESSION = ['26000', '42P05'];
/**
 * A writer that froze while it held a tenant's lock must not stop the others for ever. These are statements because
 * PgBouncer refuses them as start-up parameters.
 */
const TIMEOUTS = `SET lock_timeout = ${limits.lockWaitMs}; SET idle_in_transaction_session_timeout = ${limits.lockWaitMs}`;
/** A damaged page of a table, and of an index. */
const CORRUPTED = ['XX001', 'XX002'];
const OWNER_REPAIRS =
  "Rebuilding the database's own indexes may mend that, which takes its owner's role as --database.";

export async function openPostgres(url: string, hooks?: StoreHooks): Promise<Driver> {
  const pool = poolAt(url, PLANNER_SETTINGS);
  try {
    if (await reaching(sharesSessions(pool))) throw new CustodyError('invalid-input', TRANSACTION_POOLING);
    if (pendingMigrations(await versionIn(readerOn(pool))).length > 0) await migrated(pool, async () => {}, hooks);
  } catch (error) {
    await pool.end();
    throw error;
  }
  // Its one session holds the locks, so that they end with the process. The database ends that of a frozen process.
  const leading = poolAt(url, `SET idle_session_timeout = ${LEAD_MS * 1.5}`, { max: 1, idleTimeoutMillis: LEAD_MS });
  return {
    reader: readerOn(pool),
    write: (tenant, work) =>
      transaction(pool, `SELECT FROM tenants WHERE id = ${tenant} FOR UPDATE`, async (client, isLocked) => {
        // To a role that may not see the tenant, its ledger would look as if it had lost every entry.
        if (!isLocked && tenant !== NO_TENANT && (await readerOn(client).query(IS_CONFINED)).length > 0) {
          throw new CustodyError('forbidden', OTHER_TENANT);
        }
        return work(sessionOn(client));
      }),
    // The files are the database server's, and only the tables' owner may vacuum them.
    scrub: async () => true,
    leads: async (job) => (await readerOn(leading).query(TAKE_LEAD, job)).length > 0,
    // PostgreSQL has no check of its own. Writers lock a tenant through this index, which no other read uses.
    inspect: () =>
      readerOn(pool)
        .query('SELECT id FROM tenants ORDER BY id')
        .then(
          () => [],
          (error) =>
            error instanceof DamageError ? [{ table: 'tenants', detail: error.damage }] : Promise.reject(error),
        ),
    repair: (refill) =>
      transaction(pool, 'SELECT', async (client) => {
        const run = (sql: string): Promise<unknown> => reaching(client.query(sql), OWNER_REPAIRS);
        // Every writer begins by locking a row of this table.
        await run('LOCK TABLE tenants IN EXCLUSIVE MODE');
        const repair = await repairTables(run);
        await refill(sessionOn(client), repair);
        return repair;
      }),
    close: async () => void (await Promise.all([pool.end(), leading.end()])),
  };
}

export type Statements = <Row>(sql: string, ...values: readonly unknown[]) => Promise<Row[]>;

/** Brings the schema to this version and runs `work`, all in one transaction. */
export async function administer<T>(
  url: string,
  work: (run: Statements) => Promise<T>,
  hooks?: StoreHooks,
): Promise<T> {
  const pool = poolAt(url, '');
  return migrated(
    pool,
    (client) =>
      work(
        async (sql, ...values) =>
          (
            await reaching(
              client.query(sql, [...values]),
              'Connect as the owner of the database, with CREATEROLE unless both roles exist.',
            )
          ).rows,
      ),
    hooks,
  ).finally(() => pool.end());
}

/** It connects on first use. Each connection begins with `settings`. */
function poolAt(url: string, settings: string, size: pg.PoolConfig = {}): pg.Pool {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw new CustodyError('invalid-input', 'The database must be a URL such as postgres://user@host/name.');
  }
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const pool = new pg.Pool({
    ...size,
    connectionString: url,
    types,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    keepAlive: true,
    // The system's default would wait two hours for an answer from a machine that has vanished.
    keepAliveInitialDelayMillis: CONNECT_TIMEOUT_MS,
    allowExitOnIdle: true,
    onConnect: (client) => client.query(`${TIMEOUTS}; ${settings}`),
  });
  // A lost connection also fails the query that was using it, and that is where it is reported.
  return pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
}

async function migrated<T>(pool: pg.Pool, then: (client: pg.PoolClient) => Promise<T>, hooks?: StoreHooks): Promise<T> {
  const advice = "Only the database's owner may set the schema up or upgrade it: run `custody provision` as that role.";
  let isUnscrubbed = false;
  const result = await transaction(pool, `SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`, async (client) => {
    const run = (script: string): Promise<pg.QueryResult> => reaching(client.query(script), advice);
    const version = await versionIn(readerOn(client));
    await run('CREATE TABLE IF NOT EXISTS custody_version (version integer PRIMARY KEY)');
    await run(PLANNER_SETTINGS.replaceAll('SET ', 'SET LOCAL '));
    await upgrade({ dialect: 'postgres', session: sessionOn(client), run }, version, hooks);
    await run(`INSERT INTO custody_version VALUES (${STORE_VERSION}) ON CONFLICT DO NOTHING`);
    isUnscrubbed = (await run(`SELECT WHERE to_regclass('${UNSCRUBBED}') IS NOT NULL`)).rows.length > 0;
    return then(client);
  });
  if (!isUnscrubbed) return result;
  // The old table's files went with it, but the planner's statistics held samples of its rows.
  for (const sql of ['VACUUM FULL pg_statistic', `DROP TABLE IF EXISTS ${UNSCRUBBED}`])
    await reaching(pool.query(sql), advice);
  return result;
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

async function transaction<T>(
  pool: pg.Pool,
  lock: string,
  work: (client: pg.PoolClient, isLocked: boolean) => Promise<T>,
): Promise<T> {
  const client = await reaching(pool.connect());
  try {
    const results = [await reaching(client.query(`${BEGIN}; ${lock}`))].flat();
    const result = await work(client, results.at(-1)?.rowCount !== 0);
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
      const advice = sql.startsWith('DELETE')
        ? 'Erasing and reindexing need the erasure role: give it as --erasure-database, or to reindex as --database.'
        : undefined;
      return (await reaching(connection.query({ ...prepared(sql), values }), advice)).rows;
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

/** `advice` is for a statement that a well set up role may be refused. Any other refusal is the operator's to mend. */
async function reaching<T>(call: Promise<T>, advice?: string): Promise<T> {
  try {
    return await call;
  } catch (error) {
    const cause = error instanceof AggregateError ? error.errors[0] : error;
    if (CORRUPTED.includes(cause?.code)) throw new DamageError(`The store is damaged: ${messageOf(cause)}`, { cause });
    const failure = `PostgreSQL failed: ${messageOf(cause)}.`;
    if (OTHER_SESSION.includes(cause?.code))
      throw new CustodyError('unavailable', `${failure} ${TRANSACTION_POOLING}`, { cause });
    if (!REFUSED.includes(cause?.code)) throw new CustodyError('unavailable', failure, { cause });
    // The function that refuses a row, whatever language the server's messages are in.
    if (cause.routine === 'ExecWithCheckOptions') throw new CustodyError('forbidden', OTHER_TENANT, { cause });
    if (advice) throw new CustodyError('forbidden', `${failure} ${advice}`, { cause });
    throw new CustodyError('unavailable', `${failure} \`custody provision\` gives each role its rights.`, { cause });
  }
}

/** One PostgreSQL store under two roles: the service's, and the one that may delete payloads. */
export async function openWithEraser(
  database: string | undefined,
  erasureDatabase: string,
  hooks?: StoreHooks,
): Promise<[Driver, Driver]> {
  if (database === undefined) {
    throw new CustodyError('invalid-input', '--erasure-database is a second role on PostgreSQL. Give --database too.');
  }
  const opened: Driver[] = [];
  try {
    for (const url of [database, erasureDatabase]) opened.push(await openPostgres(url, hooks));
    const [service, eraser] = opened as [Driver, Driver];
    if ((await firstEntryIn(service)) === (await firstEntryIn(eraser))) return [service, eraser];
    throw new CustodyError(
      'invalid-input',
      '--erasure-database reaches another store than --database, or other tenants of it. Check its URL.',
    );
  } catch (error) {
    await Promise.all(opened.map((driver) => driver.close()));
    throw error;
  }
}

/** It holds a ledger's origin, which is unique. */
async function firstEntryIn({ reader }: Driver): Promise<string | undefined> {
  return (await reader.query<{ bytes: string }>('SELECT bytes FROM entries ORDER BY tenant, seq LIMIT 1'))[0]?.bytes;
}
