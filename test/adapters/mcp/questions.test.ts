import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { describe, expect, test } from 'vitest';
import { json, lines } from '../../support/cli.js';
import { newClient, upstream } from './http-support.js';
import { connected, eventually, launch, rawProxy, setUp, toolCall } from './support.js';

const contract = `
agents: { clerk: { tools: [settle] } }
tools:
  settle: { effect: write, blastRadius: external, risk: 0, approvers: [controller], businessKey: [invoice] }
policies: policies.cedar`;
const policies = `permit (principal, action, resource);
@id("barred") forbid (principal, action, resource) when { context.arguments has account && context.arguments.account == "barred" };
@risk("0.9") permit (principal, action, resource) when { context.arguments has account && context.arguments.account == "new" };`;

const accept = (account) => ({ action: 'accept', content: { account } });
const stepsOf = async (world) => {
  const steps = await Promise.all((await world.actions()).map(({ id }) => world.step(id)));
  return steps.sort((one, other) => one.seq - other.seq);
};

describe.each([
  ['in a retry', 'auto'],
  ['during the call', 'legacy'],
])('an account that the client gives %s', (_, mode) => {
  async function settling(account) {
    const world = await setUp({ contract, policies });
    const server = await upstream(mode === 'legacy');
    const client = await connected(
      newClient(mode, { account }),
      new StdioClientTransport(launch(world, ...server.flags)),
    );
    const settle = async () => JSON.stringify(await client.callTool({ name: 'settle', arguments: { invoice: 7 } }));
    const held = () => eventually(async () => (await json(world.place, 'approvals'))[0]);
    return { world, effects: server.effects, settle, held };
  }

  test('is recorded, and the invoice is a duplicate only once it has been paid', async () => {
    const { world, effects, settle, held } = await settling('known');
    expect(await settle()).toContain('paid known');

    const [asked, paid] = await stepsOf(world);
    expect(asked).toMatchObject({ outcome: 'error', arguments: { invoice: 7 } });
    expect(paid).toMatchObject({ outcome: 'ok', arguments: { invoice: 7, account: 'known' }, causes: [asked.id] });
    expect(Object.values(paid.arguments.inputResponses)).toEqual([accept('known')]);
    const again = settle();
    await world.reject((await held()).id);
    await again;
    expect(effects).toHaveLength(1);
  });

  test('never reaches the server if a policy forbids it', async () => {
    const { effects, settle } = await settling('barred');
    expect(await settle()).toContain('rule barred');
    expect(effects).toEqual([]);
  });

  test('waits for a person who sees it', async () => {
    const { world, effects, settle, held } = await settling('new');
    const settled = settle();
    const { id } = await held();
    expect([effects, (await world.step(id)).arguments.account]).toEqual([[], 'new']);
    await world.approve(id);
    expect(await settled).toContain('paid new');
  });
});

describe('answers that the gate could not judge', () => {
  test('do not reach the server in a retry', async () => {
    const proxy = rawProxy(await setUp({ contract, policies }));
    const args = { invoice: 7, do: 'question' };
    const retry = { requestState: 'asked', inputResponses: { payee: accept('known') } };
    const isRefused = async (more, given = args) => {
      const { result, error } = await proxy.ask(toolCall(1, 'settle', given, { ...retry, ...more }));
      return result?.isError === true || error !== undefined;
    };
    expect(await isRefused({})).toBe(true);
    await proxy.ask(toolCall(1, 'settle', args));
    for (const damage of [
      { requestState: 'account=barred' },
      { inputResponses: { other: accept('barred') } },
      { inputResponses: [accept('barred')] },
      { inputResponses: { payee: { action: 'decline', content: { account: 'known' } } } },
      { inputResponses: { payee: { action: 'accept', content: { Account: 'barred' } } } },
      { InputResponses: { payee: accept('barred') } },
    ]) {
      expect(await isRefused(damage), JSON.stringify(damage)).toBe(true);
    }
    expect(await isRefused({}, { ...args, invoice: 8 })).toBe(true);
    expect(proxy.server.calls()).toHaveLength(1);
    expect(await isRefused({})).toBe(false);
    expect(proxy.server.calls()[1].params).toEqual({ name: 'settle', arguments: args, ...retry });
  });

  test('do not reach it unasked, twice, or when they could be for either of two calls', async () => {
    const proxy = rawProxy(await setUp({ contract, policies }));
    const answer = (id) => proxy.send({ jsonrpc: '2.0', id, result: accept('known') });
    await proxy.ask(toolCall(1, 'settle', { invoice: 1, do: 'form' }));
    answer('form-2');
    await eventually(() => proxy.seen.stderr.includes('no open request'));
    await proxy.ask(toolCall(2, 'settle', { invoice: 2, do: 'form' }));
    answer('form-2');
    answer('form-2');
    await eventually(() => proxy.server.received().includes('form-2'));
    await proxy.ask({ jsonrpc: '2.0', id: 3, method: 'ping' });

    expect(lines(proxy.server.received()).flatMap(({ result }) => result ?? [])).toEqual([{ action: 'cancel' }]);
  });
});

test("a task's answers are judged, and a read's are recorded", async () => {
  const world = await setUp({ contract, policies });
  const proxy = rawProxy(world);
  const ask = (method, params) => proxy.ask({ jsonrpc: '2.0', id: 9, method, params });
  const update = (account) => ask('tasks/update', { taskId: 't1', inputResponses: { payee: accept(account) } });
  await proxy.ask(toolCall(1, 'settle', { invoice: 7, do: 'newTask' }));
  await ask('tasks/get', { taskId: 't1', asking: true });

  expect((await update('barred')).error.message).toContain('rule barred');
  expect((await update('known')).result).toBeDefined();
  await ask('tasks/result', { taskId: 't1' });
  await ask('resources/read', { uri: 'mail://7', inputResponses: { box: accept('known') } });
  expect(proxy.server.received()).not.toContain('barred');
  expect(await stepsOf(world)).toMatchObject([
    { outcome: 'error' },
    { outcome: 'denied' },
    { outcome: 'ok', arguments: { account: 'known' } },
    { arguments: { uri: 'mail://7', inputResponses: { box: accept('known') } } },
  ]);
});
