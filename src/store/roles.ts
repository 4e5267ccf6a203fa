import pg from 'pg';
import { CustodyError } from '../model/errors.js';
import { STORE_VERSION } from './migrations.js';
import { administer, type Statements } from './postgres.js';
import { ALL_TENANTS, bind, type Power, refusePower, refuseWiderReach, tenantOf } from './tenant-policies.js';
import type { StoreHooks } from './upgrade.js';

/** The names of PostgreSQL roles. */
export interface Roles {
  /** For servers, committers and every other writer. */
  readonly service: string;
  readonly erasure: string;
}

export { ALL_TENANTS };

export interface Provisioning extends Roles {
  /** The roles' one tenant, or `ALL_TENANTS`. Without it, roles that were provisioned before keep what they have. */
  readonly tenant?: string;
  /** The tenant of new roles, if none is given. */
  readonly defaultTenant: string;
}

export interface Provisioned extends Roles {
  /** The roles' one tenant, or `ALL_TENANTS`. */
  readonly tenant: string;
  readonly owner: string;
  readonly schema: string;
  readonly version: number;
  /** The roles that did not exist. They have no password yet. */
  readonly created: readonly string[];
}

const APPEND = 'SELECT, INSERT';

/** What each role may do to each table. The erasure role may also do all that the service may. */
export const RIGHTS: Readonly<Record<string, { readonly service: string; readonly erasure?: string }>> = {
  custody_version: { service: 'SELECT' },
  // `FOR UPDATE` needs the right to one column. A trigger refuses the update itself.
  tenants: { service: `${APPEND}, UPDATE (name)` },
  entries: { service: APPEND },
  checkpoints: { service: APPEND },
  payloads: { service: APPEND, erasure: 'DELETE' },
  postings: { service: APPEND, erasure: 'DELETE' },
  tallies: { service: `${APPEND}, UPDATE (total)`, erasure: 'DELETE' },
  stops: { service: `${APPEND}, DELETE` },
  nodes: { service: APPEND, erasure: 'DELETE' },
  cosignatures: { service: `${APPEND}, UPDATE` },
  withheld: { service: `${APPEND}, DELETE` },
};

/** PostgreSQL would cut a longer one short. */
const ROLE_PATTERN = /^[\w.@-]{1,63}$/;

/**
 * Brings the schema to this version, and leaves each role with exactly its rights. If either could still change the
 * record or reach another tenant, by a right that comes from elsewhere, nothing is done.
 */
export async function provision(url: string, roles: Provisioning, hooks?: StoreHooks): Promise<Provisioned> {
  const { service, erasure } = roles;
  if (!ROLE_PATTERN.test(service) || !ROLE_PATTERN.test(erasure) || service === erasure) {
    const message = 'The two roles need different names, each of up to 63 letters, digits or any of _.@-';
    throw new CustodyError('invalid-input', message);
  }
  return administer(
    url,
    async (run) => {
      const [place] = await run<Connection>(
        'SELECT current_user AS owner, current_schema() AS schema, current_database()',
      );
      const { owner, schema } = place as Connection;
      const created = await createMissing(run, [service, erasure]);
      const tenant = await tenantFor(run, roles);
      const tables = await grantRights(run, place as Connection, roles);
      await refuseExcess(run, service, ['payloads', 'postings', 'nodes']);
      await refuseExcess(run, erasure, []);
      for (const role of [service, erasure]) await bind(run, role, tenant, tables);
      for (const role of tenant === ALL_TENANTS ? [] : [service, erasure]) await refuseWiderReach(run, role, tables);
      return { owner, schema, version: STORE_VERSION, service, erasure, tenant, created };
    },
    hooks,
  );
}

interface Connection {
  readonly owner: string;
  readonly schema: string;
  readonly current_database: string;
}

async function createMissing(run: Statements, names: readonly string[]): Promise<string[]> {
  const existing = await run<{ rolname: string }>('SELECT rolname FROM pg_roles WHERE rolname = ANY($1)', names);
  const missing = names.filter((name) => !existing.some(({ rolname }) => rolname === name));
  for (const name of missing) await run(`CREATE ROLE ${pg.escapeIdentifier(name)} LOGIN`);
  return missing;
}

