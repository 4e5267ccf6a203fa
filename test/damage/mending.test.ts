import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, it, onTestFinished, vi } from 'vitest';
import { eraseEntries } from '../../src/ledger/erase.js';
import { storeOf } from '../../src/ledger/internals-of-store.js';
import { proposeAction } from '../../src/operations/actions.js';
import { openLedgers } from '../../src/operations/open-ledger.js';
import { revoke } from '../../src/operations/orders.js';
import { openRun } from '../../src/operations/runs.js';
import { backUp, restore } from '../backup/fixtures.js';
import { append, open } from '../proof/fixtures.js';
import { custody, json, start } from '../support/cli.js';
import { governed } from '../support/governed.js';
import { slow } from '../support/needs.js';
import { startPostgres } from '../support/postgres-server.js';
import { scratch } from '../support/scratch.js';
import { freshPostgres, freshSqlite, onBothStores, sql, withPostgres } from '../support/stores.js';
import { SQLITE_HARMS, seeded, unguarded } from './harm.js';
import { answers, contract, good, goodCall, opening, proposal, readInbox, STRANGER, scene } from './scene.js';

const zero = (location, name) => SQLITE_HARMS['a zeroed page'](location, { name, table: name }, seeded(1));
const answerTo = async (location) => (await answers(location, [goodCall], { unstop: false }))[0];
const STOPPED = { answer: 'tampered', message: expect.stringMatching(/have stopped.*custody reindex/s) };

onBothStores('a ledger that is known to be damaged', (fresh) => {
  it('admits nothing in any process, says why, and still takes a revocation, until it is mended', async () => {
    const location = await fresh();
    const running = await governed(location);
    const granted = await running.grant();
    expect(await good(running.call)).toMatchObject({ status: 'admitted' });
    await sql(location, "DELETE FROM postings WHERE term = 'k:action'");
    expect((await custody(location, 'verify')).status).toBe(1);

    expect(await answerTo(location)).toEqual(STOPPED);
    await expect(good(running.call)).rejects.toMatchObject({ code: 'tampered' });
    expect((await custody(location, 'status')).stdout).toMatch(/damaged +yes.*"k:action".*custody reindex/s);
    expect((await custody(location, 'export', '--out', join(scratch(), 'out'))).stderr).toContain('custody reindex');
    await running.call(revoke, { grant: granted.id });

    await json(location, 'reindex');
    expect(await good(running.call)).toMatchObject({ status: 'admitted' });
  });

  it('is said to be stopped by a check that lacks the keys to see the damage', async () => {
    const location = await fresh();
    await (await governed(location)).transport.close();
    await sql(location, "DELETE FROM postings WHERE term = 'k:person'");
    await custody(location, 'verify');
    rmSync(join(location.data, 'keys'), { recursive: true });
    expect((await custody(location, 'verify')).stdout).toMatch(/ledger is stopped\. It stays stopped\. .*"k:person"/);
  });

  it('is stopped by the first call that meets the damage', async () => {
    const location = await fresh();
    const { call, grant, transport } = await governed(location);
    const { id, token } = await grant();
    const { id: order } = await call(revoke, { grant: id });
    await transport.close();
    await sql(location, 'DELETE FROM postings WHERE seq = (SELECT seq FROM entries WHERE id = ?)', order);
    const later = await governed(location, { contract: null });
    await expect(later.run(() => {}, token)).rejects.toThrow('does not add up to its tally');
    expect(await answerTo(location)).toEqual(STOPPED);
  });

  it('is stopped by a guard that was following the run, and finds that a result has gone from it', async () => {
    const location = await fresh();
    const { call } = await governed(location, { contract: contract('') });
    const { token } = await call(openRun, opening());
    const mail = (to) => call(proposeAction, proposal('mail', { to }), token);
    await call(proposeAction, proposal('read'), token);
    expect(await mail('bob@firm.example')).toMatchObject({ status: 'admitted' });
    await readInbox(call, token);
    await sql(
      location,
      "DELETE FROM postings WHERE term LIKE 'r:%' AND seq IN (SELECT seq FROM postings WHERE term = 'k:outcome')",
    );
    await expect(mail(STRANGER)).rejects.toThrow('does not add up to its tally');
    expect(await answerTo(location)).toEqual(STOPPED);

    await json(location, 'reindex');
    expect(await mail(STRANGER)).toMatchObject({ status: 'pending' });
  });

  it('is not taken to be so when an import adds to a run behind the guard', async () => {
    const { call, ledger } = await governed(await fresh(), { contract: contract('') });
    const { id: run, token } = await call(openRun, opening());
    const mail = (to) => call(proposeAction, proposal('mail', { to }), token);
    await readInbox(call, token);
    expect(await mail(STRANGER)).toMatchObject({ status: 'pending' });
    const draft = { kind: 'run-end', basis: 'imported', run, parent: run, at: 1, body: { status: 'ok' } };
    await ledger.transact((transaction) => transaction.append(draft));
    expect(await mail(STRANGER)).toMatchObject({ status: 'pending' });
    expect(await good(call)).toMatchObject({ status: 'admitted' });
  });

  it('admits nothing if its index and its tallies are both gone', async () => {
    const location = await fresh();
    await (await governed(location)).transport.close();
    await unguarded(location, 'DELETE FROM postings; DELETE FROM tallies');
    expect(await answerTo(location)).toMatchObject({ message: expect.stringContaining('The index is empty') });
  });

  it('goes on once a backup is restored with the same data folder, and not after a restore that fails', async () => {
    const location = await fresh();
    await (await governed(location)).transport.close();
    const [backup, altered] = [await backUp(location), await backUp(location)];
    await unguarded(location, 'DELETE FROM payloads');
    expect((await custody(location, 'verify')).status).toBe(1);
    const replaced = { ...(await fresh()), data: location.data };
    for (const file of ['', '-wal', '-shm']) rmSync(join(location.data, `custody.sqlite${file}`), { force: true });

    writeFileSync(join(altered, 'ledgers/default/entries.jsonl'), '');
    expect((await restore(replaced, [altered])).status).not.toBe(0);
    expect(readdirSync(location.data)).toContainEqual(expect.stringMatching(/\.stopped$/));

    expect(await restore(replaced, [backup])).toMatchObject({ status: 0 });
    expect(await answerTo(replaced)).toMatchObject({ answer: 'admitted' });
  });

  it('names the run whose content is damaged, and goes on once that run is erased', async () => {
    const location = await fresh();
    const { call, transport } = await governed(location);
    await good(call);
    await transport.close();
    const [{ seq }] = await sql(location, `SELECT seq FROM entries WHERE bytes LIKE '%"kind":"action"%'`);
    await unguarded(location, `UPDATE payloads SET sealed = substr(sealed, 2) WHERE seq = ${seq}`);
    const { stderr } = await custody(location, 'reindex');
    expect(stderr).toContain(`The content of entry ${seq} is not what was recorded`);

    const [, run] = /in the run of (\w+)/.exec(stderr);
    expect(await custody(location, 'erase', '--run', run)).toMatchObject({ status: 0 });
    expect(await custody(location, 'reindex')).toMatchObject({ status: 0 });
    expect(await answerTo(location)).toMatchObject({ answer: 'admitted' });
  });

  it('stays stopped after a reindex that leaves damage', async () => {
    const location = await fresh();
    const { call, transport } = await governed(location);
    await good(call);
    await transport.close();
    await unguarded(location, 'DELETE FROM payloads WHERE seq = (SELECT max(seq) FROM payloads)');
    expect(await custody(location, 'reindex')).toMatchObject({ status: 1, stderr: expect.stringContaining('restore') });
    expect(await answerTo(location)).toEqual(STOPPED);
  });
});

