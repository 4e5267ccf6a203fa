import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { reportChangedArguments, withdrawAction } from '../../../src/operations/hosted.js';
import { lines } from '../../support/cli.js';
import { corpus, withCorpus } from '../../support/needs.js';
import { gateway, MAIN } from './support.js';

const patiently = { timeout: 60_000 };
const firstAction = (host) => vi.waitUntil(async () => (await host.actions())[0], patiently);

it('records a message, each model call, its tool call, the reply and the end, in that order', async () => {
  const host = await gateway();
  const turn = await host.turn(MAIN, 'Total the ledger');
  const { id, blocked } = await turn.call('read', { path: 'ledger.csv' });
  await turn.reply('It is 350.');
  expect(blocked).toBeUndefined();
  const [decision, last] = await host.entries('decision');
  expect(await host.chain(id)).toMatchObject([
    { person: 'alice', agent: 'main', channel: 'slack', content: 'Total the ledger', basis: 'enforced' },
    { sourceId: id, conversation: MAIN, outcome: 'ok', result: 'done', basis: 'enforced', causes: [decision.id] },
  ]);
  expect(await host.gate.step(decision.id)).toMatchObject({
    ...{ model: 'scripted', inputTokens: 100, chosen: ['read'] },
    prompt: { system: 'Be careful.', user: 'Total the ledger' },
  });
  const [[outcome], [reply], [end]] = await Promise.all(['outcome', 'reply', 'run-end'].map(host.entries));
  const order = [decision, outcome, last, reply, end].map(({ seq }) => seq);
  expect(order).toEqual(order.toSorted((a, b) => a - b));
  expect(host.log).toEqual([]);
});

it('makes one action of a deferred tool, and one of each call that uses an id again', async () => {
  const host = await gateway();
  const turn = await host.turn(MAIN, 'Go');
  await turn.call('write', { path: 'a' }, { deferred: true, id: 'call|1' });
  await turn.call('read', {}, { id: 'same' });
  await turn.call('read', {}, { id: 'same', error: 'No such file' });
  const found = (await host.actions()).map(({ tool, sourceId, outcome }) => [tool, sourceId, outcome]);
  expect(found).toEqual([
    ['write', 'call|1', 'ok'],
    ['read', 'same', 'ok'],
    ['read', 'same', 'error'],
  ]);
});

it('blocks a deferred tool outside the grant', async () => {
  const turn = await (await gateway()).turn(MAIN, 'Go');
  expect((await turn.call('edit', {}, { deferred: true })).blocked).toMatch(/does not hold the tool "edit"/);
});

it.each([
  ['approve', undefined],
  ['reject', expect.stringMatching(/rejected/)],
])('waits inside the hook for a person to %s', async (answer, blocked) => {
  const host = await gateway();
  const calling = (await host.turn(MAIN, 'Pay')).call('pay', { cents: 5 });
  await host.gate[answer]((await firstAction(host)).id);
  expect((await calling).blocked).toEqual(blocked);
});

it.each([
  ["before the operator's limit for the hook", { timeouts: { before_tool_call: 10_000 } }, () => {}, /in 8 seconds/],
  ['when the call is cancelled', undefined, (_, stop) => stop.abort(), /stopped waiting/],
  ['when the gateway stops', undefined, (host) => host.fire('gateway_stop'), /stopped waiting/],
])('stops waiting %s, and withdraws the call', async (_, hooks, interrupt, reason) => {
  const [host, stop] = [await gateway({ hooks }), new AbortController()];
  expect(host.timeouts).toMatchObject({ before_tool_call: hooks ? 10_000 : 600_000 });
  const calling = (await host.turn(MAIN, 'Pay')).call('pay', {}, { abortSignal: stop.signal });
  const { id } = await firstAction(host);
  interrupt(host, stop);
  expect((await calling).blocked).toMatch(reason);
  await vi.waitUntil(async () => (await host.gate.step(id))?.outcome === 'denied', patiently);
  await expect(host.gate.approve(id)).rejects.toThrow();
});

it("never lets OpenClaw run a tool that is the committer's", async () => {
  const host = await gateway({ hooks: { timeouts: { before_tool_call: 1000 } } });
  expect((await (await host.turn(MAIN, 'Wire')).call('wire')).blocked).toMatch(/^Blocked by Custody/);
});

it('blocks calls and turns once the server has stopped', async () => {
  const host = await gateway();
  const turn = await host.turn(MAIN, 'Go');
  await host.server.stop();
  expect((await turn.call('read')).blocked).toMatch(/could not be reached/);
  expect((await host.turn(MAIN, 'Again')).blocked).toMatch(/could not be reached/);
});

