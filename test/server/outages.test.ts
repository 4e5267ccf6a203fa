import { expect, it } from 'vitest';
import { overHttp } from '../../src/client/http.js';
import { connect } from '../../src/index.js';
import { resume, revoke } from '../../src/operations/orders.js';
import { grant } from '../../src/operations/runs.js';
import { issueToken } from '../../src/operations/tokens.js';
import { CONTRACT, counting, governed, hold } from '../support/governed.js';
import { serveHere, startServer } from '../support/server.js';
import { freshPostgres, onBothStores, withPostgres } from '../support/stores.js';
import { breakable, eventually, listening, proxy } from './loopback.js';

const everything = (gate) => gate.ledger.between(0, 10_000);
const countOf = async (gate, kind) => (await everything(gate)).filter((entry) => entry.kind === kind).length;

onBothStores('an agent whose server fails', (fresh) => {
  async function behindProxy(fate, options = {}) {
    const location = await fresh();
    const gate = await governed(location);
    const server = await serveHere(location);
    const granted = await gate.grant();
    const url = await proxy(server.url, (path, answer) => fate(path, answer, { gate, granted }));
    const custody = await connect({ url, token: granted.token, ...options });
    return { gate, server, url, run: (work) => custody.run({ trigger: {} }, work) };
  }

  it('runs nothing once the server is down, and says why', async () => {
    const location = await fresh();
    const { token } = await (await governed(location)).grant();
    const server = await startServer(location);
    const warnings: string[] = [];
    const custody = await connect({ url: server.url, token, onWarning: (text) => warnings.push(text) });
    const write = counting();
    const call = custody.run({ trigger: {} }, async (run) => {
      await server.stop('SIGKILL');
      await run.tool('write', write)({});
    });
    await expect(call).rejects.toMatchObject({ code: 'unavailable', message: expect.stringMatching(/ECONNREFUSED/) });
    expect([write.calls, warnings]).toEqual([[], [expect.stringContaining('was not recorded')]]);
  });

  it('runs nothing while the admission is slow to come, and says why', async () => {
    const { run, gate } = await behindProxy((path) => (path === '/v1/actions' ? 'hang' : 'pass'), { timeoutMs: 1000 });
    const write = counting();
    await expect(run((run) => run.tool('write', write)({}))).rejects.toThrow(/no answer came in 1000 ms/);
    expect([write.calls, await countOf(gate, 'admission')]).toEqual([[], 1]);
  });

  it('runs and records each thing once when every first reply is lost', async () => {
    const lost = new Set();
    const { run, gate } = await behindProxy((path, { id, status }) => {
      const key = `${path} ${id} ${status}`;
      return lost.has(key) ? 'pass' : lost.add(key) && 'lose';
    });
    const [write, pay] = [counting(), counting()];
    await run((run) =>
      run.delegate({ agent: 'helper' }, async (child) => {
        await child.decide({ chosen: 'pay' });
        await child.tool('write', write)({});
        const { id, ended } = await hold(child.tool('pay', pay), { cents: 1 });
        await gate.approve(id);
        expect(await ended).toEqual({ result: 'done' });
      }),
    );
    expect([write.calls.length, pay.calls.length]).toEqual([1, 1]);
    const kinds = ['trigger', 'delegation', 'decision', 'action', 'admission', 'outcome', 'run-end'];
    expect(await Promise.all(kinds.map((kind) => countOf(gate, kind)))).toEqual([1, 1, 1, 2, 2, 2, 1]);
  });

  it('runs nothing if its grant is revoked while the admission is lost', async () => {
    const { run } = await behindProxy(async (_, { status }, { gate, granted }) => {
      if (status !== 'admitted') return 'pass';
      await gate.call(revoke, { grant: granted.id });
      return 'lose';
    });
    const write = counting();
    await expect(run((run) => run.tool('write', write)({}))).rejects.toMatchObject({ reason: 'revoked' });
    expect(write.calls).toEqual([]);
  });

  it('repeats a request only under an idempotency key', async () => {
    const asked: string[] = [];
    const { gate, server, url } = await behindProxy((path) => asked.push(path) && 'lose');
    const transport = overHttp({ url, token: await server.token('admin') });
    await expect(transport.call(resume, { all: true })).rejects.toMatchObject({ code: 'unavailable' });
    expect(asked).toEqual(['/v1/resumptions']);
    await expect(transport.call(grant, { id: undefined, agent: 'clerk', person: 'alice' })).rejects.toThrow();
    expect([asked.length, await countOf(gate, 'grant')]).toEqual([4, 2]);
  });
});

it('waits as long as Retry-After says, and gives up if that is past its timeout', async () => {
  const times: number[] = [];
  const url = await listening((_request, _body, response) => {
    if (times.push(performance.now()) !== 2) response.writeHead(429, { 'retry-after': '1' }).end('Slow down');
    else response.writeHead(200, { 'content-type': 'application/json' }).end('{"role":"viewer"}');
  });
  expect(await overHttp({ url, token: 't' }).call(issueToken, { role: 'viewer' })).toEqual({ role: 'viewer' });
  expect(times[1] - times[0]).toBeGreaterThan(990);
  const impatient = overHttp({ url, token: 't', timeoutMs: 999 });
  await expect(impatient.call(issueToken, { role: 'viewer' })).rejects.toMatchObject({ code: 'overloaded' });
  expect(times).toHaveLength(3);
});

it('says so when something else answers in place of Custody', async () => {
  const url = await listening((_request, _body, response) => response.end('<h1>Sign in</h1>'));
  const work = counting();
  await expect((await connect({ url, token: 't' })).run({ trigger: {} }, work)).rejects.toThrow(
    /200, and not as Custody/,
  );
  expect(work.calls).toEqual([]);
});

withPostgres('a server whose store goes away', () => {
  it('admits nothing, asks exporters to retry, and takes up its upkeep again afterwards', async () => {
    const location = await freshPostgres();
    const gate = await governed(location, { contract: `${CONTRACT}approvals: { expireAfter: 1s }` });
    const [link, { token }] = [await breakable(location.database), await gate.grant()];
    const server = await serveHere({ ...location, database: link.database });
    const ingest = await server.token('ingest');
    const run = (await server.request(token, '/v1/runs', { trigger: {} })).body.id;

    link.cut();
    const refused = await server.request(token, '/v1/actions', { run, tool: 'write' });
    expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);
    expect(refused.body.error).toMatchObject({ code: 'unavailable', message: expect.stringContaining('PostgreSQL') });
    expect((await server.request(ingest, '/v1/traces', {})).status).toBe(503);
    const health = () =>
      Promise.all(['/healthz', '/readyz'].map(async (path) => (await fetch(server.url + path)).status));
    expect(await health()).toEqual([200, 503]);
    await eventually(() => expect(server.warnings.join()).toMatch(/fallen due.*Signing|Signing.*fallen due/));

    link.mend();
    await eventually(async () => expect(await health()).toEqual([200, 200]));
    expect((await server.request(token, '/v1/actions', { run, tool: 'pay' })).body.status).toBe('pending');
    await eventually(async () => {
      const entries = await everything(gate);
      expect(entries.at(-1).body).toMatchObject({ status: 'denied', reason: 'proposal-expired' });
      expect((await gate.ledger.store.tables.latestCheckpoint()).size).toBe(entries.length);
    });
    expect(await countOf(gate, 'admission')).toBe(0);
    await server.stop();
  });
});
