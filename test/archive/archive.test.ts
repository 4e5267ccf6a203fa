import { describe, expect, it, vi } from 'vitest';
import { Archiver } from '../../src/archive/archiver.js';
import { archiveAt } from '../../src/archive/location.js';
import { keyOf } from '../../src/archive/segment.js';
import { archivedTenants } from '../../src/archive/signers.js';
import { reindex } from '../../src/ledger/reindex.js';
import { limits } from '../../src/model/limits.js';
import { checkpointText } from '../../src/proof/checkpoint.js';
import { archiving } from '../../src/server/archiving.js';
import { backUp, restore } from '../backup/fixtures.js';
import { rootsOver, storedRows } from '../ledger/fixtures.js';
import {
  ACTION,
  appendReplies,
  checkStore,
  exported,
  found,
  history,
  open,
  SIZE,
  uncheckedIn,
} from '../proof/fixtures.js';
import { custody, json } from '../support/cli.js';
import { rewriteEntry } from '../support/content.js';
import { freePort } from '../support/postgres-server.js';
import { startServer } from '../support/server.js';
import { dropGuards, freshPostgres, freshSqlite, onBothStores, sql, withPostgres } from '../support/stores.js';
import { archive, archivedEntries, verifyAgainst } from './fixtures.js';
import { createBucket, credentials, freshArchive, s3, withS3 } from './s3.js';

const bytesIn = async (ledger) => (await storedRows(ledger)).map(({ bytes }) => bytes);
const refusal = (status, words) => ({ status, stderr: expect.stringContaining(words) });
const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 200 });

/** What an administrator with the database and the real key can do: the result agrees with itself. */
async function rewrite(location, ledger) {
  await dropGuards(location);
  await rewriteEntry(location, ACTION, (await storedRows(ledger))[ACTION].bytes.replace('"pay"', '"pad"'));
  await sql(location, 'DELETE FROM checkpoints WHERE size > ?', ACTION);
  const rows = await storedRows(ledger);
  const head = {
    origin: ledger.genesis.origin,
    size: rows.length,
    root: Buffer.from(rootsOver(rows)(rows.length), 'base64'),
  };
  await sql(location, 'INSERT INTO checkpoints VALUES (1, ?, ?)', rows.length, ledger.keys.sign(checkpointText(head)));
  await reindex(ledger);
  return open(location);
}