onBothStores('a sound ledger', (fresh) => {
  it("is not stopped by a check against another ledger's key or checkpoint", async () => {
    const [location, other] = [await fresh(), await open(await freshSqlite())];
    await (await governed(location)).transport.close();
    const checkpoint = join(scratch(), 'checkpoint');
    writeFileSync(checkpoint, await other.checkpoint());
    expect((await custody(location, 'verify', '--key', other.genesis.key, '--checkpoint', checkpoint)).status).toBe(1);
    expect(await answerTo(location)).toMatchObject({ answer: 'admitted' });
  });

  it('verifies while its tallies change, and keeps none for an erased name', async () => {
    const location = await fresh();
    const ledger = await open(location);
    const meet = (name) => append(ledger, { kind: 'person', payloads: { name } });
    const people = await Promise.all(Array.from({ length: 1100 }, (_, n) => meet(`person ${n}`)));
    const term = `%${ledger.digest('person', 'person 0')}%`;
    expect(await sql(location, 'SELECT term FROM tallies WHERE term LIKE ?', term)).toHaveLength(1);
    await eraseEntries(ledger, [people[0].seq]);
    expect(await sql(location, 'SELECT term FROM tallies WHERE term LIKE ?', term)).toEqual([]);

    const { prototype } = ledger.store.tables.constructor;
    const { talliesAfter } = prototype;
    const pages = vi.spyOn(prototype, 'talliesAfter').mockImplementation(async function (...args) {
      await Promise.all(Array.from({ length: 20 }, () => meet(`late ${Math.random()}`)));
      return talliesAfter.apply(this, args);
    });
    const ledgers = await openLedgers(location, { create: false });
    onTestFinished(() => ledgers.close());
    expect(await ledgers.verify('default', {})).toMatchObject({ problems: [] });
    expect(pages).toHaveBeenCalledTimes(3);
  });
});

it('has SQLite flush the drive on macOS', async () => {
  const ledgers = await openLedgers(await freshSqlite(), { create: true });
  onTestFinished(() => ledgers.close());
  await storeOf(ledgers).addTenant('default', async ({ sql }: any) => {
    expect(await sql.query('PRAGMA fullfsync')).toEqual([{ fullfsync: 1 }]);
    expect(await sql.query('PRAGMA checkpoint_fullfsync')).toEqual([{ checkpoint_fullfsync: 1 }]);
  });
  expect.assertions(2);
});

