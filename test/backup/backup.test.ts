import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createPersonKey, keysInData } from '../../src/authority/key-ring.js';
import { backUp as backUpStore } from '../../src/backup/back-up.js';
import { eraseEntries } from '../../src/ledger/erase.js';
import { readKeyFile } from '../../src/ledger/key-folder.js';
import { openLedgers } from '../../src/operations/open-ledger.js';
import { enrolPerson } from '../../src/operations/people.js';
import { append, note, startAppender } from '../ledger/fixtures.js';
import { ACTION, appendReplies, checkBundle, checkStore, exported, history, open, SIZE } from '../proof/fixtures.js';
import { custody, json, lines } from '../support/cli.js';
import { counting, governed, hold } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { signAndAnswer } from '../support/signing.js';
import { freshPostgres, freshSqlite, keysOf, onBothStores, sql, withPostgres } from '../support/stores.js';
import { allRows, allText, backUp, restore, sealing, tenantsIn } from './fixtures.js';

onBothStores('a backup', (fresh) => {
  it('restores every row of every tenant, on a machine that has nothing else', async () => {
    const [location, target] = [await fresh(), await fresh()];
    const { ledger } = await history(location);
    await eraseEntries(ledger, [ACTION]);
    await ledger.rotateKey();
    await appendReplies(await open({ ...location, tenant: 'other' }), 600);

    const { status, stdout } = await restore(target, [await backUp(location), '--json']);

    expect(status).toBe(0);
    expect(lines(stdout)).toMatchObject([
      { tenant: 'default', size: await ledger.size(), fromArchive: 0, lost: 0 },
      { tenant: 'other', lost: 0 },
    ]);
    expect(await allRows(target)).toEqual(await allRows(location));
    expect(await json(target, 'checkpoint')).toEqual(await json(location, 'checkpoint'));
  });

  it('shows no content, in any spelling', async () => {
    const [location, target] = [await fresh(), await fresh()];
    const texts = ['a small secret', 'a large secret. '.repeat(1000)];
    const entry = await append(await open(location), { ...note(), payloads: { content: texts[0], other: texts[1] } });
    const backup = await backUp(location);
    const shown = (folder) => {
      const text = allText(folder);
      const decoded = text.match(/[\w-]{8,}/g).map((word) => Buffer.from(word, 'base64url').toString('latin1'));
      return texts.filter((secret) => [text, ...decoded].some((each) => each.includes(secret)));
    };
    expect(shown(backup)).toEqual([]);
    expect(shown(await exported(await open(location)))).toEqual(texts);
    await restore(target, [backup]);
    expect(Object.values(await (await open(target)).payloadsOf(entry))).toEqual(texts);
  });

  it('is whole although another process writes throughout', async () => {
    const [location, target] = [await fresh(), await fresh()];
    await open(location);
    const writer = startAppender(location);
    await writer.started;
    const backup = await backUp(location);
    writer.child.kill('SIGKILL');
    await writer.ended;

    expect((await restore(target, [backup])).status).toBe(0);
    const [{ checkpoint }] = await json(target, 'checkpoint');
    const original = await checkStore(location, { checkpoints: [checkpoint] });
    expect(original).toMatchObject({ ok: true, trust: 'checkpoint' });
    expect(original.uncovered).toBeGreaterThan(0);
  });

  it('never replaces a ledger', async () => {
    const location = await fresh();
    const { ledger } = await history(location);
    const backup = await backUp(location);
    await appendReplies(ledger, 1);
    const before = await allRows(location);
    expect(await restore(location, [backup])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('already has a ledger'),
    });
    expect(await allRows(location)).toEqual(before);
  });
});

withPostgres('a backup of PostgreSQL', () => {
  it('restores into SQLite', async () => {
    const [location, target] = [await freshPostgres(), await freshSqlite()];
    await history(location);
    await restore(target, [await backUp(location)]);
    expect(await allRows(target)).toEqual(await allRows(location));
  });
});

