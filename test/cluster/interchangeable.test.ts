import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { tokenId } from '../../src/authority/tokens.js';
import { endpointAt } from '../../src/feeds/webhooks/send.js';
import { newId } from '../../src/model/ids.js';
import { eventually, listening } from '../server/loopback.js';
import { CONTRACT, governed } from '../support/governed.js';
import { serveHere } from '../support/server.js';
import { signAndAnswer } from '../support/signing.js';
import { freshPostgres, keysOf, withPostgres } from '../support/stores.js';

async function threeServers(options = {}) {
  const location = await freshPostgres();
  const gate = await governed(location, {
    contract: `${CONTRACT}budgets: { reads: { tools: [read], calls: 5, per: 1h } }`,
  });
  const servers = await Promise.all([1, 2, 3].map(() => serveHere(location, options)));
  const [admin, agent] = [await servers[0].token('admin'), await gate.grant()];
  const run = (await servers[0].request(agent.token, '/v1/runs', { trigger: {} })).body.id;
  const propose = async (server, tool) => (await server.request(agent.token, '/v1/actions', { run, tool })).body;
  return { location, gate, servers, admin, agent, propose };
}

withPostgres('servers on one database', () => {
  it('bind the next call through any to a revocation through one', async () => {
    const { servers, admin, agent, propose } = await threeServers();
    const viewer = await servers[0].token('viewer');
    const answers = () =>
      Promise.all(
        servers.map(async (server) => [
          (await propose(server, 'write')).status,
          (await server.request(viewer, '/v1/session')).status,
        ]),
      );
    expect(await answers()).toEqual(Array(3).fill(['admitted', 200]));
    await servers[0].request(admin, '/v1/revocations', { grant: agent.id });
    await servers[1].request(admin, '/v1/revocations', { token: tokenId(viewer) });
    expect(await answers()).toEqual(Array(3).fill(['denied', 401]));
  });

  it('share one budget', async () => {
    const { servers, propose } = await threeServers();
    const answers = await Promise.all(Array.from({ length: 30 }, (_, at) => propose(servers[at % 3], 'read')));
    expect(answers.filter(({ status }) => status === 'admitted')).toHaveLength(5);
  });

  it('admit, once, an action that one held before it stopped and another saw approved', async () => {
    const { location, servers, agent, propose } = await threeServers();
    const [first, ...others] = servers;
    const { id } = await propose(first, 'pay');
    await first.stop();
    const carol = others[0].transport(await others[0].token('approver', 'carol'));
    await signAndAnswer(carol, keysOf(location), { proposal: id, answer: 'approval' });
    const claims = others.map((server) => server.request(agent.token, `/v1/actions/${id}/admission`, { id: newId() }));
    expect((await Promise.all(claims)).map(({ body }) => body.status).sort()).toEqual(['admitted', 'denied']);
  });

  it("carry on each other's event streams", async () => {
    const { gate, servers, admin, propose } = await threeServers();
    const positionsFrom = async ({ url, stop }, last, meanwhile) => {
      const headers = { authorization: `Bearer ${admin}`, 'last-event-id': String(last) };
      const parts: Uint8Array[] = [];
      const text = () => Buffer.concat(parts).toString();
      const { body } = await fetch(`${url}/v1/events`, { headers });
      const ended = body.pipeTo(new WritableStream({ write: (bytes) => void parts.push(bytes) }));
      const { id } = await meanwhile();
      await eventually(() => expect(text()).toContain(id));
      await Promise.all([stop(), ended]);
      return [...text().matchAll(/^event: entry\nid: (\d+)/gm)].map(([, seq]) => Number(seq));
    };
    const seen = await positionsFrom(servers[0], -1, () => propose(servers[2], 'write'));
    await propose(servers[2], 'write');
    seen.push(...(await positionsFrom(servers[1], seen.at(-1), () => propose(servers[2], 'write'))));
    expect(seen).toEqual([...Array(await gate.ledger.size()).keys()]);
  });

  it('send each alert once between them, whichever are left', async () => {
    const alerts: string[] = [];
    const url = await listening(async ({ headers }, _, response) => {
      alerts.push(headers['webhook-id']);
      await sleep(300); // Each server comes to the event before it is answered.
      response.end();
    });
    const webhook = endpointAt(new URL(url), randomBytes(32).toString('base64'));
    const { servers, propose } = await threeServers({ webhooks: [webhook] });
    const held: string[] = [];
    for (const server of servers) {
      held.push((await propose(server, 'pay')).id, (await propose(server, 'pay')).id);
      await eventually(() => expect(alerts).toEqual(held));
      await server.stop();
    }
    expect(alerts).toEqual(held);
  });
});
