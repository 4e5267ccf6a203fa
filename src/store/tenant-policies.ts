// PostgreSQL's row-level security keeps a role to its tenant. Each role has a policy of its own on each table, which
// only the table's owner can change, and a role with none sees no row. The policy on `tenants` also decides whose lock
// a role can take.
import pg from 'pg';
import { CustodyError } from '../model/errors.js';
import type { Statements } from './postgres.js';

/** No tenant can have this name. */
export const ALL_TENANTS = '*';

/** The role's tenant, or `ALL_TENANTS`. Undefined if it has no policy. */
export async function tenantOf(run: Statements, role: string): Promise<string | undefined> {
  const sql = `SELECT qual FROM pg_policies
    WHERE schemaname = current_schema() AND tablename = 'tenants' AND roles = ARRAY[$1::name]`;
  const [policy] = await run<{ qual: string }>(sql, role);
  return policy && (policy.qual === 'true' ? ALL_TENANTS : /'(.*)'/.exec(policy.qual)?.[1]);
}

/** Changing a policy locks its table, so what is already right is left alone. */
export async function bind(run: Statements, role: string, tenant: string, tables: readonly string[]): Promise<void> {
  const sql = `SELECT c.relrowsecurity, ARRAY(SELECT policyname::text FROM pg_policies
      WHERE schemaname = current_schema() AND tablename = c.relname AND roles = ARRAY[$2::name]) AS policies
    FROM pg_class c WHERE c.oid = $1::regclass`;
  const isSameTenant = (await tenantOf(run, role)) === tenant;
  for (const table of tables) {
    const [found] = await run<{ relrowsecurity: boolean; policies: string[] }>(sql, table, role);
    if (isSameTenant && found?.relrowsecurity && found.policies.length === 1) continue;
    // Every writer begins with this table, so taking it first cannot deadlock with one.
    await run(`LOCK TABLE tenants; ALTER TABLE ${table} ENABLE ROW LEVEL SECURITY`);
    for (const policy of found?.policies ?? []) await run(`DROP POLICY ${pg.escapeIdentifier(policy)} ON ${table}`);
    const name = pg.escapeIdentifier(role);
    await run(`CREATE POLICY ${name} ON ${table} TO ${name} USING (${rowsOf(tenant, table)})`);
  }
}

/** A tenant is named, since the service may have yet to create it. No index has `tenant + 0`, so no plan changes. */
function rowsOf(tenant: string, table: string): string {
  if (tenant === ALL_TENANTS) return 'true';
  const isNamed = `name = ${pg.escapeLiteral(tenant)}`;
  return table === 'tenants' ? isNamed : `tenant + 0 = (SELECT id FROM tenants WHERE ${isNamed})`;
}

/** Looks at every role that `$1` can become, and at the policies for everyone. */
const WIDER = `SELECT * FROM (SELECT rolname, CASE
    WHEN rolbypassrls THEN 'bypasses row-level security'
    WHEN rolreplication OR rolname = 'pg_read_server_files' THEN 'may read the database''s files'
    ELSE (SELECT 'has the policy "' || polname || '" on the table ' || polrelid::regclass FROM pg_policy p
      WHERE polrelid = ANY($2::regclass[]) AND polpermissive AND polroles && ARRAY[0::oid, r.oid] AND NOT EXISTS (
        SELECT FROM pg_policy own WHERE own.polrelid = p.polrelid AND own.polname = $1 AND p.polwithcheck IS NULL
          AND pg_get_expr(own.polqual, own.polrelid) = pg_get_expr(p.polqual, p.polrelid)) LIMIT 1)
  END AS power FROM pg_roles r WHERE pg_has_role($1, r.oid, 'MEMBER')) powers
  WHERE power IS NOT NULL ORDER BY rolname = $1 DESC LIMIT 1`;

export async function refuseWiderReach(run: Statements, role: string, tables: readonly string[]): Promise<void> {
  refusePower(role, await run<Power>(WIDER, role, tables), ', so it could reach other tenants');
}

/** Something that a role can do, by itself or as a member of `rolname`. */
export interface Power {
  readonly rolname: string;
  readonly power: string;
}

export function refusePower(role: string, [found]: readonly Power[], consequence = ''): void {
  if (!found) return;
  const through = found.rolname === role ? '' : ` is a member of "${found.rolname}", which`;
  throw new CustodyError(
    'invalid-input',
    `The role "${role}"${through} ${found.power}${consequence}. Take that from it, or name another role. Nothing was changed.`,
  );
}
