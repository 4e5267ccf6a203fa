import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { connect } from '../../src/index.js';
import { openLedgers } from '../../src/operations/open-ledger.js';
import { Tenants } from '../../src/server/tenants.js';
import { custody } from '../support/cli.js';
import { CONTRACT, counting, governed } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { serveHere, startServer } from '../support/server.js';
import { freshSqlite, onBothStores, sql } from '../support/stores.js';
import { eventually, rawSocket } from './loopback.js';

const isCovered = async ({ ledger }) => (await ledger.store.tables.latestCheckpoint()).size === (await ledger.size());

onBothStores('custody serve', (fresh) => {
  it('on SIGTERM finishes a request in flight, ends a stream, and leaves a checkpoint', async () => {
    const location = await fresh();
    const gate = await governed(location);
    const server = await startServer(location);
    expect(server.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
    const [{ token }, viewer] = [await gate.grant(), await server.token('viewer')];
    const stream = await fetch(`${server.url}/v1/events`, { headers: { authorization: `Bearer ${viewer}` } });
    const { socket, begin, seen } = await rawSocket(server.url);
    const body = '{"trigger":{}}';
    begin('POST /v1/runs', token, `Content-Length: ${body.length}`, 'Expect: 100-continue');
    await eventually(() => expect(seen.text).toContain('100 Continue'));

    const stopped = server.stop();
    expect(await stream.text()).toContain('event: ready');
    await expect(fetch(`${server.url}/readyz`)).rejects.toThrow();
    socket.write(body);
    expect([await stopped, server.seen.stderr]).toEqual([0, '']);
    expect(seen.text).toMatch(/200 OK.*connection: close.*"opened"/is);
    expect(await isCovered(gate)).toBe(true);
  });

  it('sweeps and signs for a tenant that was made after it started', async () => {
    const location = await fresh();
    const server = await serveHere(location);
    const gate = await governed(location, { tenant: 'late', contract: `${CONTRACT}approvals: { expireAfter: 200ms }` });
    const { token } = await gate.grant();
    const run = (await server.request(token, '/v1/runs', { trigger: {} })).body.id;
    const { id } = (await server.request(token, '/v1/actions', { run, tool: 'pay' })).body;
    await eventually(async () => {
      const last = (await gate.ledger.between(0, 1000)).at(-1);
      expect(last).toMatchObject({ parent: id, body: { reason: 'proposal-expired' } });
      expect(await isCovered(gate)).toBe(true);
    });
  });

  it('serves the other tenants while the keys of one are missing', async () => {
    const location = await fresh();
    const stranded = await governed(
      { ...location, data: location.database ? scratch() : location.data },
      { tenant: 'lost' },
    );
    const { token } = await stranded.grant();
    if (!location.database) rmSync(join(location.data, 'keys'), { recursive: true });
    const server = await serveHere(location);
    expect((await server.request(token, '/v1/context')).body.error.code).toBe('missing-keys');
    expect((await server.request(await server.token('viewer'), '/v1/runs')).status).toBe(200);
  });
});

it('serves a tenant that comes after one which has moved, and names neither to a stranger', async () => {
  const location = await freshSqlite();
  await governed(location, { tenant: 'moved' });
  const { token } = await (await governed(location)).grant();
  await sql(
    location,
    "CREATE TRIGGER moved_1 BEFORE INSERT ON entries WHEN NEW.tenant = 1 BEGIN SELECT RAISE(ABORT, 'moved'); END",
  );
  const server = await serveHere(location, { onWarning() {} });
  expect((await server.request(token, '/v1/runs', { trigger: {} })).status).toBe(200);
  const stranger = await server.request(`cst_${'0'.repeat(24)}_${'a'.repeat(43)}`, '/v1/runs');
  expect(stranger.body.error).toEqual({
    code: 'unauthenticated',
    message: 'No ledger on this server issued that token.',
  });
});

it('finds the token of a tenant that comes after one whose index is damaged', async () => {
  const location = await freshSqlite();
  await governed(location, { tenant: 'damaged' });
  const { id, token } = await (await governed(location)).grant();
  await sql(location, `INSERT INTO tallies VALUES (1, 'p:${id}=', 0, 1)`);
  const ledgers = await openLedgers(location, { create: false });
  onTestFinished(() => ledgers.close());
  const tenants = new Tenants(ledgers, {}, () => {});
  expect((await tenants.holderOf(token)).host.ledger.options.tenant).toBe('default');
  // The damaged ledger may be the one that issued a token which no other knows.
  await expect(tenants.holderOf(`cst_${id}_${'a'.repeat(43)}`)).rejects.toMatchObject({ code: 'tampered' });
});

it('gives up on a request that never arrives in full', async () => {
  const server = await serveHere(await freshSqlite(), { limits: { shutdownMs: 100 } });
  const { begin, seen } = await rawSocket(server.url);
  begin('POST /v1/tokens', await server.token('admin'), 'Content-Length: 10', 'Expect: 100-continue');
  await eventually(() => expect(seen.text).toContain('100 Continue'));
  await server.stop();
  await eventually(() => expect(seen.isClosed).toBe(true));
});

it('puts the contract file in force for --tenant, and runs the checks from --module', async () => {
  const place = { ...(await freshSqlite()), tenant: 'acme' };
  const module = join(scratch(), 'auditor.mjs');
  writeFileSync(
    module,
    `setInterval(() => {}, 1000);
     export const auditor = { checks: { write: { small: (call) => call.arguments.bytes < 10 || 'Too long.' } } };`,
  );
  const contract = 'agents: { clerk: { tools: [write] } }\ntools: { write: { effect: write, risk: 0.5 } }';
  const server = await startServer(place, { contract, args: ['--module', module] });
  const agent = await connect({ url: server.url, token: await server.token('admin') });
  const write = counting();
  await agent.run({ person: 'alice', agent: 'clerk', trigger: {} }, async (run) => {
    await run.tool('write', write)({ bytes: 1 });
    await expect(run.tool('write', write)({ bytes: 99 })).rejects.toThrow('Too long.');
  });
  expect(write.calls).toEqual([{ bytes: 1 }]);
  expect(await sql(place, 'SELECT name FROM tenants')).toEqual([{ name: 'acme' }]);
  expect(await server.stop()).toBe(0);
});

it('says what is wrong with its flags', async () => {
  const location = await freshSqlite();
  const { url } = await serveHere(location);
  const module = join(scratch(), 'empty.mjs');
  writeFileSync(module, 'export default {};');
  for (const [args, fault] of [
    [['--port', new URL(url).port], /EADDRINUSE.*another --port/],
    [['--port', '65536'], /up to 65535/],
    [['--port', '0', '--module', module], /exports no checks/],
    [['--port', '0', '--webhook', url], /CUSTODY_WEBHOOK_SECRET/],
    [['--port', '0', '--public-url', '127.0.0.1'], /--public-url must start with/],
  ] as const) {
    expect(await custody(location, 'serve', ...args)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(fault),
    });
  }
});
