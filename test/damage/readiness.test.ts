import { execFileSync } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { pacing } from '../../src/ledger/pacing.js';
import { json } from '../support/cli.js';
import { governed } from '../support/governed.js';
import { needing, slow } from '../support/needs.js';
import { serveHere, startServer } from '../support/server.js';
import { freshSqlite, onBothStores, sql } from '../support/stores.js';
import { good } from './scene.js';

const eventually = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });
const statusOf = async ({ url }, query = '') => (await fetch(`${url}/readyz${query}`)).status;

/** A call through the server, which opens its run with an admin's token. */
function through(server, admin: string) {
  return () => good((operation, input, token) => server.transport(token ?? admin).call(operation, input));
}

slow('readiness', () =>
  onBothStores('a server', (fresh) => {
    it('is not ready while a ledger is damaged, serves the others, and recovers by itself', async () => {
      const location = await fresh();
      const other = { ...location, tenant: 'other' };
      for (const tenant of ['default', 'other']) await (await governed(location, { tenant })).transport.close();
      await sql(location, "DELETE FROM postings WHERE term = 'k:person' AND tenant = 2");
      const server = await serveHere(location);
      await eventually(async () => expect(await statusOf(server)).toBe(503));
      expect(await (await fetch(`${server.url}/readyz`)).text()).not.toContain('other');
      expect([await statusOf(server, '?exclude=damage'), await statusOf(server, '?exclude=all')]).toEqual([200, 400]);
      await eventually(() => expect(server.warnings.join()).toMatch(/"other".*"k:person".*custody reindex/s));
      expect(await through(server, await server.token('admin'))()).toMatchObject({ status: 'admitted' });

      await json(other, 'reindex', '--tenant', 'other');
      await eventually(async () => expect(await statusOf(server)).toBe(200));
    });
  }),
);

needing(existsSync('/usr/bin/prlimit'), 'prlimit (apt install util-linux)')('a server whose files may not grow', () => {
  it('is not ready, and recovers with no request to prompt it', async () => {
    const location = await freshSqlite();
    await (await governed(location)).transport.close();
    const server = await startServer(location);
    const admin = await server.token('admin');
    const limit = (bytes) => execFileSync('/usr/bin/prlimit', ['--pid', String(server.child.pid), `--fsize=${bytes}:`]);
    expect(await statusOf(server)).toBe(200);

    // This leaves room for a small write, which must not be taken for a recovery.
    limit(statSync(join(location.data, 'custody.sqlite-wal')).size + 300_000);
    const trigger = { content: 'words '.repeat(100_000) };
    const run = { id: '0'.repeat(24), person: 'alice', agent: 'clerk', trigger };
    expect((await server.request(admin, '/v1/runs', run)).status).toBe(503);
    expect([await statusOf(server), await statusOf(server, '?exclude=damage')]).toEqual([503, 503]);

    limit('unlimited');
    await eventually(async () => expect(await statusOf(server)).toBe(200));
    expect(await through(server, admin)()).toMatchObject({ status: 'admitted' });
    expect(await sql(location, 'SELECT * FROM stops')).toEqual([]);
  });
});

it('rests a check in the background, until somebody waits for it', async () => {
  const pace = { isBackground: true };
  let now = 0;
  vi.spyOn(performance, 'now').mockImplementation(() => now);
  const pause = pacing(pace);
  /** Whether the pause after some work lasts beyond the next turn of the event loop. */
  const rests = async () => {
    now += 200;
    const paused = pause().then(() => false);
    return Promise.race([paused, new Promise((resolve) => setImmediate(resolve, true))]).finally(() => paused);
  };
  expect(await rests()).toBe(true);
  pace.isBackground = false;
  expect(await rests()).toBe(false);
});
