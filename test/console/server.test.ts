import { readdirSync } from 'node:fs';
import { get } from 'node:http';
import { Uint8ArrayReader, Uint8ArrayWriter, ZipReader } from '@zip.js/zip.js';
import { expect, it } from 'vitest';
import { verifyBundle } from '../../src/verify.js';
import { custody } from '../support/cli.js';
import { counting, governed } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { serveHere, startServer } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';

/** `fetch` will not send another `Host`. */
function ask(url: string, headers): Promise<{ status; text }> {
  return new Promise((resolve, reject) => {
    get(url, { headers }, async (response) => {
      resolve({ status: response.statusCode, text: Buffer.concat(await response.toArray()).toString() });
    }).on('error', reject);
  });
}

it('refuses foreign hosts and other sites everywhere but health, even with a token', async () => {
  const args = ['--allow-host', 'Custody', '--allow-host', 'b.test', '--public-url', 'https://ledger.test/custody'];
  const server = await startServer(await freshSqlite(), { args });
  const authorization = `Bearer ${await server.token('viewer')}`;
  const link = { 'sec-fetch-site': 'cross-site', 'sec-fetch-mode': 'navigate' };
  const passing = [
    ...['localhost:1', '127.0.0.2', '[::1]:80', 'custody:4318', 'b.test', 'ledger.test'].map((host) => ({ host })),
    ...[server.url, 'https://ledger.test', 'https://b.test'].map((origin) => ({
      origin,
      'sec-fetch-site': 'same-origin',
    })),
    { ...link, 'sec-fetch-dest': 'document' },
  ];
  const refused = [
    ...['evil.test', 'localhost.evil.test', '127.0.0.1.evil.test', 'a.b.test'].map((host) => ({ host })),
    ...['https://evil.test', 'null', 'http://127.0.0.1:1', 'http://ledger.test'].map((origin) => ({ origin })),
    ...['cross-site', 'same-site'].map((site) => ({ 'sec-fetch-site': site })),
    { ...link, 'sec-fetch-dest': 'iframe' },
  ];
  for (const path of ['/', '/v1/runs']) {
    const answerTo = (headers) => ask(server.url + path, { authorization, ...headers });
    for (const headers of passing)
      expect(await answerTo(headers), JSON.stringify(headers)).toMatchObject({ status: 200 });
    for (const headers of refused) {
      expect(await answerTo(headers), JSON.stringify(headers)).toEqual({
        status: 403,
        text: expect.stringContaining('--allow-host'),
      });
    }
  }
  for (const path of ['/healthz', '/readyz']) expect((await ask(server.url + path, refused[0])).status).toBe(200);
});

it('refuses a URL as --allow-host, which would never match', async () => {
  const { status, stderr } = await custody(
    await freshSqlite(),
    'serve',
    '--port',
    '0',
    '--allow-host',
    'https://a.test',
  );
  expect([status, stderr]).toEqual([2, expect.stringContaining('--allow-host takes a name')]);
});

it('serves the console under a policy that allows only its own files', async () => {
  const { headers } = await (await serveHere(await freshSqlite())).request(undefined, '/');
  const policy = headers.get('content-security-policy')?.split('; ');
  expect(policy).toEqual(expect.arrayContaining(["default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"]));
  expect(policy?.join()).not.toMatch(/unsafe|\*|data:|https?:/);
});

it('exports a zip that verifies, withholds what it was asked to, and leaves no file behind', async () => {
  const location = await freshSqlite();
  const gate = await governed(location);
  const run = await gate.run((run) =>
    run
      .tool(
        'write',
        counting(),
      )({ memo: 'x'.repeat(500_000) })
      .then(() => run.id),
  );
  const temporary = scratch();
  const server = await startServer(location, { env: { TMPDIR: temporary } });
  const token = await server.token('viewer');
  const download = (query: string) =>
    fetch(`${server.url}/v1/bundle${query}`, { headers: { authorization: `Bearer ${token}` } });
  const opened = async (query: string) => {
    const zip = new Uint8Array(await (await download(query)).arrayBuffer());
    const files = new Map();
    for (const entry of (await new ZipReader(new Uint8ArrayReader(zip)).getEntries()) as any[]) {
      files.set(entry.filename, [await entry.getData(new Uint8ArrayWriter())]);
    }
    const { ok, complete } = await verifyBundle((name) => files.get(name), { key: gate.ledger.genesis.key });
    return { ok, complete, hasContent: files.has('payloads.jsonl') };
  };

  expect(await opened('')).toEqual({ ok: true, complete: true, hasContent: true });
  expect(await opened(`?run=${run}&payloads=false`)).toEqual({ ok: true, complete: false, hasContent: false });
  for (const query of ['?payload=false', '?payloads=no', '?payloads=true&payloads=false', '?run=']) {
    expect((await download(query)).status, query).toBe(400);
  }
  expect((await download(`?run=${'0'.repeat(24)}`)).status).toBe(404);
  await (await download('')).body?.cancel();
  expect(await server.stop()).toBe(0);
  expect([readdirSync(temporary), server.seen.stderr]).toEqual([[], '']);
});
