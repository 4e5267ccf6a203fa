import { expect, it } from 'vitest';
import { RIGHTS } from '../../src/store/roles.js';
import { append, open } from '../ledger/fixtures.js';
import { custody, json } from '../support/cli.js';
import { governed } from '../support/governed.js';
import { putReleased } from '../support/released.js';
import { newRoles, provisioned } from '../support/roles.js';
import { freshPostgres, sql, withPostgres } from '../support/stores.js';

const TABLES = Object.keys(RIGHTS).filter((table) => !['custody_version', 'tenants'].includes(table));
const refused = (text) => ({ status: expect.toSatisfy((status) => status > 0), stderr: expect.stringContaining(text) });
const write = (place, tenant) => custody(place, 'token', '--role', 'admin', '--tenant', tenant);
const namesSeenBy = async (role) => (await sql(role, 'SELECT name FROM tenants ORDER BY id')).map(({ name }) => name);

/** The tenants `a` and `b`, whose ids are 1 and 2, each with roles of its own and a row in every table. */
async function twoTenants() {
  const owner = await freshPostgres();
  const [a, b] = [await provisioned(owner, '--tenant', 'a'), await provisioned(owner, '--tenant', 'b')];
  const runs = [];
  for (const [tenant, { service }] of Object.entries({ a, b })) {
    const gate = await governed(service, { tenant });
    runs.push(await gate.run(async (run) => (await run.tool('write', () => 'done')({})) && run.id));
    await Promise.all(Array.from({ length: 16 }, () => append(gate.ledger)));
    await gate.ledger.keepCosignature({
      witness: 'w',
      size: 1,
      time: 1,
      note: (await gate.ledger.latestCheckpoint()).note,
    });
  }
  await sql(owner, "INSERT INTO withheld VALUES (1, 1, ''), (2, 1, ''); INSERT INTO stops VALUES (1, ''), (2, '')");
  return { owner, a, b, runs };
}

