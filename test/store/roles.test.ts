import { randomBytes } from 'node:crypto';
import { expect, inject, it, onTestFinished } from 'vitest';
import { eraseEntries } from '../../src/ledger/erase.js';
import { RIGHTS } from '../../src/store/roles.js';
import { custody, json } from '../support/cli.js';
import { governed } from '../support/governed.js';
import { freshPostgres, freshSqlite, sql, withPostgres } from '../support/stores.js';

/** An empty database whose owner is no superuser, as on a managed service. */
async function owned() {
  const [{ data }, name] = [await freshSqlite(), `t${randomBytes(6).toString('hex')}`];
  const roles = { owner: `${name}_owner`, service: `${name}-Service`, erasure: `${name}_erasure` };
  const root = (statement) => sql({ data, database: inject('postgres') }, statement);
  await root(`CREATE ROLE ${roles.owner} LOGIN CREATEROLE`);
  await root(`CREATE DATABASE ${name} OWNER ${roles.owner}`);
  onTestFinished(async () => {
    await root(`DROP DATABASE ${name} WITH (FORCE)`);
    for (const role of Object.values(roles).reverse()) await root(`DROP ROLE IF EXISTS "${role}"`);
  });
  const as = (username) => ({
    data,
    database: Object.assign(new URL(inject('postgres')), { username, pathname: name }).href,
  });
  const [owner, service, erasure] = Object.values(roles).map(as);
  const provision = ['provision', '--service-role', roles.service, '--erasure-role', roles.erasure];
  return { roles, root, owner, service, erasure, provision };
}

async function inUse() {
  const made = await owned();
  const { roles, owner, service, provision } = made;
  expect(await json(owner, ...provision)).toMatchObject([{ ...roles, created: [roles.service, roles.erasure] }]);
  const gate = await governed(service);
  const run = await gate.run(async (run) => (await run.tool('write', () => 'done')({})) && run.id);
  return { ...made, gate, trigger: await gate.ledger.get(run) };
}

const changes = (table, column) => [
  `UPDATE ${table} SET ${column} = ${column}`,
  `DELETE FROM ${table}`,
  `TRUNCATE ${table}`,
  `DROP TABLE ${table}`,
  `ALTER TABLE ${table} DISABLE TRIGGER USER`,
];

withPostgres('database roles', () => {
  it('let the service do its work, and neither role change the record', async () => {
    const { service, erasure, owner, roles, provision } = await inUse();
    await sql(owner, `GRANT ALL ON entries TO PUBLIC, "${roles.service}"`);
    expect(await json(owner, ...provision)).toMatchObject([{ created: [] }]);

    const neither = [
      ...changes('entries', 'bytes'),
      ...changes('checkpoints', 'note'),
      ...changes('tenants', 'id').slice(1),
      'UPDATE payloads SET sealed = sealed',
      'INSERT INTO custody_version VALUES (99)',
      'CREATE TABLE other ()',
      'DROP FUNCTION refuse_change CASCADE',
      'SET session_replication_role = replica',
    ];
    const erasing = ['payloads', 'postings', 'nodes'].flatMap((table) => changes(table, 'tenant'));
    for (const [role, statements] of [
      [service, [...neither, ...erasing]],
      [erasure, neither],
    ]) {
      // The code is for want of a privilege, so it is not the trigger that refuses.
      for (const statement of statements) {
        await expect(sql(role, statement), statement).rejects.toMatchObject({ code: '42501' });
      }
      await expect(sql(role, "UPDATE tenants SET name = 'old'")).rejects.toThrow('append-only');
    }
    expect(await json(service, 'verify')).toMatchObject([{ ok: true }]);
  });

  it('let only the erasure role erase and reindex', async () => {
    const { service, erasure, gate, trigger } = await inUse();
    const refusal = { code: 'forbidden', message: expect.stringContaining('need the erasure role') };
    await expect(eraseEntries(gate.ledger, [trigger.seq])).rejects.toMatchObject(refusal);
    expect(await custody(service, 'reindex')).toMatchObject({ status: 1, stderr: refusal.message });
    expect(await gate.ledger.payloadsOf(trigger)).toMatchObject({ content: 'go' });

    await eraseEntries((await governed(erasure, { contract: null })).ledger, [trigger.seq]);
    await json(erasure, 'reindex');
    expect(await gate.ledger.payloadsOf(trigger)).toEqual({});
    expect(await json(service, 'verify')).toMatchObject([{ ok: true }]);
  });

  it('leave the schema to its owner, and let the service append to a table that comes later', async () => {
    const { service, owner } = await inUse();
    await sql(owner, 'CREATE TABLE later (a integer)');
    await sql(service, 'INSERT INTO later VALUES (1)');
    await expect(sql(service, 'DELETE FROM later')).rejects.toMatchObject({ code: '42501' });
    await sql(owner, 'DELETE FROM custody_version');
    expect((await custody(service, 'runs')).stderr).toContain('run `custody provision`');
  });

  it('are refused if they have powers from elsewhere, and then nothing is changed', async () => {
    const { roles, root, owner, provision } = await owned();
    const service = `"${roles.service}"`;
    await root(`CREATE ROLE ${roles.erasure}`);
    for (const [attributes, complaint] of [
      ['SUPERUSER', 'is a superuser'],
      ['CREATEROLE', 'may create roles'],
      [`NOINHERIT IN ROLE ${roles.owner}`, 'is a member of'],
      ['IN ROLE pg_write_all_data', 'may change the table checkpoints'],
      [`NOINHERIT IN ROLE ${roles.erasure}`, 'may change the table nodes'],
    ]) {
      await root(`CREATE ROLE ${service} ${attributes}`);
      expect(await custody(owner, ...provision)).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(complaint),
      });
      await root(`DROP ROLE ${service}`);
    }
    expect(await sql(owner, "SELECT FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);
  });

  it('have their rights stated for every table', async () => {
    const location = await freshPostgres();
    await governed(location, { contract: null });
    const tables = await sql(location, 'SELECT tablename FROM pg_tables WHERE schemaname = current_schema()');
    expect(Object.keys(RIGHTS)).toEqual(expect.arrayContaining(tables.map(({ tablename }) => tablename)));
  });
});

it.each([
  [[], 'Give --database'],
  [['--database', 'unused', '--service-role', 'custody_erasure'], 'different names'],
  [['--database', 'unused', '--service-role', 'a"; b'], 'up to 63 letters'],
])('`provision %j` is refused before it connects', async (args, complaint) => {
  expect(await custody({}, 'provision', ...args)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(complaint),
  });
});
