import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { expect, it, onTestFinished } from 'vitest';
import { readSignInSettings } from '../../src/server/sign-in/settings.js';
import { blankPage, button, violationsIn, withChromium } from '../console/browser.js';
import { card } from '../console/office.js';
import { json } from '../support/cli.js';
import { scratch } from '../support/scratch.js';
import { serveHere, startServer } from '../support/server.js';
import { freshPostgres, freshSqlite, withPostgres } from '../support/stores.js';
import { company, logInAt, SECRET } from './company.js';
import { firm, payments } from './firm.js';

function certificate() {
  const cwd = scratch();
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=custody.test';
  execFileSync('openssl', `${request} -keyout key.pem -out cert.pem`.split(' '), { cwd, stdio: 'pipe' });
  return { cert: join(cwd, 'cert.pem'), key: join(cwd, 'key.pem') };
}

/** One public address, which passes each connection to the server that the test has chosen. */
async function balancer() {
  const sockets = new Set<any>();
  let port: number;
  const front = createServer((socket) => {
    sockets.add(socket);
    pipeline(socket, connect(port, '127.0.0.1'), socket, () => sockets.delete(socket));
  }).listen(0, '127.0.0.1');
  await once(front, 'listening');
  const drop = () => {
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => {
    front.close();
    drop();
  });
  return {
    url: `https://custody.test:${(front.address() as any).port}`,
    use(server) {
      port = Number(new URL(server.url).port);
      drop();
    },
  };
}

async function open(url) {
  const page = await blankPage({ ignoreHTTPSErrors: true });
  page.setDefaultTimeout(45_000);
  await page.goto(url);
  return page;
}

/** `meanwhile` runs while the person is at the provider. */
async function signIn(page, account, meanwhile = () => {}) {
  await button(page, 'Use your company account').click();
  await page.getByLabel('Account', { exact: true }).fill(account);
  meanwhile();
  await button(page, 'Log in').click();
}

const seen = (within, text) => within.getByText(text).first().waitFor();

withChromium('company sign-in, in the console', () => {
  it('returns to the view that was asked for, signs over HTTPS, and keeps one key', async () => {
    const { location, held, paid, person } = await payments(await freshSqlite());
    const [provider, front, { cert, key }] = [await company(), await balancer(), certificate()];
    provider.register(front.url);
    const tls = { cert: readFileSync(cert), key: readFileSync(key) };
    const settings = await readSignInSettings(provider.file, SECRET);
    front.use(await serveHere(location, { tls, publicUrl: front.url, signIn: settings }));

    const page = await open(`${front.url}/#/approvals`);
    await seen(page, 'Use your company account');
    expect(await violationsIn(page)).toEqual([]);
    await signIn(page, 'erin');
    await seen(page, /^until \d/);
    expect(page.url()).toBe(`${front.url}/#/approvals`);
    await button(page, 'Sign out').click();
    // The provider remembers her.
    await button(page, 'Use your company account').click();
    await seen(page, /^until \d/);
    expect((await person('erin@example.com')).enrolled).toMatchObject([{ by: `sign-in at ${provider.issuer}` }]);

    const { ended } = await held();
    await button(card(page, 'Acme'), 'Sign and approve').click();
    await ended;
    expect(paid.calls).toHaveLength(1);
  });

  it("says why a sign-in was refused or has ended, and takes nobody else's answer", async () => {
    const { server, start } = await firm({ settings: 'tokenLife: 2s' });
    const lured = await open(String(await logInAt((await start()).page, 'frank')));
    await seen(lured, 'That sign-in did not begin in this tab');
    expect(lured.url()).toBe(`${server.url}/#/`);
    await signIn(lured, 'nick');
    await seen(lured, 'in no group that may use Custody');

    const page = await open(server.url);
    await signIn(page, 'vera');
    await seen(page, 'That sign-in has expired');
  });

  it('says over plain HTTP that the browser cannot sign', async () => {
    const { location } = await payments(await freshSqlite());
    const server = await serveHere(location, { allowHost: ['custody.test'] });
    const named = server.url.replace('127.0.0.1', 'custody.test');
    const page = await open(`${named}/#/approvals?token=${await server.token('approver', 'carol')}`);
    await seen(page, 'A browser signs only on a page that is served over HTTPS');
  });

  withPostgres('on PostgreSQL, with two servers', () => {
    it('a sign-in begun on one ends on the other, and two signatures meet though one server dies', async () => {
      const { location, held, paid } = await payments(await freshPostgres());
      const [provider, front, { cert, key }] = [await company(), await balancer(), certificate()];
      provider.register(front.url);
      const args = ['--sign-in', provider.file, '--public-url', front.url, '--tls-cert', cert, '--tls-key', key];
      const serving = { args: [...args, '--log', 'json'], env: { CUSTODY_SIGN_IN_SECRET: SECRET } };
      const [one, two] = await Promise.all([startServer(location, serving), startServer(location, serving)]);

      const pages = [];
      for (const account of ['erin', 'frank']) {
        front.use(one);
        const page = await open(`${front.url}/#/approvals`);
        await signIn(page, account, () => front.use(two));
        await seen(page, /^until \d/);
        pages.push(page);
      }
      const steps = ({ seen }) => seen.stderr.match(/\w+SignIn/g);
      expect(steps(one)).toEqual(['startSignIn', 'startSignIn']);
      expect(steps(two)).toEqual(['finishSignIn', 'finishSignIn']);

      const [erin, frank] = pages.map((page) => card(page, 'Acme'));
      front.use(one);
      const { ended } = await held('wire');
      await button(erin, 'Sign and approve').click();
      await seen(erin, 'You have signed');
      await one.stop('SIGKILL');
      front.use(two);
      await button(frank, 'Sign and approve').click();
      await ended;
      expect(paid.calls).toHaveLength(1);
      await seen(erin.locator('footer'), /frank@example\.com/);
      expect(await json(location, 'verify')).toMatchObject([{ ok: true }]);
    });
  });
});
