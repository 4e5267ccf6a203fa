import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { STORE_VERSION } from '../../src/store/migrations.js';
import { openSqlite } from '../../src/store/sqlite.js';
import { open } from '../ledger/fixtures.js';
import { scratch } from '../support/scratch.js';
import { freshSqlite, sql } from '../support/stores.js';

it('leaves untouched a newer store whose process died with its log unmerged', async () => {
  const live = await freshSqlite();
  await open(live);
  await sql(live, `PRAGMA user_version = ${STORE_VERSION + 1}`);
  const data = scratch();
  const names = ['custody.sqlite', 'custody.sqlite-wal'];
  for (const name of names) copyFileSync(join(live.data, name), join(data, name));
  const bytes = () => names.map((name) => readFileSync(join(data, name), 'base64'));
  const before = bytes();
  await expect(open({ data })).rejects.toMatchObject({ code: 'newer-format' });
  expect(bytes()).toEqual(before);
});

it('makes no store for a reader', async () => {
  const location = await freshSqlite();
  await expect(open(location, 'read')).rejects.toMatchObject({ code: 'not-found' });
  expect(existsSync(location.data)).toBe(false);
});

it.each([
  ['text', (file) => writeFileSync(file, 'not a database\n'.repeat(100))],
  ['a folder', (file) => mkdirSync(file)],
])('names a store that is really %s', async (_, make) => {
  const data = scratch();
  make(join(data, 'custody.sqlite'));
  await expect(open({ data })).rejects.toMatchObject({ code: 'unavailable', message: expect.stringContaining(data) });
});

it('syncs every commit', async () => {
  const driver = await openSqlite(join(scratch(), 'store'));
  const settings = await driver.write(1, (session) =>
    session.query('SELECT * FROM pragma_synchronous, pragma_journal_mode'),
  );
  await driver.close();
  expect(settings).toEqual([{ synchronous: 2, journal_mode: 'wal' }]);
});

it('inserts nothing after SQLite has rolled the transaction back', async () => {
  const driver = await openSqlite(join(scratch(), 'store'));
  const writing = driver.write(1, async (session) => {
    await session.query('ROLLBACK');
    await session.insert({ entries: [[1, 0, 'id', 0, '{}']] });
  });
  await expect(writing).rejects.toMatchObject({ code: 'unavailable' });
  expect(await driver.reader.query('SELECT * FROM entries')).toEqual([]);
  await driver.close();
});