/** Neither a default nor a forgotten name may give a role more tenants, or take them from a server that uses it. */
async function tenantFor(run: Statements, { service, erasure, tenant, defaultTenant }: Provisioning): Promise<string> {
  const held = [await tenantOf(run, service), await tenantOf(run, erasure)];
  if (tenant === ALL_TENANTS) return tenant;
  if (tenant === undefined) {
    if (held[0] !== undefined && held[0] === held[1]) return held[0];
    if ((await run('SELECT FROM tenants WHERE name <> $1 LIMIT 1', defaultTenant)).length > 0) {
      const message = 'Say whose ledger these roles may use, with --tenant NAME or --all-tenants. Nothing was changed.';
      throw new CustodyError('invalid-input', message);
    }
  }
  const wanted = tenant ?? defaultTenant;
  const isNarrowing = tenant !== undefined && held[0] === ALL_TENANTS;
  const at = held.findIndex((own) => own !== undefined && own !== wanted && !(isNarrowing && own === ALL_TENANTS));
  if (at < 0) return wanted;
  const whose = held[at] === ALL_TENANTS ? 'every tenant' : `the tenant "${held[at]}"`;
  throw new CustodyError(
    'invalid-input',
    `The role "${[service, erasure][at]}" serves ${whose}. Give "${wanted}" roles of its own with --service-role and ` +
      '--erasure-role, or share these with --all-tenants. Nothing was changed.',
  );
}

/** Gives the tables that hold tenants' rows. */
async function grantRights(run: Statements, place: Connection, roles: Roles): Promise<string[]> {
  const [schema, database, service, erasure] = [place.schema, place.current_database, roles.service, roles.erasure].map(
    pg.escapeIdentifier,
  );
  const both = `${service}, ${erasure}`;
  await run(`GRANT CONNECT ON DATABASE ${database} TO ${both}`);
  await run(`REVOKE CREATE ON SCHEMA ${schema} FROM PUBLIC, ${both}`);
  await run(`GRANT USAGE ON SCHEMA ${schema} TO ${both}`);
  // Any command that the owner runs may upgrade the schema, and the service must not then be locked out.
  await run(`ALTER DEFAULT PRIVILEGES IN SCHEMA ${schema} GRANT ${APPEND} ON TABLES TO ${both}`);
  const sql = 'SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND tablename = ANY($1)';
  const tables = (await run<{ tablename: string }>(sql, Object.keys(RIGHTS))).map(({ tablename }) => tablename);
  for (const tablename of tables) {
    const rights = RIGHTS[tablename] as (typeof RIGHTS)[string];
    await run(`REVOKE ALL ON ${tablename} FROM PUBLIC, ${both}`);
    await run(`GRANT ${rights.service} ON ${tablename} TO ${both}`);
    if (rights.erasure) await run(`GRANT ${rights.erasure} ON ${tablename} TO ${erasure}`);
  }
  return tables.filter((table) => table !== 'custody_version');
}

/** Looks at every role that `$1` can become. An owner can drop what it owns, and grant itself the rest. */
const EXCESS = `SELECT * FROM (SELECT rolname, CASE
    WHEN rolsuper THEN 'is a superuser'
    WHEN rolcreaterole THEN 'may create roles'
    WHEN rolname IN ('pg_write_server_files', 'pg_execute_server_program') THEN 'may write the database''s files'
    WHEN r.oid = (SELECT datdba FROM pg_database WHERE datname = current_database()) THEN 'owns the database'
    WHEN r.oid = (SELECT nspowner FROM pg_namespace WHERE nspname = current_schema()) THEN 'owns the schema'
    ELSE (SELECT 'may change the table ' || min(relname) FROM pg_class c WHERE c.oid = ANY($2::regclass[]) AND (
      relowner = r.oid OR has_table_privilege(r.oid, c.oid, 'DELETE, TRUNCATE, TRIGGER')
      OR has_any_column_privilege(r.oid, c.oid, 'UPDATE')))
  END AS power FROM pg_roles r WHERE pg_has_role($1, r.oid, 'MEMBER')) powers
  WHERE power IS NOT NULL ORDER BY rolname = $1 DESC LIMIT 1`;

async function refuseExcess(run: Statements, role: string, more: readonly string[]): Promise<void> {
  refusePower(role, await run<Power>(EXCESS, role, ['entries', 'checkpoints', ...more]));
}
