import { randomBytes } from 'node:crypto';
import { Webhook } from 'standardwebhooks';
import { expect, it } from 'vitest';
import { endpointAt, retryAfterMs } from '../../src/feeds/webhooks/send.js';
import { endAction, proposeAction } from '../../src/operations/actions.js';
import { acknowledgeFinding } from '../../src/operations/findings.js';
import { decide, openRun } from '../../src/operations/runs.js';
import { CONTRACT, governed } from '../support/governed.js';
import { slow } from '../support/needs.js';
import { serveHere, startServer, tokenFor } from '../support/server.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { findingsIn } from '../witness/fixtures.js';
import { eventually, listening } from './loopback.js';

const newSecret = () => `whsec_${randomBytes(32).toString('base64')}`;

/** Checks each delivery with the scheme's own library. */
async function receiver() {
  const secret = newSecret();
  const state = { status: 200, headers: {}, times: [] as number[], tried: [] as any[], accepted: [] as any[] };
  const url = await listening(({ url: path, headers }, body, response) => {
    const delivery = { path, id: headers['webhook-id'], ...(new Webhook(secret).verify(body, headers) as object) };
    state.tried.push(delivery);
    state.times.push(performance.now());
    if (state.status === 200) state.accepted.push(delivery);
    response.writeHead(state.status, state.status === 307 ? { location: '/moved' } : state.headers).end();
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
    await serveHere(location, { webhooks: [hook.webhook] });
    await eventually(() => expect(hook.accepted.map(({ id }) => id)).toEqual(ids));
  });

  it('begin, on first use, with the oldest action that still waits', async () => {
    const location = await fresh();
    const gate = await governed(location);
    const { propose } = await agentOf(gate);
    await gate.reject(await propose('pay'));
    const waiting = await propose('pay');
    const hook = await receiver();
    await serveHere(location, { webhooks: [hook.webhook] });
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
  await serveHere(location, { webhooks: [hook.webhook] });
  await eventually(() => expect(hook.accepted).toMatchObject([{ type: 'action.unknown', data: { id: action } }]));
  expect(hook.accepted[0].data).not.toHaveProperty('tool');
});

slow("a receiver's wishes", () => {
  it('410 stops deliveries, over a restart, until the finding is acknowledged or the URL changes', async () => {
    const location = await freshSqlite();
    const gate = await governed(location);
    const { propose } = await agentOf(gate);
    const hook = Object.assign(await receiver(), { status: 410 });
    const first = await serveHere(location, { webhooks: [hook.webhook] });
    const ids = [await propose('pay'), await propose('pay')];
    await eventually(() => expect(first.warnings).toEqual([expect.stringContaining('410 Gone')]));
    await first.stop();
    const [finding] = await findingsIn(gate.ledger);
    expect(finding).toMatchObject({ kind: 'webhook-gone', detail: { origin: hook.webhook.url.origin } });
    expect(JSON.stringify([finding, first.warnings])).not.toContain('/hook');

    hook.status = 200;
    const second = await serveHere(location, { webhooks: [hook.webhook] });
    await eventually(() => expect(second.warnings).toEqual([expect.stringContaining(`acknowledge ${finding.id}`)]));
    expect(hook.tried).toHaveLength(1);
    await gate.call(acknowledgeFinding, { finding: finding.id, as: 'carol' });
    await eventually(() => expect(hook.accepted.map(({ id }) => id)).toEqual([...ids, finding.id]));

    hook.status = 410;
    const missed = await propose('pay');
    await eventually(async () => expect(await findingsIn(gate.ledger)).toHaveLength(2));
    await second.stop();
    const another = await receiver();
    await serveHere(location, { webhooks: [another.webhook] });
    await eventually(() => expect(another.accepted[0]?.id).toBe(missed));
  });

  it('Retry-After holds back every tenant, and does not hold up a shutdown', async () => {
    const location = await freshSqlite();
    const [one, two] = [await governed(location), await governed(location, { tenant: 'acme' })];
    const hook = Object.assign(await receiver(), { status: 429, headers: { 'retry-after': '2' } });
    const server = await serveHere(location, { webhooks: [hook.webhook] });
    await (await agentOf(one)).propose('pay');
    await eventually(() => expect(server.warnings).toEqual([expect.stringContaining('for 2 s')]));
    hook.headers = { 'retry-after': '86400' };
    await (await agentOf(two)).propose('pay');
    await eventually(() => expect(server.warnings).toContainEqual(expect.stringContaining('for 3600 s')));
    expect(hook.times[1] - hook.times[0]).toBeGreaterThanOrEqual(2000);
    await server.stop();
  });
});

it.each([
  ['120', 120_000],
  ['Mon, 01 Feb 2027 09:30:45 GMT', 45_000],
  ['Monday, 01-Feb-27 09:30:45 GMT', 45_000],
  ['Mon Feb  1 09:30:45 2027', 45_000],
  ['9'.repeat(30), 3_600_000],
  ['Fri, 01 Feb 2030 09:30:00 GMT', 3_600_000],
  ['Mon, 01 Feb 2027 09:00:00 GMT', 0],
  ...['0', '-5', '', 'soon'].map((text) => [text, 0]),
])("Retry-After: %s is %d ms by the receiver's clock", (text, ms) => {
  expect(retryAfterMs(new Headers({ 'retry-after': text, date: 'Mon, 01 Feb 2027 09:30:00 GMT' }))).toBe(ms);
});

it.each(['', 'whsec_c2hvcnQ=', 'a pass phrase that is long but is not base64'])('refuses the secret "%s"', (secret) => {
  expect(() => endpointAt(new URL('http://127.0.0.1/'), secret)).toThrow(/openssl rand/);
});