describe("a backup's keys", () => {
  it('are encrypted, and let the same people approve after a restore', async () => {
    const [location, target] = [await freshSqlite(), await freshSqlite()];
    const { call, ledger } = await governed(location);
    await call(enrolPerson, { name: 'erin', keys: [createPersonKey([keysInData(location.data)])] });
    const backup = await backUp(location);
    const keyFile = readdirSync(join(location.data, 'keys')).find((name) => name.endsWith('.json'));
    const { digestKey } = readKeyFile(location.data, ledger.genesis.origin);
    expect(allText(backup)).not.toMatch(new RegExp(`PRIVATE KEY|${digestKey}`));

    // As another keyboard spells it, from a file with a Windows line end.
    const retyped = `${sealing.CUSTODY_BACKUP_PASSPHRASE.normalize('NFD')}\r`;
    expect((await restore(target, [backup], { CUSTODY_BACKUP_PASSPHRASE: retyped })).status).toBe(0);

    expect(statSync(join(target.data, 'keys', keyFile)).mode & 0o777).toBe(0o600);
    expect(readdirSync(join(target.data, 'keys', 'people'))).toHaveLength(1);
    const gate = await governed(target, { contract: null });
    await gate.run(async (run) => {
      const { id, ended } = await hold(run.tool('pay', counting('paid')), { cents: 1 });
      await signAndAnswer(gate.transport, keysOf(location), { proposal: id, answer: 'approval', as: 'carol' });
      expect(await ended).toEqual({ result: 'paid' });
    });
  });

  it.each([
    ['no passphrase', {}, '--no-keys'],
    ['a short passphrase', { CUSTODY_BACKUP_PASSPHRASE: 'x'.repeat(15) }, 'at least 16'],
  ])('are not silently left out, given %s', async (_, env, message) => {
    const location = await freshSqlite();
    await open(location);
    const out = join(scratch(), 'backup');
    const { status, stderr } = await custody({ ...location, env }, 'backup', '--out', out);
    expect([status, existsSync(out)]).toEqual([2, false]);
    expect(stderr).toContain(message);
  });

  it('must be opened, or be in the data folder already', async () => {
    const [location, target] = [await freshSqlite(), await freshSqlite()];
    await history(location);
    const [sealed, bare] = [await backUp(location), await backUp(location, '--no-keys')];
    expect(readdirSync(bare)).toEqual(['backup.json', 'ledgers']);

    const wrong = await restore(target, [sealed], { CUSTODY_BACKUP_PASSPHRASE: 'another' });
    expect([wrong.status, existsSync(target.data)]).toEqual([2, false]);
    expect(wrong.stderr).toContain('does not open');
    expect((await restore(target, [sealed], { CUSTODY_BACKUP_PASSPHRASE: '' })).stderr).toContain('set CUSTODY_BACKUP');
    expect((await restore(target, [bare])).stderr).toContain('keys could not be read');
    expect(await tenantsIn(target)).toEqual([]);

    cpSync(join(location.data, 'keys'), join(target.data, 'keys'), { recursive: true });
    expect((await restore(target, [bare])).status).toBe(0);
  });

  it('never replace a later key', async () => {
    const [location, target] = [await freshSqlite(), await freshSqlite()];
    const { ledger } = await history(location);
    const backup = await backUp(location);
    await ledger.rotateKey();
    cpSync(join(location.data, 'keys'), join(target.data, 'keys'), { recursive: true });
    expect((await restore(target, [backup])).stderr).toContain("does not hold the ledger's signing key");
    expect(allText(join(target.data, 'keys'))).toBe(allText(join(location.data, 'keys')));
  });
});

