import { randomBytes } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { expect, it } from 'vitest';
import { endpointAt } from '../../src/feeds/webhooks/send.js';
import { endAction, proposeAction } from '../../src/operations/actions.js';
import { decide, openRun } from '../../src/operations/runs.js';
import { CONTRACT, governed } from '../support/governed.js';
import { serveHere, startServer, tokenFor } from '../support/server.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { eventually, listening } from './loopback.js';

const newSecret = () => `whsec_${randomBytes(32).toString('base64')}`;

/** Checks each delivery with the scheme's own library. */
async function receiver() {
  const secret = newSecret();
  const state = { status: 200, tried: [] as any[], accepted: [] as any[] };
  const url = await listening(({ url: path, headers }, body, response) => {
    const delivery = { path, id: headers['webhook-id'], ...(new Webhook(secret).verify(body, headers) as object) };
    state.tried.push(delivery);
    if (state.status === 200) state.accepted.push(delivery);
    response.writeHead(state.status, state.status === 307 ? { location: '/moved' } : {}).end();
  });
  return Object.assign(state, {
    flags: { args: ['--webhook', `${url}/hook`], env: { CUSTODY_WEBHOOK_SECRET: secret } },
    webhook: endpointAt(new URL(`${url}/hook`), `${newSecret()} ${secret}\r\n`),
  });
}

async function agentOf(gate) {
  const { token } = await gate.grant();
  const run = (await gate.call(openRun, { trigger: { content: 'confidential' } }, token)).id;
  const propose = async (tool) => (await gate.call(proposeAction, { run, tool, arguments: 'confidential' }, token)).id;
  return { token, run, propose };
}

onBothStores('webhooks', (fresh) => {
  it('tell of held, escalated and unknown actions, with a link and nothing else', async () => {
    const location = await fresh();
    const hook = await receiver();
    const publicUrl = 'https://custody.example/base';
    const server = await startServer(location, {
      ...hook.flags,
      args: [...hook.flags.args, '--public-url', `${publicUrl}/`],
    });
    const contract = `${CONTRACT.replace('risk: 0.1', 'risk: 0.1, timeout: 50ms')}
approvals: { escalateAfter: 50ms, escalateTo: [cfo] }
decisions: { refund: { owner: helper, escalateTo: legal } }`;
    const gate = await governed(location, { contract, tenant: 'acme' });
    const { token, run, propose } = await agentOf(gate);
    await propose('read');
    await propose('confidential_tool');
    const [held, unknown] = [await propose('pay'), await propose('write')];
    const refused = (await gate.call(decide, { run, type: 'refund', chosen: 'confidential' }, token)).id;
    await eventually(() => expect(hook.accepted).toHaveLength(4));

    const dataOf = (type) => hook.accepted.find((delivery) => delivery.type === type).data;
    const common = { tenant: 'acme', run, agent: 'clerk' };
    const links = (path, id) => ({
      id,
      links: {
        api: `${publicUrl}/v1/${path}/${id}`,
        console: `${publicUrl}/#/${path === 'why' ? 'steps' : path}/${id}`,
      },
    });
    const waiting = { ...common, tool: 'pay', expires: expect.stringMatching(/Z$/), ...links('approvals', held) };
    expect(dataOf('action.held')).toEqual(waiting);
    expect(dataOf('action.escalated')).toEqual({ ...waiting, roles: ['cfo'] });
    expect(dataOf('action.unknown')).toEqual({ ...common, tool: 'write', ...links('why', unknown) });
    expect(dataOf('decision.escalated')).toEqual({ ...common, roles: ['legal'], ...links('why', refused) });

    const viewer = await tokenFor({ ...location, tenant: 'acme' }, 'viewer');
    for (const { id, timestamp, data } of hook.accepted) {
      expect((await gate.ledger.get(id)).time).toBe(Date.parse(timestamp));
      expect((await server.request(viewer, data.links.api.slice(publicUrl.length))).status).toBe(200);
    }
  });

  it('retry in order, follow no redirect, and lose nothing over a crash', async () => {
    const location = await fresh();
    const gate = await governed(location);
    const { propose } = await agentOf(gate);
    const hook = await receiver();
    const first = await startServer(location, hook.flags);
    const ids = [await propose('pay')];
    await eventually(() => expect(hook.accepted).toHaveLength(1));

    hook.status = 307;
    ids.push(await propose('pay'), await propose('pay'));
    await eventually(() => expect(hook.tried.length).toBeGreaterThan(2));
    expect(first.seen.stderr.match(/answered 307\. Redirects are not followed/g)).toHaveLength(1);
    await first.stop('SIGKILL');
    expect(new Set(hook.tried.slice(1).map(({ id, path }) => `${id}${path}`))).toEqual(new Set([`${ids[1]}/hook`]));
    await gate.reject(ids[1]);
    ids.push(await propose('pay'));

    hook.status = 200;
    await serveHere(location, { webhook: hook.webhook });
    await eventually(() => expect(hook.accepted.map(({ id }) => id)).toEqual(ids));
  });

  it('begin, on first use, with the oldest action that still waits', async () => {
    const location = await fresh();
    const gate = await governed(location);
    const { propose } = await agentOf(gate);
    await gate.reject(await propose('pay'));
    const waiting = await propose('pay');
    const hook = await receiver();
    await serveHere(location, { webhook: hook.webhook });
    await eventually(() => expect(hook.accepted.map(({ id }) => id)).toEqual([waiting]));
  });
});

it('leaves out a name that the contract does not declare', async () => {
  const location = await freshSqlite();
  const gate = await governed(location, { contract: `mode: observe\n${CONTRACT}` });
  const { token, propose } = await agentOf(gate);
  const action = await propose('mail_to_jane_doe');
  await gate.call(endAction, { action, status: 'unknown' }, token);
  const hook = await receiver();
  await serveHere(location, { webhook: hook.webhook });
  await eventually(() => expect(hook.accepted).toMatchObject([{ type: 'action.unknown', data: { id: action } }]));
  expect(hook.accepted[0].data).not.toHaveProperty('tool');
});

it.each(['', 'whsec_c2hvcnQ=', 'a pass phrase that is long but is not base64'])('refuses the secret "%s"', (secret) => {
  expect(() => endpointAt(new URL('http://127.0.0.1/'), secret)).toThrow(/openssl rand/);
});