withPostgres("a tenant's database roles", () => {
  it("do that tenant's work, and can read, add, delete and lock no row of another", async () => {
    const { owner, a, b, runs } = await twoTenants();
    const rowsOfB = (table) => sql(owner, `SELECT to_json(t) AS row FROM ${table} t WHERE tenant = 2 ORDER BY t`);
    for (const table of TABLES) {
      const before = await rowsOfB(table);
      expect(before, table).not.toEqual([]);
      for (const role of [a.service, a.erasure]) {
        expect(await sql(role, `SELECT DISTINCT tenant FROM ${table}`), table).toEqual([{ tenant: 1 }]);
        const insert = `INSERT INTO ${table} SELECT * FROM json_populate_record(NULL::${table}, ?)`;
        await expect(sql(role, insert, before[0].row), table).rejects.toThrow('row-level security');
      }
      await sql(a.erasure, `DELETE FROM ${table} WHERE tenant = 2`).catch(({ code }) => expect(code).toBe('42501'));
      expect(await rowsOfB(table), table).toEqual(before);
    }
    expect(await sql(a.service, 'SELECT name FROM tenants FOR UPDATE')).toEqual([{ name: 'a' }]);
    await expect(sql(a.service, "UPDATE cosignatures SET tenant = 2, witness = 'x'")).rejects.toThrow('row-level');
    for (const statement of [
      'SET row_security = off; SELECT FROM payloads',
      `SET ROLE ${b.names.service}`,
      `ALTER POLICY ${a.names.service} ON payloads USING (true)`,
      'ALTER TABLE payloads DISABLE ROW LEVEL SECURITY',
    ]) {
      await expect(sql(a.service, statement), statement).rejects.toMatchObject({ code: '42501' });
    }

    await sql(owner, 'DELETE FROM stops');
    for (const tenant of ['b', 'new']) expect(await write(a.service, tenant)).toMatchObject(refused('--all-tenants'));
    const erase = (role) => ['erase', '--tenant', 'b', '--run', runs[1], '--erasure-database', role.database];
    expect(await custody(b.service, ...erase(a.erasure))).toMatchObject(refused('other tenants'));
    expect(await json(b.service, ...erase(b.erasure))).toMatchObject([{ status: 'done' }]);
    expect(await json(b.service, 'verify', '--tenant', 'b')).toMatchObject([{ ok: true }]);
  });

  it('have one tenant by default, pass it to their members, and gain more only when asked', async () => {
    const owner = await freshPostgres();
    const { service, provision, names, as } = await provisioned(owner);
    await sql(owner, `CREATE ROLE ${names.service}_login LOGIN IN ROLE ${names.service}`);
    expect(await write(as(`${names.service}_login`), 'default')).toMatchObject({ status: 0 });
    await write(owner, 'other');
    expect(await json(owner, ...provision)).toMatchObject([{ tenant: 'default' }]);
    expect(await custody(owner, ...provision, '--tenant', 'other')).toMatchObject(refused('serves the tenant'));
    expect(await custody(owner, ...newRoles(owner).provision)).toMatchObject(refused('Say whose'));
    expect(await custody(owner, ...provision, '--tenant', '*')).toMatchObject(refused("A tenant's name"));
    expect(await namesSeenBy(service)).toEqual(['default']);

    await json(owner, ...provision, '--all-tenants');
    expect(await json({ ...owner, env: { CUSTODY_TENANT: 'other' } }, ...provision)).toMatchObject([{ tenant: '*' }]);
    const half = [...provision.with(2, `${names.service}_2`), '--tenant', 'other'];
    expect(await custody(owner, ...half)).toMatchObject(refused('serves every tenant'));
    expect(await write(service, 'third')).toMatchObject({ status: 0 });
  });

  it('tell a running writer that has lost its tenant so, and raise no alarm of tampering', async () => {
    const owner = await freshPostgres();
    const { service, provision } = await provisioned(owner, '--all-tenants');
    const ledger = await open(service);
    await json(owner, ...provision, '--tenant', 'other');
    await expect(append(ledger)).rejects.toMatchObject({ code: 'forbidden' });
  });

  it('are refused if they could reach another tenant by other means', async () => {
    const owner = await freshPostgres();
    const shared = await provisioned(owner, '--all-tenants');
    for (const [attributes, complaint] of [
      ['BYPASSRLS', 'bypasses row-level security'],
      ['REPLICATION', "may read the database's files"],
      [`NOINHERIT IN ROLE ${shared.names.service}`, 'has the policy'],
    ]) {
      const { names, provision } = newRoles(owner);
      await sql(owner, `CREATE ROLE ${names.service} ${attributes}`);
      expect(await custody(owner, ...provision)).toMatchObject(refused(complaint));
    }
    await sql(owner, 'CREATE POLICY everyone ON payloads USING (true)');
    expect(await custody(owner, ...newRoles(owner).provision)).toMatchObject(refused('"everyone"'));
  });

  it('of the first release work on after any upgrade, until they are provisioned for one tenant', async () => {
    const owner = await putReleased(await freshPostgres(), 'format-1');
    const { names, service, erasure, provision } = newRoles(owner);
    const [{ schema }] = await sql(owner, 'SELECT current_schema() AS schema');
    const both = `${names.service}, ${names.erasure}`;
    await sql(
      owner,
      `CREATE ROLE ${names.service} LOGIN; CREATE ROLE ${names.erasure} LOGIN; GRANT USAGE ON SCHEMA ${schema} TO ${both};
      GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA ${schema} TO ${both}; GRANT UPDATE (name) ON tenants TO ${both};
      GRANT DELETE ON payloads, postings, nodes TO ${names.erasure}`,
    );
    await json(owner, 'verify');
    const unguarded = 'SELECT tablename FROM pg_tables WHERE schemaname = current_schema() AND NOT rowsecurity';
    expect(await sql(owner, unguarded)).toEqual([{ tablename: 'custody_version' }]);
    for (const tenant of ['default', 'second']) expect(await write(service, tenant)).toMatchObject({ status: 0 });
    await json(erasure, 'reindex');
    expect(await json(owner, ...provision)).toMatchObject([{ tenant: '*' }]);
    await json(owner, ...provision, '--tenant', 'second');
    expect(await namesSeenBy(service)).toEqual(['second']);
  });
});
