import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, inject, it, onTestFinished } from 'vitest';
import { storeHooks } from '../../src/ledger/store-hooks.js';
import { indexes, openLedgers } from '../../src/operations/open-ledger.js';
import { Sqlite } from '../../src/sqlite/addon.js';
import { Store } from '../../src/store/store.js';
import { allRows, restore } from '../backup/fixtures.js';
import { SQLITE_HARMS } from '../damage/harm.js';
import { append, open } from '../ledger/fixtures.js';
import { custody, json } from '../support/cli.js';
import { inClear, storedPayloads } from '../support/content.js';
import { slow } from '../support/needs.js';
import { golden, putReleased } from '../support/released.js';
import { dropGuards, freshPostgres, freshSqlite, onBothStores, sql, withPostgres } from '../support/stores.js';

const TENANTS = ['north', 'south'];
const TEXTS = ['Odile Marchetti', 'refer to cardiology', 'A long south history'];
const fixture = (name) => golden(`format-1-tenants/${name}`);
const released = async (fresh) => putReleased(await fresh(), 'format-1-tenants');

const RELEASED_PAYLOADS = TENANTS.flatMap((tenant) =>
  readFileSync(fixture(`backup/ledgers/${tenant}/payloads.jsonl`), 'utf8')
    .trim()
    .split('\n'),
).sort();

/** Every entry and payload is there, agrees with a checkpoint from before, and cannot be read without the keys. */
async function expectWhole(location) {
  const ledgers = await openLedgers(location, { create: false });
  try {
    for (const tenant of TENANTS) {
      const checkpoints = [readFileSync(fixture(`${tenant}.txt`), 'utf8')];
      const whole = { problems: [], trust: 'checkpoint', uncovered: 0, unchecked: [], lost: 0 };
      expect(await ledgers.verify(tenant, { checkpoints })).toMatchObject(whole);
    }
    // While the store is open, since closing it folds SQLite's log into the file.
    expect(inClear(location, TEXTS)).toEqual([]);
  } finally {
    await ledgers.close();
  }
  const spelled = ({ seq, name, salt, bytes }) =>
    JSON.stringify({ seq, name, salt: salt.toString('base64url'), bytes: bytes.toString('base64url') });
  expect((await storedPayloads(location)).map(spelled).sort()).toEqual(RELEASED_PAYLOADS);
}

