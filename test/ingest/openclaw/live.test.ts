import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, readdirSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { openSnapshot } from '../../../src/ingest/openclaw/snapshot.js';
import { scratch } from '../../support/scratch.js';
import { call, events, fingerprint, MAIN, read, result, user, writeDatabase } from './fixtures.js';

const session = events('p', [user('go'), call('1', 'pay'), result('1', 'paid')]);
const DATABASE = 'agents/main/agent/openclaw-agent.sqlite';

function liveFolder(list = session) {
  const folder = scratch();
  const database = writeDatabase(folder, [[MAIN, list]]);
  onTestFinished(() => void database.close());
  return { folder, database };
}

it('reads commits that are only in the log, and changes no file', async () => {
  const { folder } = liveFolder();
  const before = fingerprint(folder);
  expect((await read(folder)).all('outcome')).toHaveLength(1);
  expect(fingerprint(folder)).toEqual(before);
});

it('reads a read-only copy that has a log and no -shm file, up to its last whole commit', async () => {
  const copy = scratch();
  cpSync(liveFolder().folder, copy, { recursive: true });
  rmSync(join(copy, `${DATABASE}-shm`));
  const log = join(copy, `${DATABASE}-wal`);
  truncateSync(log, statSync(log).size - 1);
  const setMode = (mode) =>
    readdirSync(copy, { recursive: true }).map((name) => chmodSync(join(copy, `${name}`), mode));
  setMode(0o555);
  const before = fingerprint(copy);
  const found = await read(copy);
  expect(fingerprint(copy)).toEqual(before);
  setMode(0o755);
  expect(found.records.map(({ kind }) => kind)).toEqual(['trigger', 'decision', 'action']);
});

it('follows a database, in which a pending call completes', async () => {
  const { folder, database } = liveFolder(session.slice(0, 3));
  const seen = new Map();
  expect((await read(folder, seen)).yielded).toBe(3);
  expect((await read(folder, seen)).yielded).toBe(0);
  database.prepare("INSERT INTO transcript_events VALUES ('p', 3, ?, NULL)").run(JSON.stringify(session[3]));
  expect((await read(folder, seen)).records).toMatchObject([{ kind: 'outcome' }]);
});

// Each commit stamps every row, so a snapshot that mixes two commits has two stamps.
const WRITER = `
  const open = () => new (require('better-sqlite3'))(process.argv[1]).exec(
    'PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 300');
  let database = open().exec(\`CREATE TABLE rows AS
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100) SELECT 0 AS stamp, zeroblob(3000) AS pad FROM n\`);
  let stamp = 0;
  setInterval(() => {
    database.exec('UPDATE rows SET stamp = ' + ++stamp);
    if (stamp % 17 === 0) database.pragma('wal_checkpoint(TRUNCATE)');
    if (stamp % 29 === 0) database = database.close() && open();
    if (stamp === 1) console.log('writing');
  }, 2);`;

it('sees whole commits, in order, while another process writes, checkpoints and reopens', async () => {
  const file = join(scratch(), 'live.sqlite');
  const writer = spawn(process.execPath, ['-e', WRITER, file], { stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(async () => void (writer.kill() && (await once(writer, 'close'))));
  await once(writer.stdout, 'data');
  for (let last = 0, snapshots = 0; last < 500 || snapshots < 100; ) {
    // On a busy machine this writer can outrun every attempt, and the reader then says so.
    const snapshot = await openSnapshot(file).catch((error) => void expect(error.code).toBe('unavailable'));
    if (!snapshot) continue;
    snapshots++;
    const stamps = snapshot.prepare('SELECT stamp, count(*) FROM rows GROUP BY stamp').raw().all();
    snapshot.close();
    expect(stamps).toEqual([[expect.any(Number), 100]]);
    expect(stamps[0][0]).toBeGreaterThanOrEqual(last);
    last = stamps[0][0];
  }
}, 60_000);
