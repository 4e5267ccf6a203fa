import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { commit } from '../../src/client/committer.js';
import { overHttp } from '../../src/client/http.js';
import { connect } from '../../src/index.js';
import { newId } from '../../src/model/ids.js';
import { revoke } from '../../src/operations/orders.js';
import { issueToken, rotateToken } from '../../src/operations/tokens.js';
import { eventually, proxy } from '../server/loopback.js';
import { CONTRACT, counting, governed, hold } from '../support/governed.js';
import { serveHere } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';

/** The server hears every request. Its replies are lost while `link.loses` says so. */
async function behindProxy(contract = CONTRACT) {
  const location = await freshSqlite();
  const gate = await governed(location, { contract });
  const server = await serveHere(location);
  const link = { loses: (..._) => false, lost: 0 };
  const url = await proxy(server.url, (path, answer) => (link.loses(path, answer) && ++link.lost ? 'lose' : 'pass'));
  const [granted, warnings] = [await gate.grant(), [] as string[]];
  const custody = await connect({ url, token: granted.token, onWarning: (text) => warnings.push(text) });
  return { gate, server, url, link, granted, custody, warnings, run: (work) => custody.run({ trigger: {} }, work) };
}

const committing = (wire) => ({ handlers: { wire }, onEnded() {}, onWarning() {} });

it('waits for an approval through an outage, warns once, and runs the tool once', async () => {
  const { gate, link, run, warnings } = await behindProxy();
  const pay = counting();
  await run(async (run) => {
    const { id, ended } = await hold(run.tool('pay', pay), {});
    link.loses = () => link.lost < 7;
    await gate.approve(id);
    expect(await ended).toEqual({ result: 'done' });
  });
  expect([link.lost, pay.calls, warnings]).toEqual([7, [{}], [expect.stringContaining('waits for Custody to return')]]);
});

it.each([
  ['pay', 'unavailable'],
  ['wire', 'unknown-outcome'],
])('gives %s up as %s when an outage passes its deadline', async (tool, code) => {
  const { link, run } = await behindProxy(`${CONTRACT}approvals: { expireAfter: 1s }`);
  await run(async (run) => {
    const { ended } = await hold(run.tool(tool, counting()), {});
    link.loses = () => true;
    expect(await ended).toMatchObject({ error: { code } });
  });
});

it('does not take its own closing for an outage', async () => {
  const gate = await governed(await freshSqlite());
  const { ended } = await gate.run((run) => hold(run.tool('pay', counting()), {}));
  await gate.custody.close();
  expect((await ended).error.message).toContain('closed');
});

it('commits an action whose admission was lost for longer than three tries', async () => {
  const { gate, server, url, link } = await behindProxy();
  const { id, ended } = await gate.run((run) => hold(run.tool('wire', counting()), {}));
  await gate.approve(id);
  link.loses = (path) => path.endsWith('/admission') && link.lost < 4;
  const [wire, stop] = [counting('sent'), new AbortController()];
  const transport = overHttp({ url, token: await server.token('committer') });
  const running = commit(transport, { ...committing(wire), signal: stop.signal });
  await eventually(() => expect(wire.calls).toHaveLength(1)).finally(() => stop.abort());
  await running;
  expect([await ended, link.lost, wire.calls.length]).toEqual([{ result: 'sent' }, 4, 1]);
});

it('gives an agent the result of its own committed action afterwards, and no other agent', async () => {
  const { gate, granted, custody, run } = await behindProxy();
  const stop = new AbortController();
  const { id, token, helper, own } = await run(async (run) => ({
    ...(await hold(run.tool('wire', counting()), {}, { signal: stop.signal })),
    token: run.token,
    helper: await run.delegate({ agent: 'helper' }, (child) => child.token),
    own: await run.tool('write', (_, action) => action.id)({}),
  }));
  stop.abort();
  const waiting = custody.outcomeOf(id);
  await sleep(50);
  await gate.approve(id);
  await commit(gate.transport, {
    ...committing(counting({ ref: 7 })),
    signal: new AbortController().signal,
    once: true,
  });
  const ended = { id, outcome: 'ok', result: { ref: 7 } };
  expect([await waiting, await custody.outcomeOf(id, { token })]).toEqual([ended, ended]);

  for (const token of [helper, (await gate.grant()).token]) {
    await expect(custody.outcomeOf(id, { token })).rejects.toMatchObject({ code: 'forbidden' });
  }
  expect(await custody.outcomeOf(own)).toMatchObject({ id: own, outcome: 'ok' });
  await gate.call(revoke, { grant: granted.id });
  await expect(custody.outcomeOf(id)).rejects.toThrow('revoked');
});

it('issues and rotates a token once when the first reply is lost', async () => {
  const { gate, server, url, link } = await behindProxy();
  const admin = overHttp({ url, token: await server.token('admin') });
  const size = await gate.ledger.size();
  link.loses = () => link.lost < 1;
  const issued = await admin.call(issueToken, { role: 'viewer', expiresInMs: 60_000 });
  link.loses = () => link.lost < 2;
  const rotated = await admin.call(rotateToken, { token: issued.id });
  expect((await gate.ledger.between(size, size + 9)).map(({ kind }) => kind)).toEqual(['token', 'revocation', 'token']);
  const statusOf = async ({ token }) => (await server.request(token, '/v1/session')).status;
  expect([link.lost, await statusOf(issued), await statusOf(rotated)]).toEqual([2, 401, 200]);
});

it('gives a token again only to the same asker, on the same terms, for ten minutes', async () => {
  const gate = await governed(await freshSqlite());
  const admin = async () => (await gate.call(issueToken, { role: 'admin' })).token;
  const [asker, other, request] = [await admin(), await admin(), { id: newId(), role: 'viewer' as const }];
  const issued = await gate.call(issueToken, request, asker);
  const refused = (call) => expect(call).rejects.toMatchObject({ code: 'conflict' });
  await refused(gate.call(issueToken, request, other));
  await refused(gate.call(rotateToken, { id: request.id, token: request.id }, asker));
  for (const terms of [{ role: 'admin' }, { person: 'carol' }, { expiresInMs: 1000 }]) {
    await refused(gate.call(issueToken, { ...request, ...terms }, asker));
  }
  gate.advance(540_000);
  expect(await gate.call(issueToken, request, asker)).toEqual(issued);
  gate.advance(60_001);
  await refused(gate.call(issueToken, request, asker));
});