onBothStores('a store of the first release', (fresh) => {
  it('is encrypted whole, with its index built again, and takes more', async () => {
    const location = await released(fresh);
    expect(inClear(location, TEXTS)).toEqual(TEXTS);
    await sql(location, "DELETE FROM postings WHERE term = 'k:decision'");
    await expectWhole(location);
    const ledger = await open({ ...location, tenant: 'south' }, 'write');
    expect(await ledger.payloadsOf(await append(ledger))).toEqual({ content: 'text' });
  });

  it("is left as it was until every tenant's keys are at hand", async () => {
    const location = await released(fresh);
    const before = await allRows(location);
    const [, south] = readdirSync(join(location.data, 'keys')).sort();
    rmSync(join(location.data, 'keys', south));

    const { status, stderr } = await custody(location, 'runs', '--tenant', 'north');
    expect([status, stderr]).toEqual([2, expect.stringMatching(/Nothing was changed.*\n.*"south".*custody-\w+\.json/)]);
    expect(await allRows(location)).toEqual(before);

    cpSync(fixture(`data/keys/${south}`), join(location.data, 'keys', south));
    await expectWhole(location);
  });

  it('is upgraded once when several open it together', async () => {
    const location = await released(fresh);
    await Promise.all([1, 2, 3].map(() => open({ ...location, tenant: 'north' }, 'read')));
    await expectWhole(location);
  });

  it('keeps its damage, and its index, for verify to name', async () => {
    const location = await released(fresh);
    await dropGuards(location);
    const decision = `tenant = 1 AND bytes LIKE '%"kind":"decision"%'`;
    await sql(location, `UPDATE entries SET bytes = replace(bytes, '"decision"', '"decisiom"') WHERE ${decision}`);
    await sql(location, "UPDATE payloads SET bytes = '1' WHERE tenant = 2 AND name = 'chosen'");
    // Without its guard, the new table of entries would have nothing to call.
    if (location.database)
      await sql(location, "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END'");

    const problems = async (tenant) => (await custody(location, 'verify', '--tenant', tenant, '--json')).stdout;
    expect(await problems('north')).toContain('entry-altered');
    expect(await problems('south')).toContain('payload-altered');
    expect(await sql(location, "SELECT seq FROM postings WHERE tenant = 1 AND term = 'k:decision'")).toHaveLength(2);
  });

  it('is refused, and loses nothing, if a row belongs to no ledger', async () => {
    const location = await released(fresh);
    await sql(location, `UPDATE payloads SET seq = ${2 ** 38} WHERE tenant = 1 AND name = 'chosen'`);
    const before = await allRows(location);
    await expect(open(location, 'read')).rejects.toMatchObject({ code: 'tampered' });
    expect(await allRows(location)).toEqual(before);
  });

  it("takes no row from that release's writer afterwards", async () => {
    const location = await released(fresh);
    await expectWhole(location);
    for (const statement of [
      "INSERT INTO entries (tenant,seq,id,bytes) VALUES (1, 99, 'id', '{}')",
      "INSERT INTO payloads (tenant,seq,name,salt,bytes) VALUES (1, 99, 'content', 'salt', 'text')",
    ]) {
      await expect(sql(location, statement), statement).rejects.toThrow(/column/);
    }
  });

  it("comes back from that release's backup", async () => {
    const location = await fresh();
    const passphrase = { CUSTODY_BACKUP_PASSPHRASE: 'the passphrase of a test' };
    expect(await restore(location, [fixture('backup')], passphrase)).toMatchObject({ status: 0 });
    await expectWhole(location);
  });
});

describe('an upgrade of SQLite with a zeroed page', () => {
  const zero = async (location, name) =>
    expect(await SQLITE_HARMS['a zeroed page'](location, { name }, (end) => end - 1)).toBe(true);
  const fileOf = ({ data }) => readFileSync(join(data, 'custody.sqlite'));

  it.each(['postings', 'nodes', 'cosignatures', 'sqlite_autoindex_entries_1', 'sqlite_autoindex_payloads_1'])(
    'mends %s',
    async (name) => {
      const location = await released(freshSqlite);
      await zero(location, name);
      await expectWhole(location);
    },
  );

  it('mends the list of free pages', async () => {
    const location = await released(freshSqlite);
    await sql(location, 'CREATE TABLE copy AS SELECT * FROM entries');
    await sql(location, 'DROP TABLE copy');
    const file = fileOf(location);
    // The header gives the size of a page at byte 16, and the list's first page at byte 32.
    const [size, first] = [file.readUInt16BE(16), file.readUInt32BE(32)];
    writeFileSync(join(location.data, 'custody.sqlite'), file.fill(0, (first - 1) * size, first * size));
    await expectWhole(location);
  });

  it.each(['entries', 'payloads', 'checkpoints'])('names %s, and changes nothing', async (name) => {
    const location = await released(freshSqlite);
    await zero(location, name);
    const before = fileOf(location);
    await expect(open(location, 'read')).rejects.toThrow(new RegExp(`"${name}" is damaged.*restore a backup`));
    expect(fileOf(location).subarray(100).equals(before.subarray(100))).toBe(true);
  });

  it('leaves no ledger with an empty index', async () => {
    const location = await released(freshSqlite);
    await dropGuards(location);
    await sql(location, `UPDATE entries SET bytes = replace(bytes, '"decision"', '"decisiom"') WHERE tenant = 2`);
    await zero(location, 'postings');
    await expect(open(location, 'read')).rejects.toThrow(/"south" are damaged. Nothing was changed/);
    expect(await sql(location, 'SELECT * FROM pragma_user_version')).toEqual([{ user_version: 2 }]);
  });
});