it.each([
  ['no token for the agent', { tokens: {} }, /"main" has no grant/],
  ['a token that was not issued', { tokens: { main: `cst_${'0'.repeat(24)}_${'A'.repeat(43)}` } }, /issued that token/],
  ['a token that was not resolved', { tokens: { main: { source: 'env' } } }, /config\.tokens\.main/],
  ['no address', { url: undefined }, /config\.url/],
  ['a bad address', { url: 'localhost:4318' }, /must be a URL/],
])('blocks everything, and says why, with %s', async (_, config, reason) => {
  const turn = await (await gateway({ config })).turn(MAIN, 'Go');
  expect(turn.blocked).toMatch(reason);
  expect((await turn.call('read')).blocked).toMatch(/^Blocked by Custody/);
});

it("blocks an agent that has another's token, and a session that uses another's run id", async () => {
  const host = await gateway();
  const { runId } = await host.turn(MAIN, 'Go');
  expect((await host.turn('agent:loner:main', 'Go', { runId })).blocked).toMatch(/another session/);
  host.restart({ tokens: { main: host.grants.reviewer.token } });
  expect((await host.turn(MAIN, 'Go')).blocked).toMatch(/not the agent "main"'s/);
});

it('names the missing setting when it never hears of turns', async () => {
  const call = { toolName: 'read', params: {}, runId: 'r', toolCallId: 'c' };
  const { blockReason } = await (await gateway()).fire('before_tool_call', call);
  expect(blockReason).toMatch(/allowConversationAccess/);
});

it("acts under the sender's own grant, where there is one", async () => {
  const host = await gateway();
  const { token } = await host.gate.grant('main', { person: 'dave' });
  host.restart({ people: { 'slack:U2': { main: token }, 'cron:nightly': { main: token } } });
  for (const from of [{ senderId: 'U1' }, { senderId: 'U2' }, { jobId: 'nightly', trigger: 'cron' }])
    await host.turn(MAIN, 'Go', from);
  expect((await host.runs()).map(({ person, channel }) => `${person} ${channel}`)).toEqual([
    'alice slack',
    'dave slack',
    'dave cron',
  ]);
});

it('makes a finding of parameters that changed after they were judged', async () => {
  const host = await gateway();
  const turn = await host.turn(MAIN, 'Go');
  await turn.call('write', { path: 'a', text: 'x' }, { ran: { text: 'x', path: 'a' } });
  await turn.call('write', { path: 'a' }, { ran: { path: 'b' } });
  const [[, changed], findings] = [await host.actions(), await host.entries('finding')];
  expect(changed.arguments).toEqual({ path: 'a' });
  expect(findings).toMatchObject([{ body: { type: 'arguments-changed', agents: ['main'] }, causes: [changed.id] }]);
  expect((await host.gate.ledger.payloadsOf(findings[0])).detail).toEqual({ ranWith: { path: 'b' } });

  for (const operation of [reportChangedArguments, withdrawAction] as any[]) {
    const asking = host.server.transport(host.grants.reviewer.token).call(operation, { action: changed.id });
    await expect(asking).rejects.toMatchObject({ code: 'forbidden' });
  }
});

it('loads no store, policy engine or server into the gateway', () => {
  const hooks = `export function load(url, context, next) {
    if (/sqlite.addon|node_modules.(pg|@cedar-policy|@secretlint|hono|protobufjs)./.test(url)) throw new Error(url);
    return next(url, context);
  }`;
  const program = `
    (await import('node:module')).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hooks)}`)});
    console.log((await import('agent-custody/openclaw')).default.id, await import('pg').catch(() => 'guarded'));`;
  const printed = execFileSync(process.execPath, ['--input-type=module', '-e', program], { encoding: 'utf8' });
  expect(printed).toBe('custody guarded\n');
});

withCorpus('the hook events that a real gateway sent', () => {
  it('become one run, in which the child makes its eight calls beneath a delegation', async () => {
    const host = await gateway();
    for (const { hook, event, ctx } of lines(readFileSync(join(corpus, 'openclaw/hook-events.jsonl'), 'utf8'))) {
      await host.fire(hook, event, { ...ctx, abortSignal: undefined });
    }
    const [[spawn, ...calls], [delegation]] = [await host.entries('action'), await host.entries('delegation')];
    expect(await host.runs()).toHaveLength(1);
    expect(delegation.causes).toEqual([spawn.id]);
    expect(calls.map(({ parent }) => parent)).toEqual(Array(8).fill(delegation.id));
    expect(await host.entries('finding')).toEqual([]);
  });
});