withS3('the archive', () => {
  onBothStores('shows what the real key can hide', (fresh) => {
    it('a rewritten history', async () => {
      const [location, place] = [await fresh(), freshArchive()];
      const { ledger, key } = await history(location);
      await archive(ledger, place);
      expect(await verifyAgainst(location, place)).toMatchObject({ status: 0, trust: 'checkpoint', uncovered: 0 });

      const rewritten = await rewrite(location, ledger);
      await appendReplies(rewritten, 1);

      expect(await checkStore(location, { key })).toMatchObject({ ok: true, trust: 'key' });
      const result = await verifyAgainst(location, place);
      expect([result.status, found(result)]).toEqual([1, [`history-differs ${ACTION}`]]);
      expect(found(await verifyAgainst({}, place, await exported(rewritten)))).toEqual([
        `history-differs 0-${SIZE - 1}`,
      ]);
      expect(await custody({ ...location, env: place.env }, 'archive')).toMatchObject(refusal(1, 'another history'));
      expect(await archivedEntries(place)).toHaveLength(SIZE);
    });

    it('an old backup, before and after it is written to again', async () => {
      const [location, old, place] = [await fresh(), await fresh(), freshArchive()];
      const { ledger, key } = await history(location);
      const backup = await backUp(location);
      const size = await ledger.size();
      await appendReplies(ledger, 5);
      await archive(ledger, place);
      await restore(old, [backup]);

      expect(found(await verifyAgainst(old, place))).toEqual([`log-truncated ${size}-${size + 4}`]);
      await expect(startServer(old, { env: place.env })).rejects.toThrow(/exited with 1.*is an old copy/);

      await appendReplies(await open(old), 9);
      await json(old, 'checkpoint');
      expect(await checkStore(old, { key })).toMatchObject({ ok: true, trust: 'key' });
      expect(found(await verifyAgainst(old, place))).toEqual([`history-differs ${size}`]);
      await expect(startServer(old, { env: place.env })).rejects.toThrow(/exited with 1.*another history/);
      expect((await verifyAgainst(location, place)).status).toBe(0);
    });
  });

  describe('when its owner turns on it', () => {
    it('still shows the first history after every object is overwritten with the second', async () => {
      const [location, place, second] = [await freshSqlite(), freshArchive(), freshArchive()];
      const { ledger } = await history(location);
      await archive(ledger, place);
      await archive(await rewrite(location, ledger), second);
      const texts = await second.texts();
      for (const [at, { key }] of (await second.versions()).entries())
        await s3('PUT', `${place.url}/${key}`, texts[at]);

      expect(found(await verifyAgainst(location, place))).toEqual([
        `history-differs ${ACTION}`,
        `archive-forked 1-${SIZE - 1}`,
      ]);
    });

    it('reads through delete markers and strays, and goes on past a stray that took its next name', async () => {
      const [location, place] = [await freshSqlite(), freshArchive()];
      const { ledger } = await history(location);
      await archive(ledger, place);
      const [opening, rest] = await place.versions();
      await expect(s3('DELETE', `${place.url}/${rest.key}?versionId=${rest.id}`)).rejects.toThrow('403');
      await s3('DELETE', `${place.url}/${rest.key}`);
      await s3('PUT', `${place.url}/${opening.key}`, 'nothing\n');
      const another = freshArchive();
      const foreign = await history(await freshSqlite());
      await archive(foreign.ledger, another);
      await appendReplies(foreign.ledger, 9);
      await archive(foreign.ledger, another);
      await s3('PUT', `${place.url}/${keyOf('default', SIZE)}`, (await another.texts()).at(-1));
      await appendReplies(ledger, 2);

      expect(await archive(ledger, place)).toEqual({ size: SIZE + 2, copied: 2 });
      expect(await verifyAgainst(location, place)).toMatchObject({
        status: 0,
        uncovered: 0,
        archive: { size: SIZE + 2, segments: 3, strays: 2, unlocked: 0 },
      });
    });

    it('copies and verifies beside keys that XML cannot hold', async () => {
      const [location, place] = [await freshSqlite(), freshArchive()];
      const { ledger } = await history(location);
      await archive(ledger, place);
      const opening = '0'.repeat(16);
      for (const key of [
        'default/%01',
        `default/${opening}%1B%2B%25`,
        `a%3Fb/${opening}.jsonl`,
        `%02/${opening}.jsonl`,
      ]) {
        await s3('PUT', `${place.url}/${key}`, 'stray');
      }
      await appendReplies(ledger, 2);
      expect(await custody({ ...location, env: place.env }, 'archive')).toMatchObject({ status: 0 });
      expect(await verifyAgainst(location, place)).toMatchObject({ status: 0, archive: { size: SIZE + 2 } });
      expect(await archivedTenants(place.bucket)).toEqual(['default']);
    });

    it('says that governance mode is no lock, and finds a segment that was removed under it', async () => {
      const [location, place] = [await freshSqlite(), freshArchive(await createBucket('governed', 'GOVERNANCE'))];
      const { ledger } = await history(location);
      expect(await custody({ ...location, env: place.env }, 'archive')).toMatchObject(refusal(0, 'not in compliance'));
      await appendReplies(ledger, 1);
      await archive(ledger, place);
      expect(uncheckedIn(await verifyAgainst(location, place))).toEqual(['lock']);

      const [, { key, id }] = await place.versions();
      await s3('DELETE', `${place.url}/${key}?versionId=${id}`, undefined, {
        'x-amz-bypass-governance-retention': 'true',
      });
      expect(found(await verifyAgainst(location, place))).toEqual([`archive-gap 1-${SIZE - 1}`]);
    });
  });

  describe('copying', () => {
    it("takes every tenant's entries and no content, and then only what is new", async () => {
      const [location, place] = [await freshSqlite(), freshArchive()];
      const { ledger } = await history(location);
      await open({ ...location, tenant: 'other' });
      const run = () => json({ ...location, env: place.env }, 'archive');
      expect(await run()).toEqual([
        { tenant: 'default', size: SIZE, copied: SIZE },
        { tenant: 'other', size: 1, copied: 1 },
      ]);
      await appendReplies(ledger, 3);
      expect((await run()).map(({ copied }) => copied)).toEqual([3, 0]);
      expect(await archivedEntries(place)).toEqual(await bytesIn(ledger));
      expect((await place.texts()).join()).not.toMatch(/reply \d|cents|call-1/);
    });

    it('stores each entry once when writers race', async () => {
      const [location, place] = [await freshSqlite(), freshArchive()];
      const ledger = await open(location);
      const archivers = [1, 2, 3].map(() => new Archiver(ledger, place.bucket));
      let copied = 0;
      for (let round = 0; round < 5; round++) {
        await appendReplies(ledger, 7);
        await ledger.checkpoint();
        for (const result of await Promise.all(archivers.map((each) => each.copy()))) copied += result.copied;
      }
      expect([copied, await archivedEntries(place)]).toEqual([36, await bytesIn(ledger)]);
    });

    it('splits a long ledger, and resumes a copy that was cut short', async () => {
      const [location, place] = [await freshSqlite(), freshArchive()];
      const ledger = await open(location);
      await appendReplies(ledger, limits.segmentEntries + 1, { payloads: undefined });
      const create = place.bucket.create.bind(place.bucket);
      vi.spyOn(place.bucket, 'create')
        .mockImplementationOnce(create)
        .mockImplementationOnce(create)
        .mockRejectedValueOnce(new Error('cut'));
      await expect(archive(ledger, place)).rejects.toThrow('cut');
      expect(await verifyAgainst(location, place)).toMatchObject({
        status: 0,
        archive: { size: limits.segmentEntries + 1 },
      });
      expect((await archive(ledger, place)).copied).toBe(1);
      expect(await archivedEntries(place)).toEqual(await bytesIn(ledger));
    });

    it('follows rotations of the key, which a copy from before them cannot write past', async () => {
      const [location, old, place] = [await freshSqlite(), await freshSqlite(), freshArchive()];
      const { ledger } = await history(location);
      await restore(old, [await backUp(location)]);
      for (const count of [0, 3, 2]) {
        await ledger.rotateKey();
        await appendReplies(ledger, count);
      }
      await archive(ledger, place);
      expect(await verifyAgainst(location, place)).toMatchObject({ status: 0, uncovered: 0, archive: { strays: 0 } });
      const stale = await open(old);
      await appendReplies(stale, 20);
      await expect(archive(stale, place)).rejects.toThrow('another history');
    });

    it('writes nothing that the checkpoint does not bear out', async () => {
      const [location, place] = [await freshSqlite(), freshArchive()];
      const { ledger } = await history(location);
      await dropGuards(location);
      await sql(location, `UPDATE entries SET bytes = replace(bytes, '"pay"', '"pad"')`);
      await expect(new Archiver(ledger, place.bucket).copy()).rejects.toMatchObject({ code: 'tampered' });
      expect(await archivedEntries(place)).toHaveLength(1);
    });

    it('vouches for a bundle that is older than its end', async () => {
      const [location, place] = [await freshSqlite(), freshArchive()];
      const { ledger, run } = await history(location);
      const bundle = await exported(ledger, { run: { id: run, steps: () => ledger.between(1, 5) } });
      await appendReplies(ledger, 3);
      await archive(ledger, place);
      expect(await verifyAgainst({}, place, bundle)).toMatchObject({ status: 0, trust: 'checkpoint', uncovered: 0 });
    });
  });

  describe('refuses', () => {
    it.each([
      ['plain', false, 'has no Object Lock'],
      ['unretained', true, 'no default retention'],
    ])('a bucket that is %s', async (name, lock, words) => {
      const [location, place] = [await freshSqlite(), freshArchive(await createBucket(name, lock))];
      await open(location);
      expect(await custody({ ...location, env: place.env }, 'archive')).toMatchObject(refusal(2, words));
      await expect(startServer(location, { env: place.env })).rejects.toThrow(words);
      expect(await place.versions()).toEqual([]);
    });

    it('a wrong secret, an empty archive and the archive of another ledger', async () => {
      const [location, another, place] = [await freshSqlite(), await freshSqlite(), freshArchive()];
      const ledger = await open(location);
      const env = { ...place.env, CUSTODY_ARCHIVE_SECRET_ACCESS_KEY: 'wrong' };
      expect(await custody({ ...location, env }, 'archive')).toMatchObject(refusal(2, '403 SignatureDoesNotMatch'));
      expect(await verifyAgainst(location, place)).toMatchObject(refusal(2, 'has no ledger for the tenant'));
      await archive(ledger, place);
      await expect(startServer(another, { env: place.env })).rejects.toThrow('custody restore');
      await expect(archive(await open(another), place)).rejects.toThrow('another ledger');
      expect(found(await verifyAgainst(another, place))).toEqual(['history-differs 0']);
    });
  });

  withPostgres('with several servers', () => {
    it('gets each entry once, though one is killed', async () => {
      const [location, place] = [await freshPostgres(), freshArchive()];
      const ledger = await open(location);
      const settings = { env: place.env, args: ['--archive-every', '20ms'] };
      const servers = await Promise.all([1, 2, 3].map(() => startServer(location, settings)));
      for (let round = 0; round < 20; round++) {
        await appendReplies(ledger, 5);
        await ledger.checkpoint();
        if (round === 10) await servers[0].stop('SIGKILL');
        await place.versions();
      }
      await eventually(async () => expect((await archivedEntries(place)).length).toBeGreaterThanOrEqual(101));
      await appendReplies(ledger, 5);
      expect(await Promise.all(servers.slice(1).map((server) => server.stop()))).toEqual([0, 0]);

      expect(await archivedEntries(place)).toEqual(await bytesIn(ledger));
      expect(servers.map(({ seen }) => seen.stderr)).toEqual(['', '', '']);
    });
  });

  describe('a server', () => {
    it('serves, and warns, while the archive is down', async () => {
      const env = { ...credentials, CUSTODY_ARCHIVE: `http://127.0.0.1:${await freePort()}/locked` };
      const server = await startServer(await freshSqlite(), { env });
      expect((await fetch(`${server.url}/readyz`)).status).toBe(200);
      await eventually(() => expect(server.seen.stderr).toMatch(/Archiving .* failed.*could not be reached/));
      const { body } = await server.request(await server.token('viewer'), '/metrics');
      expect(body).toMatch(/^custody_lag_entries\{destination="archive"\} [1-9]/m);
      expect(await server.stop()).toBe(0);
    });

    it('raises a finding when another copy of its ledger writes to the archive', async () => {
      const [location, twin, place] = [await freshSqlite(), await freshSqlite(), freshArchive()];
      const { ledger } = await history(location);
      const chore = archiving({ location: archiveAt(place.url, credentials), everyMs: 1 });
      const round = chore.begin({ ledger }, new AbortController().signal);
      await round();
      await restore(twin, [await backUp(location)]);
      const other = await open(twin);
      await appendReplies(other, 1);
      await archive(other, place);
      for (const _ of [1, 2]) {
        await appendReplies(ledger, 1);
        await ledger.checkpoint();
        await expect(round()).rejects.toThrow('another history');
      }
      expect(await json(location, 'findings')).toMatchObject([{ kind: 'archive-differs' }]);
    });
  });
});
