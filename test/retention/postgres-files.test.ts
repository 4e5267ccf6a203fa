import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { custody, json } from '../support/cli.js';
import { inClear, storedPayloads, tracesOf } from '../support/content.js';
import { startPostgres } from '../support/postgres-server.js';
import { putReleased } from '../support/released.js';
import { freshPostgres, freshSqlite, sql, withPostgres } from '../support/stores.js';
import { office } from './fixtures.js';

/** Words that are in the content of the first release's store, and in none of its entries. */
const RELEASED_TEXT = 'Acme Paper';

withPostgres('the files, after an erasure on PostgreSQL', () => {
  let postgres;
  beforeAll(async () => {
    postgres = await startPostgres();
  });
  afterAll(() => postgres.remove());

  async function newDatabase(name) {
    await sql({ data: '', database: postgres.url }, `CREATE DATABASE ${name}`);
    return { ...(await freshSqlite()), database: postgres.url.replace(/postgres$/, name) };
  }

  /** The folders of the database server, such as `base` and `pg_wal`, in whose files the text stands. */
  async function foldersWith(text) {
    await sql({ data: '', database: postgres.url }, 'CHECKPOINT');
    const { stdout } = spawnSync('grep', ['-rlF', text, '.'], { cwd: postgres.files, env: { LC_ALL: 'C' } });
    return [...new Set(`${stdout}`.match(/(?<=^\.\/)[^/\n]+/gm))].sort();
  }

  it('hold no clear text, and the SQLite file that `migrate` left holds no copy at all', async () => {
    const location = await newDatabase('moved');
    const old = { data: location.data };
    const { runOf, transport } = await office(old);
    await Promise.all([runOf('Nora Quinn', 'her-secret'), runOf('bob', 'his-secret')]);
    await transport.close();
    await json(location, 'migrate');
    const texts = ['Nora Quinn', 'her-secret', 'his-secret'];
    expect(await tracesOf(old, texts)).toEqual(texts);

    const { stdout } = await custody(location, 'erase', '--person', 'Nora Quinn');
    expect(stdout).toMatch(/Erased the content.*backups.*write-ahead log.*SQLite file.*master key/s);
    expect(stdout).not.toContain('before the upgrade');
    expect(await tracesOf(old, texts)).toEqual(['his-secret']);
    for (const text of texts) expect(await foldersWith(text)).toEqual([]);
    expect(await foldersWith('erasure-request')).toEqual(['base', 'pg_wal']);
    expect(await json(location, 'verify')).toMatchObject([{ ok: true }]);
  });

  it("hold the first release's clear text only in the log, as `erase` says, until the manual's statements clear it", async () => {
    const location = await putReleased(await newDatabase('released'), 'format-1');
    await sql(location, 'ANALYZE');
    expect(await foldersWith(RELEASED_TEXT)).toEqual(['base', 'pg_wal']);
    // The same rows in SQLite, marked as the first release's `migrate` left them.
    const old = await putReleased({ data: location.data }, 'format-1');
    await sql(old, "CREATE TRIGGER moved_1 BEFORE INSERT ON entries BEGIN SELECT RAISE(ABORT, 'moved'); END");
    expect(inClear(old, [RELEASED_TEXT])).toEqual([RELEASED_TEXT]);

    const [erased] = await json(location, 'erase', '--subject', RELEASED_TEXT);
    expect(erased).toMatchObject({ status: 'done', copies: expect.arrayContaining(['unencrypted-postgres-log']) });
    expect(inClear(old, [RELEASED_TEXT])).toEqual([]);
    expect((await storedPayloads(old)).filter(({ bytes }) => bytes.includes(RELEASED_TEXT))).toEqual([]);
    expect(await foldersWith(RELEASED_TEXT)).toEqual(['pg_wal']);

    const manual = readFileSync(new URL('../../docs/erasure.md', import.meta.url), 'utf8');
    for (const statement of /```sql\n(.*?);\n```/s.exec(manual)[1].split(';')) await sql(location, statement);
    expect(await foldersWith(RELEASED_TEXT)).toEqual([]);
  });

  it('include no SQLite store that merely shares the data folder', async () => {
    const location = await freshPostgres();
    await putReleased({ data: location.data }, 'format-1');
    const before = readFileSync(join(location.data, 'custody.sqlite'));
    const { runOf, erase } = await office(location);
    expect(await erase({ run: await runOf('bob', 'secret') })).toMatchObject({ status: 'done' });
    expect(readFileSync(join(location.data, 'custody.sqlite')).equals(before)).toBe(true);
  });
});
