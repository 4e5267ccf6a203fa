import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, it, onTestFinished } from 'vitest';
import { openPostgres } from '../../src/store/postgres.js';
import { eventually } from '../server/loopback.js';
import { custody, json } from '../support/cli.js';
import { governed } from '../support/governed.js';
import { needing } from '../support/needs.js';
import { freePort, ownerOf } from '../support/postgres-server.js';
import { scratch } from '../support/scratch.js';
import { freshSqlite, sql } from '../support/stores.js';

const PGBOUNCER = '/usr/sbin/pgbouncer';

/** A new database behind Debian's PgBouncer, which has its defaults but for `settings`. */
async function pooled(settings = '') {
  const [{ data }, folder, port] = [await freshSqlite(), scratch(), await freePort()];
  const [server, name] = [new URL(inject('postgres')), `t${randomBytes(6).toString('hex')}`];
  const roles = { service: `${name}_service`, erasure: `${name}_erasure` };
  const root = (statement) => sql({ data, database: server.href }, statement);
  await root(`CREATE DATABASE ${name}`);
  const users = [server.username, ...Object.values(roles)];
  writeFileSync(join(folder, 'users'), users.map((user) => `"${user}" ""\n`).join(''));
  writeFileSync(
    join(folder, 'ini'),
    `[databases]\n${name} = host=127.0.0.1 port=${server.port}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n` +
      `listen_port = ${port}\nunix_socket_dir =\nauth_type = trust\nauth_file = users\n${settings}\n`,
  );
  const child = spawn(PGBOUNCER, ['ini'], { ...ownerOf(folder), cwd: folder, stdio: 'ignore' });
  const ended = once(child, 'exit');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await ended;
    await root(`DROP DATABASE ${name} WITH (FORCE)`);
    await root(`DROP ROLE IF EXISTS ${roles.service}, ${roles.erasure}`);
  });
  const [owner, service, erasure] = users.map((user) => ({
    data,
    database: `postgres://${user}@127.0.0.1:${port}/${name}`,
  }));
  await eventually(() => sql(owner, 'SELECT'));
  const provision = () => json(owner, 'provision', '--service-role', roles.service, '--erasure-role', roles.erasure);
  return { owner, service, erasure, provision };
}

needing(inject('postgres') !== '' && existsSync(PGBOUNCER), 'PgBouncer (apt install pgbouncer)')('PgBouncer', () => {
  it('in session mode carries provisioning, the gate, erasure and verification', async () => {
    const { service, erasure, provision } = await pooled('pool_mode = session');
    await provision();
    const gate = await governed(service);
    const call = () => gate.run(async (run) => (await run.tool('write', () => 'done')({})) && run.id);
    const runs = await Promise.all(Array.from({ length: 12 }, call));
    const erased = await json(service, 'erase', '--run', runs[0], '--erasure-database', erasure.database);
    expect(erased).toMatchObject([{ status: 'done' }]);
    expect(await json(service, 'verify')).toMatchObject([{ ok: true }]);
  });

  it('in session mode keeps the time-outs, and gives a job to one process until that one has gone', async () => {
    const { owner } = await pooled('pool_mode = session');
    const [first, second] = [await openPostgres(owner.database), await openPostgres(owner.database)];
    onTestFinished(() => second.close());
    const settings =
      "SELECT current_setting('lock_timeout') a, current_setting('idle_in_transaction_session_timeout') b";
    expect(await first.reader.query(settings)).toEqual([{ a: '30s', b: '30s' }]);
    expect([await first.leads('job'), await second.leads('job')]).toEqual([true, false]);
    await first.close();
    await eventually(async () => expect(await second.leads('job')).toBe(true));
  });

  it.each(['pool_mode = transaction', 'pool_mode = transaction\nserver_round_robin = 1', 'pool_mode = statement'])(
    'is refused with %j, before anything is written',
    async (settings) => {
      const { owner } = await pooled(settings);
      // The pool then has several sessions to lend.
      await Promise.all([1, 2, 3].map(() => sql(owner, 'SELECT pg_sleep(0.1)')));
      expect(await custody(owner, 'token', '--role', 'admin')).toMatchObject({
        status: 2,
        stderr: expect.stringContaining('pool_mode = session'),
      });
      expect(await sql(owner, "SELECT FROM pg_tables WHERE schemaname = 'public'")).toEqual([]);
    },
  );
});