slow('a zeroed page in SQLite', () => {
  it.each(['postings', 'nodes', 'entries_by_id'])('in %s: export and backup work or name the cure', async (tree) => {
    const location = await freshSqlite();
    await scene(location);
    await zero(location, tree);
    const copies = () =>
      [['export'], ['backup', '--no-keys']].map((args) => [...args, '--out', join(scratch(), 'out')]);
    for (const args of copies()) {
      const { status, stderr } = await custody(location, ...args);
      if (status !== 0) expect(stderr).toContain('custody reindex');
    }
    expect((await custody(location, 'verify')).stdout).toContain(tree);
    for (const tenant of ['default', 'halted']) await json(location, 'reindex', '--tenant', tenant);
    for (const args of copies()) await json(location, ...args);
    expect(await sql(location, 'PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);
  });

  it('is mended under a process that has the store open, and a kill at any moment admits nothing barred', async () => {
    const location = await freshSqlite();
    const bars = await scene(location);
    for (const tree of ['postings', 'tallies']) await zero(location, tree);
    const running = await governed(location, { contract: null });
    const watcher = new Sqlite(join(location.data, 'custody.sqlite'), { timeout: 0 });
    onTestFinished(() => void watcher.close());
    const isWriting = () => {
      try {
        return !watcher.exec('BEGIN IMMEDIATE; ROLLBACK');
      } catch {
        return true;
      }
    };
    for (const afterMs of [0, 15, 60]) {
      const { child, ended } = start(location, 'reindex');
      await vi.waitUntil(() => isWriting() || child.exitCode !== null, { interval: 1, timeout: 100_000 });
      setTimeout(() => child.kill('SIGKILL'), afterMs);
      await ended;
      const given = await answers(location, bars);
      for (const [at, { refusal }] of bars.entries()) expect([refusal, 'tampered']).toContain(given[at].answer);
    }
    await json(location, 'reindex');
    expect(await good(running.call)).toMatchObject({ status: 'admitted' });
    expect(await bars[1].attempt(running.call)).toMatchObject({ reason: 'revoked' });
  });

  it('in the entries is refused by reindex, which changes nothing', async () => {
    const location = await freshSqlite();
    await scene(location);
    await zero(location, 'entries');
    const file = () => readFileSync(join(location.data, 'custody.sqlite'));
    const before = file();
    expect((await custody(location, 'reindex')).stderr).toMatch(/"entries" is damaged.*restore a backup/);
    expect(file().equals(before)).toBe(true);
  });
});

withPostgres('on PostgreSQL', () => {
  it('a stop binds a process with another data folder', async () => {
    const location = await freshPostgres();
    await (await governed(location)).transport.close();
    const elsewhere = { ...location, data: scratch() };
    cpSync(location.data, elsewhere.data, { recursive: true });
    await sql(location, "DELETE FROM postings WHERE term = 'k:person'");
    await custody(location, 'verify');
    expect(readdirSync(elsewhere.data).join()).not.toContain('.stopped');
    expect(await answerTo(elsewhere)).toEqual(STOPPED);
    await json(location, 'reindex');
    expect(await answerTo(elsewhere)).toMatchObject({ answer: 'admitted' });
  });

  it('a page that is zeroed or garbled in the file of an index or a derived table is named and mended', async () => {
    const server = await startPostgres();
    onTestFinished(server.remove);
    const location = { ...(await freshSqlite()), database: server.url };
    const bars = (await scene(location)).filter(({ name }) => ['a revoked grant', 'a used id'].includes(name));
    const used = "relnamespace = 'public'::regnamespace AND relname NOT LIKE 'custody_version%'";
    const indexes = await sql(location, `SELECT relname FROM pg_class WHERE relkind = 'i' AND ${used} ORDER BY 1`);
    const cases = [['postings', 0], ['tallies', 0xaa], ...indexes.map(({ relname }) => [relname, 0])];
    for (const [name, byte] of cases) {
      await sql(location, 'CHECKPOINT');
      const where = "SELECT current_setting('data_directory') || '/' || pg_relation_filepath(?) AS path";
      const [{ path }] = await sql(location, where, name);
      // An index's first page only says where its root is, and after a rebuild a table's may hold only dead rows.
      const isIndex = indexes.some(({ relname }) => relname === name);
      const firstInUse = `SELECT min((ctid::text::point)[0]) AS page FROM ${name}`;
      const page = isIndex ? 1 : (await sql(location, firstInUse))[0].page;
      server.crash();
      writeFileSync(path, readFileSync(path).fill(byte, page * 8192, (page + 1) * 8192));
      server.start();
      const given = await answers(location, bars);
      for (const [at, { refusal }] of bars.entries()) expect([refusal, 'tampered'], name).toContain(given[at].answer);
      const { stdout, stderr } = await custody(location, 'verify');
      expect(stdout + stderr, name).toContain(isIndex ? name : byte === 0 ? 'index-missing' : 'invalid page');
      for (const tenant of ['default', 'halted']) await json(location, 'reindex', '--tenant', tenant);
      expect(await answerTo(location), name).toMatchObject({ answer: 'admitted' });
    }
  });
});