it('an upgrade says how far it is, and when it has ended', async () => {
  const location = await released(freshSqlite);
  const said = [];
  const hooks = { ...storeHooks(location.data, indexes), report: (status) => said.push(status) };
  await (await Store.open(location, { create: false }, hooks)).close();
  expect(said).toContainEqual(expect.stringMatching(/"south": encrypting entry \d+ of 18/));
  expect(said.at(-1)).toBeUndefined();
});

it("an upgrade keeps a tenant that was moved closed, and clears SQLite's log although the old program is still there", async () => {
  const location = await released(freshSqlite);
  const old = new Sqlite(join(location.data, 'custody.sqlite'));
  onTestFinished(() => void old.close());
  old.exec(`CREATE TRIGGER moving_2 BEFORE INSERT ON entries WHEN NEW.tenant = 2 BEGIN SELECT RAISE(ABORT, 'moving'); END;
    CREATE TABLE copy AS SELECT * FROM payloads; DROP TABLE copy`);
  await expectWhole(location);
  await append(await open({ ...location, tenant: 'north' }, 'write'));
  await expect(append(await open({ ...location, tenant: 'south' }, 'write'))).rejects.toThrow('moving');
});

async function killAtEachStep(fresh) {
  const script = fileURLToPath(new URL('upgrader.js', import.meta.url));
  for (let step = 1; ; step++) {
    const location = await released(fresh);
    const child = spawn(process.execPath, [script, JSON.stringify(location), String(step)], { stdio: 'inherit' });
    const [status, signal] = await once(child, 'close');
    await expectWhole(location);
    if (signal !== 'SIGKILL') return expect([status, step > 12]).toEqual([0, true]);
  }
}

slow('an upgrade of SQLite', () => {
  it('loses nothing, and leaves no clear text, when it is killed at any step', { timeout: 180_000 }, () =>
    killAtEachStep(freshSqlite),
  );
});

withPostgres('an upgrade of PostgreSQL', () => {
  it('loses nothing when it is killed at any step', { timeout: 180_000 }, () => killAtEachStep(freshPostgres));

  it("takes the owner's role, and leaves no clear text in the database's files", async () => {
    const [{ data }, name] = [await freshSqlite(), `t${randomBytes(6).toString('hex')}`];
    const at = (parts) => ({ data, database: Object.assign(new URL(inject('postgres')), parts).href });
    const roles = ['owner', 'service', 'erasure'].map((role) => `${name}_${role}`);
    const [owner, service] = roles.map((username) => at({ username, pathname: name }));
    await sql(at({}), `CREATE ROLE ${roles[0]} LOGIN CREATEROLE; CREATE ROLE ${roles[1]} LOGIN`);
    await sql(at({}), `CREATE DATABASE ${name} OWNER ${roles[0]}`);
    onTestFinished(async () => {
      await sql(at({}), `DROP DATABASE ${name} WITH (FORCE)`);
      await sql(at({}), `DROP ROLE IF EXISTS ${roles.toReversed()}`);
    });
    await putReleased(owner, 'format-1-tenants');
    await sql(owner, `GRANT SELECT, INSERT ON ALL TABLES IN SCHEMA public TO ${roles[1]}; ANALYZE payloads`);
    const filesWith = async (text) => {
      await sql(at({}), 'CHECKPOINT');
      const files = `SELECT file FROM pg_database, concat('base/', oid, '/') folder, pg_ls_dir(folder) file
        WHERE datname = ? AND position(? IN pg_read_binary_file(folder || file, 0, 1000000000, true)) > 0`;
      return sql(at({}), files, name, Buffer.from(text));
    };
    // The table, and the planner's statistics.
    expect(await filesWith('refer to cardiology')).toHaveLength(2);

    expect((await custody(service, 'runs', '--tenant', 'north')).stderr).toContain('run `custody provision`');
    await json(owner, 'provision', '--service-role', roles[1], '--erasure-role', roles[2], '--all-tenants');

    for (const text of TEXTS) expect(await filesWith(text), text).toEqual([]);
    await expectWhole(owner);
    await append(await open({ ...service, tenant: 'north' }, 'write'));
  });
});
