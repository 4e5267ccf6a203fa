import { expect, it } from 'vitest';
import { eraseEntries } from '../../src/ledger/erase.js';
import { moveLedger } from '../../src/ledger/migrate.js';
import { openLedgers } from '../../src/operations/open-ledger.js';
import { startAppender } from '../ledger/fixtures.js';
import { ACTION, appendReplies, checkStore, history, open } from '../proof/fixtures.js';
import { custody, json } from '../support/cli.js';
import { freshPostgres, freshSqlite, sql, withPostgres } from '../support/stores.js';
import { allRows, tenantsIn } from './fixtures.js';

async function places() {
  const from = await freshSqlite();
  return { from, to: { ...from, database: (await freshPostgres()).database } };
}

const refusal = (status, words) => ({ status, stderr: expect.stringContaining(words) });

withPostgres('custody migrate', () => {
  it('moves every row of every tenant, with the same root', async () => {
    const { from, to } = await places();
    const { ledger } = await history(from);
    await eraseEntries(ledger, [ACTION]);
    await ledger.rotateKey();
    await appendReplies(await open({ ...from, tenant: 'other' }), 600);
    const kept = await ledger.checkpoint();
    const [, size, root] = kept.split('\n');
    await ledger.store.write((tables) =>
      tables.keepCosignature({ witness: 'w', size: Number(size), time: 1, note: kept }),
    );

    const moved = await json(to, 'migrate');

    expect(moved).toMatchObject([
      { tenant: 'default', size: Number(size), root },
      { tenant: 'other', size: 601 },
    ]);
    expect(await allRows(to)).toEqual(await allRows(from));
    await appendReplies(await open(to), 1);
    expect(await checkStore(to, { checkpoints: [kept] })).toMatchObject({ ok: true, uncovered: 1, erased: 1 });
    expect((await custody(to, 'migrate')).stdout).toContain('other: already moved');
  });

  it('loses nothing that a running writer was told is stored, and lets it write no more', async () => {
    const { from, to } = await places();
    await open(from);
    const writer = startAppender(from, { mayFail: true });
    await writer.started;

    await json(to, 'migrate');

    await writer.ended;
    const acknowledged = writer.printed().map(({ id }) => id);
    expect(acknowledged.length).toBeGreaterThan(0);
    expect(await (await open(to)).getAll(acknowledged)).toHaveLength(acknowledged.length);
    expect((await allRows(to)).entries).toEqual((await allRows(from)).entries);
  });

  it('leaves an old copy that can be neither read nor moved again', async () => {
    const { from, to } = await places();
    await history(from);
    await json(to, 'migrate');
    expect(await custody(from, 'runs')).toMatchObject(refusal(1, 'was moved to PostgreSQL'));
    const elsewhere = { ...from, database: (await freshPostgres()).database };
    expect(await custody(elsewhere, 'migrate')).toMatchObject(refusal(1, 'another database'));
  });

  it.each(['before', 'after'])('finishes a move whose connection was lost just %s the commit', async (when) => {
    const { from, to } = await places();
    const { ledger, anchors } = await history(from);
    const [source, target] = [await openLedgers(from, { create: false }), await openLedgers(to, { create: true })];
    const fill = target.store.fillTenant.bind(target.store);
    target.store.fillTenant = async (name, work) => {
      await fill(name, async (part) => {
        await work(part);
        if (when === 'before') throw new Error('cut');
      });
      throw new Error('cut');
    };
    await expect(moveLedger(source, target, 'default')).rejects.toThrow('cut');
    await Promise.all([source.close(), target.close()]);
    await expect(appendReplies(ledger, 1)).rejects.toThrow('run it again');

    expect(await json(to, 'migrate')).toHaveLength(1);
    expect(await checkStore(to, anchors)).toMatchObject({ ok: true, uncovered: 0 });
  });

  it('refuses a damaged ledger, and a database that has the tenant, and leaves SQLite working', async () => {
    const { from, to } = await places();
    const { ledger } = await history(from);
    await sql(from, 'DELETE FROM payloads WHERE seq = 5');
    expect(await custody(to, 'migrate')).toMatchObject(refusal(1, 'Content is missing from entry 5'));
    expect(await tenantsIn(to)).toEqual([]);
    await open(to);
    expect(await custody(to, 'migrate')).toMatchObject(refusal(1, 'already has a ledger'));
    expect(await custody(from, 'migrate')).toMatchObject(refusal(2, 'Give --database'));
    expect(await appendReplies(ledger, 1)).toHaveLength(1);
  });
});
