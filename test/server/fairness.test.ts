// No one starves the rest. These assert who is answered while others wait, and never how long anything took.
import { Socket } from 'node:net';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { limits } from '../../src/model/limits.js';
import { Room } from '../../src/server/room.js';
import { governed } from '../support/governed.js';
import { slow } from '../support/needs.js';
import { serveHere, startServer, tokenFor } from '../support/server.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { eventually, rawSocket } from './loopback.js';

const LARGE = limits.largeBytes + 1000;

/** An agent with a run of its own, under a new standing grant. */
async function agentOf(crew, server) {
  const { id: grant, token } = await crew.grant();
  const ask = (path, body, headers?) => server.request(token, path, body, headers);
  const { body: run } = await ask('/v1/runs', { trigger: {} });
  const propose = async () => (await ask('/v1/actions', { run: run.id, tool: 'read' })).body;
  const report = async (result) => ask(`/v1/actions/${(await propose()).id}/outcome`, { status: 'ok', result });
  return { grant, token, run, ask, propose, report };
}

describe('a room', () => {
  const fill = (room, holder) => {
    let taken = 0;
    while (room.tryTake(holder, 1)) taken++;
    return taken;
  };

  it('gives one who floods half, and the next half of the rest', () => {
    const room = new Room(1000);
    expect([fill(room, ['a', 'a1']), fill(room, ['b', 'b1']), fill(room, ['a', 'a2'])]).toEqual([500, 250, 125]);
  });

  it('keeps room for other tenants, however many grants one has', () => {
    const room = new Room(900);
    for (let grant = 0; grant < 1000; grant++) fill(room, ['a', `a${grant}`]);
    expect(fill(room, ['b', 'b1'])).toBe(50);
  });

  it('lets in first the waiter who holds least, and forgets one who has gone', async () => {
    const [room, entered, gone] = [new Room(100), [], new Socket()];
    const [a, b] = [['a', 'a1'] as const, ['b', 'b1'] as const];
    room.tryTake(a, 10);
    room.tryTake(['c', 'c1'], 80);
    const abandoned = room.take(['d', 'd1'], 60, gone);
    const waits = [a, b].map((holder) => room.take(holder, 60, new Socket()).then(() => entered.push(holder)));
    gone.destroy();
    expect(await abandoned).toBe(false);
    room.release(['c', 'c1'], 80);
    await Promise.race(waits);
    expect(entered).toEqual([b]);
    room.release(b, 60);
    await Promise.all(waits);
  });
});

it("leaves an agent's large bodies waiting past its share, and answers everyone else meanwhile", async () => {
  const location = await freshSqlite();
  const [crew, neighbours] = [await governed(location), await governed(location, { tenant: 'other' })];
  const server = await serveHere(location, { limits: { inFlightBytes: 8 * LARGE } });
  const [hog, colleague, neighbour] = await Promise.all([crew, crew, neighbours].map((one) => agentOf(one, server)));
  const { body: delegate } = await hog.ask('/v1/delegations', { run: hog.run.id, agent: 'clerk' });
  expect(delegate.grant.token).toBeDefined();
  const uploads = [];
  for (let count = 0; count < 12; count++) {
    const upload = await rawSocket(server.url);
    // The server sends "100 Continue" as it takes the request up.
    upload.begin('POST /v1/replies', hog.token, `Content-Length: ${LARGE}`, 'Expect: 100-continue');
    await eventually(() => expect(upload.seen.text).toContain('100 Continue'));
    uploads.push(upload);
  }
  const text = 'x'.repeat(LARGE - 100);
  let isAnswered = false;
  const delegated = server
    .request(delegate.grant.token, '/v1/replies', { content: text })
    .finally(() => (isAnswered = true));

  expect((await hog.report('small')).status).toBe(200);
  expect((await colleague.report(text)).status).toBe(200);
  expect((await neighbour.report(text)).status).toBe(200);
  expect(isAnswered).toBe(false);

  for (const { socket } of uploads) socket.write(JSON.stringify({ run: hog.run.id, content: 'late' }).padEnd(LARGE));
  expect((await delegated).status).toBe(200);
  await eventually(() => expect(uploads.filter(({ seen }) => !seen.text.includes('200 OK'))).toEqual([]));
});

