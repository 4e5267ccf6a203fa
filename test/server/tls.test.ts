import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { bindingIn } from '../../src/cli/shared/listening.js';
import { custody, json } from '../support/cli.js';
import { governed } from '../support/governed.js';
import { needing } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { startServer } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';

function certificate() {
  const cwd = scratch();
  const request = 'req -x509 -newkey ed25519 -nodes -subj /CN=custody -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', `${request} -keyout key.pem -out cert.pem`.split(' '), { cwd, stdio: 'pipe' });
  return { cert: join(cwd, 'cert.pem'), key: join(cwd, 'key.pem') };
}

needing(spawnSync('openssl', ['version']).status === 0, 'openssl')('a server with a certificate', () => {
  it('answers a client that trusts it, and neither one that does not nor plain HTTP', async () => {
    const [location, { cert, key }] = [await freshSqlite(), certificate()];
    const run = await (await governed(location)).run((run) => run.id);
    const server = await startServer(location, { args: ['--tls-cert', cert], env: { CUSTODY_TLS_KEY: key } });
    expect(server.url).toMatch(/^https:\/\/127\.0\.0\.1:/);
    const env = { CUSTODY_SERVER: server.url, CUSTODY_TOKEN: await server.token('viewer') };

    expect(await json({ env: { ...env, NODE_EXTRA_CA_CERTS: cert } }, 'runs')).toMatchObject([{ run }]);
    expect(await custody({ env }, 'runs')).toMatchObject({ status: 2, stderr: expect.stringMatching(/self.signed/) });
    await expect(fetch(`${server.url.replace('https', 'http')}/healthz`)).rejects.toThrow();
    expect(await server.stop()).toBe(0);
  });

  it("does not start with another certificate's key", async () => {
    const flags = ['--port', '0', '--tls-cert', certificate().cert, '--tls-key', certificate().key];
    const ran = await custody({ ...(await freshSqlite()), cwd: scratch() }, 'serve', ...flags);
    expect(ran).toMatchObject({ status: 2, stderr: expect.stringMatching(/a certificate and its key.*mismatch/) });
  });

  it('never falls back to plain HTTP when a file is left out, missing or empty', () => {
    const { cert, key } = certificate();
    const empty = join(scratch(), 'empty.pem');
    writeFileSync(empty, '');
    const withKey = (tlsKey) => () => bindingIn({ tlsCert: cert, tlsKey }, 0);
    expect(withKey(undefined)).toThrow('HTTPS needs --tls-key too.');
    expect(withKey(`${key}.gone`)).toThrow(/--tls-key could not be read.*ENOENT/);
    expect(withKey(empty)).toThrow(/--tls-key must be in PEM/);
    expect(withKey(readFileSync(key, 'utf8'))).toThrow(/^--tls-key takes a file's name, not its text\.$/);
  });
});

it.each([undefined, '::1', 'localhost'])('serves plain HTTP on %s', (host) => {
  expect(bindingIn({ host }, 0)).toEqual({ host: host ?? '127.0.0.1', port: 0 });
});

it.each(['0.0.0.0', '::', '127.example.com'])('refuses plain HTTP on %s, unless it is allowed', (host) => {
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(() => bindingIn({ host }, 0)).toThrow(/--tls-cert.*--allow-plain-http/);
  expect(bindingIn({ host, allowPlainHttp: true }, 0)).toEqual({ host, port: 0 });
  vi.stubEnv('CUSTODY_ALLOW_PLAIN_HTTP', 'false');
  expect(() => bindingIn({ host }, 0)).toThrow(/Plain HTTP/);
  vi.stubEnv('CUSTODY_ALLOW_PLAIN_HTTP', '1');
  expect(bindingIn({ host }, 0)).toEqual({ host, port: 0 });
});
