import { createParser } from 'eventsource-parser';
import { expect, it } from 'vitest';
import { tokenId } from '../../src/authority/tokens.js';
import { newId } from '../../src/model/ids.js';
import { revoke } from '../../src/operations/orders.js';
import { counting, governed } from '../support/governed.js';
import { serveHere } from '../support/server.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { eventually, rawSocket } from './loopback.js';

async function follow({ url }, token, headers = {}) {
  const response = await fetch(`${url}/v1/events`, { headers: { authorization: `Bearer ${token}`, ...headers } });
  const events: any[] = [];
  const parser = createParser({ onEvent: ({ event, id, data }) => events.push({ event, id, data: JSON.parse(data) }) });
  const ended = response.body.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write: parser.feed }));
  return { events, ended, entries: () => events.filter(({ event }) => event === 'entry').map(({ data }) => data) };
}

onBothStores('the event stream', (fresh) => {
  it("carries another process's entries, with no payloads and none of another tenant's, and resumes", async () => {
    const location = await fresh();
    const [gate, other] = [await governed(location), await governed(location, { tenant: 'other' })];
    const server = await serveHere(location);
    const token = await server.token('viewer');
    const start = await gate.ledger.size();
    const live = await follow(server, token);
    await other.run((run) => run.reply('elsewhere'));
    await gate.run((run) => run.tool('read', counting('confidential'))({ path: 'confidential' }));
    const written = await gate.ledger.between(start, 1000);
    await eventually(() => expect(live.entries()).toEqual(written));
    expect(live.events.map(({ id }) => id)).toEqual([start - 1, ...written.map(({ seq }) => seq)].map(String));
    expect(JSON.stringify(live.events)).not.toMatch(/confidential|alice/);

    const resumed = await follow(server, token, { 'last-event-id': live.events[2].id });
    await eventually(() => expect(resumed.entries()).toEqual(written.slice(2)));
    const whole = await follow(server, token, { 'last-event-id': '-1' });
    await eventually(() => expect(whole.entries()).toHaveLength(start + written.length));
    for (const id of ['soon', '-2', String(start + written.length)]) {
      expect((await server.request(token, '/v1/events', undefined, { 'last-event-id': id })).status).toBe(400);
    }
  });

  it('ends when its token is revoked, with nothing that came after', async () => {
    const location = await fresh();
    const gate = await governed(location);
    const server = await serveHere(location);
    const token = await server.token('viewer');
    const { events, ended } = await follow(server, token);
    await gate.call(revoke, { token: tokenId(token) });
    await gate.run((run) => run.reply('later'));
    await ended;
    expect(events).toMatchObject([
      { event: 'ready' },
      { event: 'error', data: { error: { code: 'unauthenticated' } } },
    ]);
  });
});

it('drops a client that does not read, which frees its place', async () => {
  const location = await freshSqlite();
  const gate = await governed(location);
  const server = await serveHere(location, { limits: { streams: 1, stalledMs: 200 } });
  const token = await server.token('viewer');
  const { socket, begin, seen } = await rawSocket(server.url);
  begin('GET /v1/events', token);
  await eventually(() => expect(seen.text).toContain('event: ready'));
  socket.pause();
  const another = async () => {
    const { status, body } = await fetch(`${server.url}/v1/events`, { headers: { authorization: `Bearer ${token}` } });
    await body.cancel();
    return status;
  };
  expect(await another()).toBe(429);

  // Each of these is a quarter of a megabyte, so that they soon fill the connection's buffers.
  const causes = Array.from({ length: 10_000 }, newId);
  await eventually(async () => {
    await gate.run((run) => Promise.all([1, 2, 3, 4].map(() => run.reply('large', { causes }))));
    expect(await another()).toBe(200);
  });
});