it("takes an order while the admins' own room is full", async () => {
  const location = await freshSqlite();
  await governed(location);
  const server = await serveHere(location, { limits: { requests: 1 } });
  const admin = await server.token('admin');
  await server.request(admin, '/v1/key');
  const { begin, seen } = await rawSocket(server.url);
  begin('POST /v1/tokens', admin, 'Content-Length: 10', 'Expect: 100-continue');
  await eventually(() => expect(seen.text).toContain('100 Continue'));
  expect((await server.request(admin, '/v1/key')).status).toBe(429);
  expect((await server.request(admin, '/v1/suspensions', { all: true })).status).toBe(200);
  expect((await server.request(admin, '/v1/revocations', { agent: 'reader' })).status).toBe(200);
});

onBothStores('a large request', (fresh) => {
  it('is recorded as a small one is: redacted, exact, and true to its commitment', async () => {
    const location = await fresh();
    const crew = await governed(location);
    const agent = await agentOf(crew, await serveHere(location));
    const body = (pad) => `{"status":"ok","result":{"z":9007199254740993,"password":"hunter2hunter2","pad":"${pad}"}}`;
    const pad = 'é '.repeat(LARGE);
    const results = [];
    for (const [sent, headers] of [[body('')], [body(pad)], [gzipSync(body(pad)), { 'content-encoding': 'gzip' }]]) {
      const { id } = await agent.propose();
      expect((await agent.ask(`/v1/actions/${id}/outcome`, sent, headers)).body.outcome).toBe('ok');
      results.push((await crew.step(id)).result);
    }
    const small = { z: '9007199254740993', password: '[redacted: credential]', pad: '' };
    expect(results).toEqual([small, { ...small, pad }, { ...small, pad }]);

    const opened = await agent.ask('/v1/runs', { trigger: { content: pad } });
    await agent.ask('/v1/replies', { run: opened.body.id, content: null, causes: Array(10_000).fill(opened.body.id) });
    const refused = await agent.ask('/v1/delegations', { run: opened.body.id, agent: 'nobody', task: pad });
    expect((await crew.step(opened.body.id)).content).toBe(pad);
    expect(await crew.ledger.payloadsOf(await crew.ledger.get(refused.body.id))).toMatchObject({ task: pad });
  });
});

it('refuses a large request as it does a small one, and goes on', async () => {
  const location = await freshSqlite();
  const agent = await agentOf(await governed(location), await serveHere(location));
  const path = `/v1/actions/${(await agent.propose()).id}/outcome`;
  const bad = ['{"status":"ok","status":"ok"}', '{"status":', '[]', '{"status":"fine","result":1}', '['.repeat(200)];
  for (const text of bad) {
    const [small, large] = [await agent.ask(path, text), await agent.ask(path, text.padEnd(LARGE))];
    expect(small.status).toBeGreaterThanOrEqual(400);
    expect([large.status, large.body]).toEqual([small.status, small.body]);
  }
  expect((await agent.report('x'.repeat(LARGE))).status).toBe(200);
});

slow('under 40 results of 10 MB from one agent', () => {
  it('a server answers the rest before most of them, records them all, and exits', async () => {
    const location = await freshSqlite();
    const [crew, neighbours] = [await governed(location), await governed(location, { tenant: 'other' })];
    const [admin, server] = [await tokenFor(location, 'admin'), await startServer(location)];
    const [hog, neighbour] = [await agentOf(crew, server), await agentOf(neighbours, server)];
    const body = Buffer.from(JSON.stringify({ status: 'ok', result: Array(10_000).fill('word '.repeat(200)) }));
    const actions = await Promise.all(Array.from({ length: 40 }, hog.propose));
    let recorded = 0;
    const reports = actions.map(({ id }) => hog.ask(`/v1/actions/${id}/outcome`, body).finally(() => recorded++));
    await Promise.race(reports);

    const [health, revocation, call, large] = await Promise.all([
      server.request(undefined, '/healthz'),
      server.request(admin, '/v1/revocations', { grant: hog.grant }),
      neighbour.propose(),
      neighbour.report('x'.repeat(LARGE)),
    ]);
    expect(recorded).toBeLessThan(20);
    expect([health.status, revocation.status, call.status, large.status]).toEqual([200, 200, 'admitted', 200]);
    expect((await Promise.all(reports)).map(({ body }) => body.outcome)).toEqual(Array(40).fill('ok'));
    expect(await server.stop()).toBe(0);
  });
});
