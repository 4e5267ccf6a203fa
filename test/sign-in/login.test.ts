import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { custody, json, lines, start } from '../support/cli.js';
import { slow } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { logInAt } from './company.js';
import { firm } from './firm.js';

/** A person's own account on their machine. */
function laptop(server) {
  const cwd = scratch();
  const place = { cwd, env: { XDG_CONFIG_HOME: cwd, CUSTODY_SERVER: server.url } };
  async function logIn(account) {
    const { child, seen, ended } = start(place, 'login', '--json');
    const page = await new Promise<string>((resolve, reject) => {
      child.stderr.on('data', () => seen.stderr.endsWith('\n\n') && resolve(/^http.+/m.exec(seen.stderr)[0]));
      ended.then(() => reject(new Error(seen.stderr)));
    });
    const callback = await fetch(await logInAt(page, account), { redirect: 'manual' });
    const home = callback.headers.get('location');
    expect((await fetch(home.replace('state=', 'state=x'))).status).toBe(404);
    expect((await fetch(home)).status).toBe(200);
    return { status: await ended, ...seen };
  }
  return { place, logIn, keys: () => readdirSync(join(cwd, 'own-keys')), logins: join(cwd, 'custody', 'logins') };
}

slow('custody login', () => {
  it('keeps a token and one key, with which later commands approve', async () => {
    const { server, held, paid } = await firm();
    const { place, logIn, keys, logins } = laptop(server);
    const { stdout, stderr } = await logIn('erin');
    expect(lines(stdout)).toMatchObject([{ name: 'erin@example.com', role: 'approver' }]);
    expect(stdout + stderr).not.toContain('cst_');
    expect(statSync(join(logins, readdirSync(logins)[0])).mode & 0o777).toBe(0o600);
    expect(await logIn('nick')).toMatchObject({ status: 1, stderr: expect.stringContaining('in no group') });
    await logIn('erin');
    expect(keys()).toHaveLength(1);

    const { id, ended } = await held();
    expect(await json(place, 'approve', id)).toMatchObject([{ status: 'approved' }]);
    await ended;
    expect(paid.calls).toHaveLength(1);
    expect(await json(place, 'runs')).toHaveLength(1);
    const elsewhere = await custody(place, 'runs', '--server', `${server.url}/other`);
    expect(elsewhere.stderr).toContain('A server needs a token');
  });
});

it('custody login needs a server, and one that is reached in private', async () => {
  const cwd = scratch();
  expect((await custody({ cwd }, 'login')).stderr).toContain('--server URL');
  expect((await custody({ cwd }, 'login', '--server', 'http://custody.invalid')).stderr).toContain('Use https://');
});
