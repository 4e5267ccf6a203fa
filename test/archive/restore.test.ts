import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { eraseEntries } from '../../src/ledger/erase.js';
import { RetentionPolicy } from '../../src/retention/keeper.js';
import { allRows, allText, backUp, restore, tenantsIn } from '../backup/fixtures.js';
import {
  ACTION,
  append,
  appendReplies,
  checkBundle,
  exported,
  history,
  open,
  SIZE,
  uncheckedIn,
} from '../proof/fixtures.js';
import { custody, json, lines, spawned } from '../support/cli.js';
import { CONTRACT, counting, governed } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { archive, verifyAgainst, withKeysOf } from './fixtures.js';
import { freshArchive, withS3 } from './s3.js';

withS3('restoring with the archive', () => {
  onBothStores('a lost database', (fresh) => {
    it('gets its entries back, and says for good that their content is lost', async () => {
      const [location, place] = [await fresh(), freshArchive()];
      const { ledger, kept, run } = await history(location);
      await eraseEntries(ledger, [ACTION]);
      await ledger.rotateKey();
      await archive(ledger, place);
      await archive(await open({ ...location, tenant: 'other' }), place);
      const target = withKeysOf(location, await fresh());

      const { status, stdout } = await restore(target, [], place.env);

      expect(status).toBe(0);
      expect(stdout).toContain(`The content of ${SIZE - 2} entries is lost`);
      expect((await allRows(target)).entries).toEqual(expect.arrayContaining((await allRows(location)).entries));
      const result = await verifyAgainst(target, place);
      expect(result).toMatchObject({ status: 0, size: SIZE + 3, uncovered: 1, lost: SIZE - 2, erased: 1 });
      expect(uncheckedIn(result)).toEqual(['tail', 'payloads']);
      const restored = await open(target);
      const oneRun = await exported(restored, {
        run: { id: run, steps: () => restored.between(1, 4) },
        checkpoints: [kept],
      });
      expect(await checkBundle(oneRun, { checkpoints: [kept] })).toMatchObject({ ok: true, lost: 3 });
      expect((await archive(restored, place)).size).toBe(await restored.size());
      expect((await archive(restored, freshArchive())).copied).toBe(await restored.size());
    });

    it("gets a backup's content back, except what was erased since", async () => {
      const [location, target, place] = [await fresh(), await fresh(), freshArchive()];
      const { ledger } = await history(location);
      const secret = await append(ledger, { kind: 'reply', payloads: { content: 'Wilhelmina Quist' } });
      const backup = await backUp(location);
      const size = await ledger.size();
      await appendReplies(ledger, 2);
      await eraseEntries(ledger, [secret.seq, ACTION]);
      await archive(ledger, place);

      const { stdout } = await restore(target, [backup, '--json'], place.env);

      expect(lines(stdout)).toMatchObject([{ fromBackup: size, fromArchive: 3, lost: 2, erasedAgain: 2 }]);
      const isSaved = (row) => Number(/seq=(\d+)/.exec(row.join())[1]) < size;
      expect((await allRows(target)).payloads).toEqual((await allRows(location)).payloads.filter(isSaved));
      expect(allText(target.data)).not.toContain('Wilhelmina');
      expect(await verifyAgainst(target, place)).toMatchObject({ status: 0, erased: 2, lost: 2 });
    });
  });

  describe('a backup', () => {
    it('that is ahead of the archive loses nothing, and adds no entry', async () => {
      const [location, target, place] = [await freshSqlite(), await freshSqlite(), freshArchive()];
      const { ledger } = await history(location);
      await archive(ledger, place);
      await appendReplies(ledger, 3);
      expect((await restore(target, [await backUp(location)], place.env)).status).toBe(0);
      expect(await allRows(target)).toEqual(await allRows(location));
    });

    it('of another history is refused, and so is an archive that lacks its tenant', async () => {
      const [location, fork, target, place] = [
        await freshSqlite(),
        await freshSqlite(),
        await freshSqlite(),
        freshArchive(),
      ];
      const { ledger } = await history(location);
      await restore(fork, [await backUp(location)]);
      const size = await ledger.size();
      for (const each of [ledger, await open(fork)]) await appendReplies(each, 1);
      await archive(ledger, place);
      const backup = await backUp(fork);

      expect((await restore(target, [backup], freshArchive().env)).stderr).toContain('has no ledger for the tenant');
      const { status, stderr } = await restore(target, [backup], place.env);
      expect([status, await tenantsIn(target)]).toEqual([1, []]);
      expect(stderr).toContain(`Entry ${size} of the backup is not the one in the archive`);
    });
  });

  it('holds everything under a hold whose subjects are lost', async () => {
    const [location, target, place] = [await freshSqlite(), await freshSqlite(), freshArchive()];
    const { ledger, run } = await history(location);
    const backup = await backUp(location);
    await json(location, 'hold', 'place', '--subject', 'Nora Quinn');
    await archive(ledger, place);
    await restore(target, [backup], place.env);
    const isHeld = async (where) => {
      const each = await open(where);
      return (await (await RetentionPolicy.over(each)).keepingRunOf(await each.get(run))).bars.length > 0;
    };
    expect([await isHeld(location), await isHeld(target)]).toEqual([false, true]);
  });

  it('keeps a revocation, and admits nothing until the lost contract is applied again', async () => {
    const [location, place, cwd] = [await freshSqlite(), freshArchive(), scratch()];
    const gate = await governed(location, { contract: `${CONTRACT}# first\n` });
    const first = await gate.run((run) =>
      run
        .tool(
          'read',
          counting(),
        )({})
        .then(() => run.id),
    );
    await gate.apply(CONTRACT);
    const [revoked, standing] = [await gate.grant(), await gate.grant()];
    await json(location, 'revoke', revoked.id);
    await archive(gate.ledger, place);
    const target = withKeysOf(location, await freshSqlite());

    expect((await restore(target, [], place.env)).stderr).toContain('until `custody apply`');

    const again = withKeysOf(location, await freshSqlite());
    await restore(again, [], place.env);

    // In another process, since this one has the contract compiled.
    await expect(startServer(target, { contract: `${CONTRACT}# changed\n` })).rejects.toThrow('custody apply');
    const server = await startServer(target, { env: place.env });
    const begin = ({ token }) => server.request(token, '/v1/runs', { trigger: {} });
    expect((await begin(standing)).body).toMatchObject({
      error: { message: expect.stringContaining('custody apply') },
    });
    writeFileSync(join(cwd, 'custody.yaml'), CONTRACT);
    expect(await json({ ...target, cwd }, 'apply')).toMatchObject([{ status: 'applied' }]);
    expect((await begin(standing)).body).toMatchObject({ status: 'opened' });
    expect((await begin(revoked)).body).not.toMatchObject({ status: 'opened' });
    expect(lines((await spawned(target, 'blame', first, '--json')).stdout)).toMatchObject([
      { verdict: 'undetermined' },
    ]);

    const unattended = await startServer(again, { contract: CONTRACT });
    expect((await unattended.request(standing.token, '/v1/runs', { trigger: {} })).body).toMatchObject({
      status: 'opened',
    });

    const [action] = await json(target, 'actions');
    for (const args of [
      ['why', action.id],
      ['findings'],
      ['approvals'],
      ['status'],
      ['exposure', standing.id],
      ['backtest'],
    ]) {
      expect([args[0], await custody({ ...target, cwd }, ...args)]).toMatchObject([args[0], { status: 0, stderr: '' }]);
    }
  });
});