describe('a damaged backup', () => {
  const edit = (name, change) => (backup) =>
    writeFileSync(join(backup, name), change(readFileSync(join(backup, name), 'utf8')));
  const inLedger = (name, change) => edit(`ledgers/default/${name}`, change);
  const dropLast = (text) => text.replace(/[^\n]*\n$/, '');

  it.each([
    ['an altered entry', inLedger('entries.jsonl', (text) => text.replace('"pay"', '"pad"')), 1, `Entry ${ACTION} `],
    ['Windows line ends', inLedger('entries.jsonl', (text) => text.replaceAll('\n', '\r\n')), 1, 'Windows line ending'],
    ['a payload gone', inLedger('payloads.sealed', dropLast), 1, 'Content is missing'],
    ['no payloads', (backup) => rmSync(join(backup, 'ledgers/default/payloads.sealed')), 1, 'Content is missing'],
    [
      'an altered payload',
      inLedger('payloads.sealed', (text) => text.replace('"sealed":"', '$&AAAA')),
      1,
      'not what was recorded',
    ],
    [
      'a payload past the end',
      inLedger('payloads.sealed', (text) => text.replace(/"seq":\d+/, `"seq":${2 ** 38}`)),
      1,
      'Line 1 of',
    ],
    ['checkpoints cut short', inLedger('checkpoints.jsonl', dropLast), 1, 'cut short'],
    ['a false checkpoint', inLedger('checkpoints.jsonl', (text) => text.replace('\\n18\\n', '\\n17\\n')), 1, 'size 18'],
    ['no manifest', (backup) => rmSync(join(backup, 'backup.json')), 2, 'did not finish'],
    ['a path for a tenant', edit('backup.json', (text) => text.replace('"default"', '"../x"')), 2, 'is not as'],
    ['a later format', edit('backup.json', (text) => text.replace('"format": 2', '"format": 3')), 2, 'Upgrade'],
  ])('with %s is refused, and leaves no ledger', async (_, damage, status, message) => {
    const location = await freshSqlite();
    await history(location);
    const [backup, target] = [join(scratch(), 'backup'), await freshSqlite()];
    const store = await openLedgers(location, { create: false });
    await backUpStore(store, { out: backup, tenants: ['default'], passphrase: undefined });
    await store.close();
    cpSync(join(location.data, 'keys'), join(target.data, 'keys'), { recursive: true });
    await (await openLedgers(target, { create: true })).close();
    damage(backup);

    expect(await restore(target, [backup])).toMatchObject({ status, stderr: expect.stringContaining(message) });
    expect(await tenantsIn(target)).toEqual([]);
  });
});

describe('custody backup', () => {
  it('writes each ledger as a bundle, and only the tenant that is named', async () => {
    const location = await freshSqlite();
    const { anchors } = await history(location);
    await open({ ...location, tenant: 'other' });
    const backup = await backUp(location, '--tenant', 'default');
    expect(readdirSync(join(backup, 'ledgers'))).toEqual(['default']);
    const { ok, uncovered, size } = await checkBundle(join(backup, 'ledgers/default'), anchors);
    expect([ok, size - uncovered]).toEqual([true, SIZE]);
    expect(await json(location, 'disclosures')).toMatchObject([{ form: 'export', via: 'backup' }]);
  });

  it.each([
    ['lacks content', 'DELETE FROM payloads'],
    ['has content that does not open', 'UPDATE payloads SET sealed = zeroblob(99)'],
  ])('leaves nothing if any ledger %s, and touches no folder that is in use', async (_, damage) => {
    const location = await freshSqlite();
    await history(location);
    await history({ ...location, tenant: 'other' });
    await sql(location, `${damage} WHERE tenant = 2 AND seq = 5`);
    const [out, used] = [join(scratch(), 'backup'), scratch()];
    mkdirSync(join(used, 'ledgers'));

    const failed = await custody(location, 'backup', '--no-keys', '--out', out);
    expect([failed.status, existsSync(out)]).toEqual([1, false]);
    expect(failed.stderr).toContain('tenant "other"');
    expect((await custody(location, 'backup', '--no-keys', '--out', used)).status).toBe(2);
    expect(readdirSync(used)).toEqual(['ledgers']);
  });
});
