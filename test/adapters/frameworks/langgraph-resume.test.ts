import { expect, it, vi } from 'vitest';
import { applyContract } from '../../../src/operations/contract.js';
import { revoke, suspend } from '../../../src/operations/orders.js';
import { counting } from '../../support/governed.js';
import { serveHere } from '../../support/server.js';
import { FREE, HELD, load, office, withFrameworks } from './support.js';

const { govern, graphs, langchain, ToolNode, z } = await load('langchain');

const thread = { configurable: { thread_id: 'thread' } };
const resume = (value) => new graphs.Command({ resume: value });

/** A graph of one node. Each `restarted` invocation has none of the adapter's memory, and goes through a server. */
async function pausing(contract, codes, nodeOf) {
  const t = await office({ contract });
  const checkpointer = new graphs.MemorySaver();
  const build = (gate) => {
    const tools = Object.entries(codes).map(([name, code]) =>
      langchain.tool(code, { name, schema: z.looseObject({}) }),
    );
    const state = graphs.Annotation.Root({ ...graphs.MessagesAnnotation.spec, said: graphs.Annotation });
    return new graphs.StateGraph(state)
      .addNode('node', nodeOf(gate.tools(tools)))
      .addEdge(graphs.START, 'node')
      .compile({ checkpointer });
  };
  const graph = build(govern(t.custody));
  let [place, grant, server]: any[] = [];
  return {
    ...t,
    start: (input = {}) =>
      t.run((run) => {
        [place, grant] = [{ headers: run.headers(), token: run.token }, run.grant];
        return graph.invoke(input, thread);
      }),
    revoke: () => t.call(revoke, { grant }),
    here: (input) => t.custody.join(place, () => graph.invoke(input, thread)),
    async restarted(input) {
      server ??= await serveHere(t.location);
      vi.resetModules();
      const custody = await (await import('../../../src/index.js')).connect({ url: server.url });
      const fresh = build((await load('langchain')).govern(custody));
      return custody.join(place, () => fresh.invoke(input, thread));
    },
  };
}

const asking = (...names) => ({
  messages: [new langchain.AIMessage({ content: '', tool_calls: names.map((name) => ({ id: name, name, args: {} })) })],
});
const toolNode = (tools) => new ToolNode(tools);
const paying =
  ([pay]) =>
  async () => ({ said: await pay.invoke({}) });
const writing = (terms) => HELD.replace('look_up: { effect: read }', `look_up: { effect: write, risk: 0.1${terms} }`);

for (const where of ['here', 'restarted']) {
  withFrameworks(`a LangGraph node that is resumed (${where})`, () => {
    it('gives the result of a read that has run, and goes on to the approved payment', async () => {
      const codes = { look_up: counting({ cents: 42, langchain: { command: {} } }), refund: counting('refunded') };
      const t = await pausing(HELD, codes, ([find, pay]) => async () => {
        const order = await find.invoke({});
        return { said: [order, await pay.invoke({ cents: order.cents })] };
      });
      await t.start();
      await t.approve((await t.held()).id);

      expect((await t[where](null)).said).toEqual([{ cents: 42, langchain: { command: {} } }, 'refunded']);
      expect([codes.look_up.calls.length, codes.refund.calls]).toEqual([1, [{ cents: 42 }]]);
      expect(await t.actions()).toMatchObject([{ outcome: 'ok' }, { outcome: 'ok' }]);
    });

    const message = (status) => new langchain.ToolMessage({ content: 'paid', status, tool_call_id: 'look_up' });

    it.each([
      ['text', () => 'paid', 'success'],
      ['a message', () => message('success'), 'success'],
      ['a failure', () => message('error'), 'error'],
      ['a command', () => new graphs.Command({ update: { messages: [message('success')] } }), 'success'],
    ])('tells the model of a write that has returned %s, and does not repeat it', async (_, result, status) => {
      const look_up = vi.fn(result);
      const t = await pausing(writing(''), { look_up, refund: counting('refunded') }, toolNode);
      await t.start(asking('look_up', 'refund'));
      await t.approve((await t.held()).id);
      await vi.waitUntil(async () => (await t.actions({ tool: 'look_up' }))[0]?.result, { timeout: 60_000 });

      expect((await t[where](null)).messages.slice(1)).toMatchObject([
        { content: 'paid', status },
        { content: 'refunded' },
      ]);
      expect(look_up).toHaveBeenCalledTimes(1);
    });

    it.each([
      ['does not repeat a write whose effect is unknown', ', blastRadius: external', 1, /Do not repeat/],
      ['makes anew a call that failed', '', 2, /^paid$/],
    ])('%s', async (_, terms, executions, words) => {
      const look_up = vi.fn().mockRejectedValueOnce(new Error('The line dropped.')).mockResolvedValue('paid');
      const t = await pausing(writing(terms), { look_up, refund: counting() }, ([first, pay]) => async () => {
        const said = await first.invoke({}).catch(({ message }) => message);
        await pay.invoke({});
        return { said };
      });
      await t.start();
      await t.approve((await t.held()).id);

      expect((await t[where](null)).said).toMatch(words);
      expect(look_up).toHaveBeenCalledTimes(executions);
    });

    it('makes one action of a tool that interrupts, with one approval and one charge', async () => {
      const contract = `${HELD}budgets: { refunds: { tools: [refund], calls: 1, per: 1d } }`;
      const refund = () => [graphs.interrupt('Which card?'), graphs.interrupt('Sure?')];
      const t = await pausing(contract, { refund }, paying);
      const [held] = (await t.start()).__interrupt__;
      await t.approve(held.value.custody.id);

      expect((await t[where](resume(true))).__interrupt__).toMatchObject([{ value: 'Which card?' }]);
      expect((await t[where](resume('visa'))).__interrupt__).toMatchObject([{ value: 'Sure?' }]);
      expect(await t.actions()).toMatchObject([{ outcome: 'pending' }]);
      expect((await t[where](resume('yes'))).said).toEqual(['visa', 'yes']);
      expect(await t.actions()).toMatchObject([{ outcome: 'ok', result: ['visa', 'yes'], approvals: [{}] }]);
      expect(t.warnings).toEqual([]);
    });

    it("goes on with a tool whose question is answered after the tool's timeout", async () => {
      const contract = FREE.replace('risk: 0.1', 'risk: 0.1, timeout: 1s');
      const t = await pausing(contract, { refund: () => graphs.interrupt('Sure?') }, paying);
      await t.start();
      await vi.waitUntil(async () => (await t.actions())[0].outcome === 'unknown', { timeout: 60_000 });

      expect((await t[where](resume('yes'))).said).toBe('yes');
      expect(await t.actions()).toMatchObject([{ outcome: 'ok' }]);
    });
  });
}

withFrameworks('a LangGraph tool that has interrupted', () => {
  it.each([
    ['its grant is revoked', (t) => t.revoke()],
    ['everything is stopped', (t) => t.call(suspend, { all: true })],
  ])('does not go on once %s', async (_, order) => {
    const pay = counting();
    const t = await pausing(FREE, { refund: () => pay(graphs.interrupt('Sure?')) }, paying);
    await t.start();
    await order(t);

    await expect(t.here(resume('yes'))).rejects.toThrow(/revoked|stopped/);
    expect(pay.calls).toEqual([]);
  });

  it.each(['here', 'restarted'])('does not go on under a contract that has taken its tool away (%s)', async (where) => {
    const pay = counting();
    const t = await pausing(FREE, { refund: () => pay(graphs.interrupt('Sure?')) }, paying);
    await t.start();
    await t.call(applyContract, { yaml: FREE.replace('[look_up, refund]', '[look_up]') });

    await expect(t[where](resume('yes'))).rejects.toThrow('The contract has changed');
    expect(pay.calls).toEqual([]);
  });

  it.each([
    ['has only a new comment', `# Reviewed.\n${FREE}`],
    ['only observes', `mode: observe\n${HELD}`],
  ])('goes on under a contract that %s', async (_, yaml) => {
    const t = await pausing(FREE, { refund: () => graphs.interrupt('Sure?') }, paying);
    await t.start();
    await t.call(applyContract, { yaml });

    expect((await t.here(resume('yes'))).said).toBe('yes');
  });

  it('is not run again by a second process while the first may be paying', async () => {
    let finish: any;
    const pay = vi.fn(() => new Promise((resolve) => (finish = resolve)));
    const t = await pausing(FREE, { refund: () => graphs.interrupt('Sure?') && pay() }, paying);
    await t.start();
    const first = t.here(resume('yes'));
    await vi.waitUntil(() => finish, { timeout: 60_000 });

    await expect(t.restarted(resume('yes'))).rejects.toThrow('may or may not');
    finish('paid');
    await first;
    expect(pay).toHaveBeenCalledTimes(1);
  });
});
