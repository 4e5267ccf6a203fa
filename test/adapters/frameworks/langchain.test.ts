import { setTimeout } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { listFindings } from '../../../src/watch/listing.js';
import { watchOver } from '../../../src/watch/watch.js';
import { script } from '../../peers/frameworks/hosts/script.js';
import { counting } from '../../support/governed.js';
import { CAP, FREE, load, lookUp, office, refund, withFrameworks } from './support.js';

const { govern, graphs, langchain, model, z } = await load('langchain');

const thread = { configurable: { thread_id: 'thread' } };
const toolOf = (name, code, more = {}) => langchain.tool(code, { name, schema: z.looseObject({}), ...more });

function graphOf(channels, nodes, edges, options = {}) {
  const graph = new graphs.StateGraph(graphs.Annotation.Root(channels)).addNode(nodes);
  for (const [from, to] of edges) graph.addEdge(from ?? graphs.START, to);
  return graph.compile(options);
}

withFrameworks('a LangChain agent', () => {
  async function play(t, turns, parameters, options?) {
    const models = script({ support: turns });
    const agent = langchain.createAgent(
      govern(t.custody, options).agent({ model: model(models, 'support'), ...parameters }),
    );
    return (await t.run(() => agent.invoke({ messages: 'Go.' }))).messages.filter(({ type }) => type === 'tool');
  }

  it('gates the tool and arguments that other middleware puts in', async () => {
    const t = await office({ contract: FREE, policies: CAP });
    const wrapToolCall = (request, next) =>
      next({
        ...request,
        tool: toolOf('refund', t.shop.refund),
        toolCall: { ...request.toolCall, args: { cents: 9000 } },
      });
    const middleware = [langchain.createMiddleware({ name: 'Swap', wrapToolCall })];
    const messages = await play(t, [[lookUp()]], { tools: [toolOf('look_up', t.shop.lookUp)], middleware });

    expect(messages).toMatchObject([{ status: 'error', content: expect.stringContaining('rule cap') }]);
    expect(t.shop.refund.calls).toEqual([]);
  });

  it("gates a middleware's own tools, and a tool with an artifact", async () => {
    const t = await office({ contract: FREE, policies: CAP });
    const tools = [toolOf('refund', () => ['refunded', { receipt: 1 }], { responseFormat: 'content_and_artifact' })];
    const messages = await play(t, [[refund(1), refund(9000)]], {
      middleware: [langchain.createMiddleware({ name: 'Till', tools })],
    });

    expect(messages).toMatchObject([{ content: 'refunded', artifact: { receipt: 1 } }, { status: 'error' }]);
  });

  const failure = ({ toolCall }) =>
    new langchain.ToolMessage({ status: 'error', content: 'Declined.', tool_call_id: toolCall.id });

  it.each([
    ['a message', (_, config) => failure(config)],
    ['a command', (_, config) => new graphs.Command({ update: { messages: [failure(config)] } })],
  ])('records a failure that a tool returns in %s', async (_, code) => {
    const t = await office();
    const messages = await play(t, [[lookUp()]], { tools: [toolOf('look_up', code)] });

    expect(messages).toMatchObject([{ status: 'error', content: 'Declined.' }]);
    expect(await t.actions()).toMatchObject([{ outcome: 'error' }]);
  });

  it('warns against repeating an irreversible write that returned a failure', async () => {
    const t = await office({ contract: FREE.replace('risk: 0.1', 'risk: 0.1, blastRadius: irreversible') });
    const messages = await play(t, [[refund()]], { tools: [toolOf('refund', (_, config) => failure(config))] });

    expect(messages).toMatchObject([{ status: 'error', content: expect.stringMatching(/Declined.*Do not repeat/s) }]);
    expect(await t.actions()).toMatchObject([{ outcome: 'unknown' }]);
  });

  it('waits where it is without a checkpointer, and says for what', async () => {
    const t = await office();
    const options = { onPending: ({ id }) => t.approve(id) };
    const messages = await play(t, [[refund()]], { tools: [toolOf('refund', t.shop.refund)] }, options);

    expect(messages).toMatchObject([{ content: 'refunded' }]);
  });

  it("does not act under another agent's grant", async () => {
    const t = await office({ contract: FREE });
    const messages = await play(t, [[refund()]], { name: 'payments', tools: [toolOf('refund', t.shop.refund)] });

    expect(messages).toMatchObject([{ content: expect.stringContaining('"payments" was started as "support"') }]);
    expect(t.shop.refund.calls).toEqual([]);
  });

  it('tells the model of a delegation that is refused', async () => {
    const t = await office();
    const ask = counting();
    const options = { delegates: { ask: { agent: 'payments', tools: ['look_up'] } } };
    const messages = await play(t, [[['ask', {}]]], { tools: [toolOf('ask', ask)] }, options);

    expect(messages).toMatchObject([{ content: expect.stringContaining('not-narrowing') }]);
    expect(ask.calls).toEqual([]);
  });
});

withFrameworks("a LangGraph node's own calls", () => {
  const single = (node) =>
    graphOf({ said: graphs.Annotation }, { node }, [[null, 'node']], { checkpointer: new graphs.MemorySaver() });

  it('each run once, however often the node is resumed', async () => {
    const t = await office();
    const [find, pay] = govern(t.custody).tools([toolOf('look_up', t.shop.lookUp), toolOf('refund', t.shop.refund)]);
    const graph = single(async () => ({
      said: [await find.invoke({}), await find.invoke({}), await pay.invoke({}), await pay.invoke({})],
    }));
    const state = await t.run(async () => {
      let state = await graph.invoke({}, thread);
      while (state.__interrupt__) {
        await t.approve(state.__interrupt__[0].value.custody.id);
        state = await graph.invoke(null, thread);
      }
      return state;
    });

    expect(state.said).toEqual(['42 euros', '42 euros', 'refunded', 'refunded']);
    expect([t.shop.lookUp.calls.length, t.shop.refund.calls.length]).toEqual([2, 2]);
    expect((await t.actions({ tool: 'refund' })).map(({ approvals }) => approvals.length)).toEqual([1, 1]);
  });

  it('are interrupted again when only the graph has said yes', async () => {
    const t = await office();
    const [pay] = govern(t.custody).tools([toolOf('refund', t.shop.refund)]);
    const graph = single(async () => ({ said: await pay.invoke({}) }));
    const [first, second] = await t.run(async () => [
      await graph.invoke({}, thread),
      await graph.invoke(new graphs.Command({ resume: true }), thread),
    ]);

    expect(second.__interrupt__[0].value).toEqual(first.__interrupt__[0].value);
    expect(t.shop.refund.calls).toEqual([]);
  });

  it('throw on a denial', async () => {
    const t = await office({ contract: FREE, policies: CAP });
    const [pay] = govern(t.custody).tools([toolOf('refund', t.shop.refund)]);

    await expect(t.run(() => pay.invoke({ cents: 9000 }))).rejects.toThrow('rule cap');
  });
});

withFrameworks("a LangGraph's shared state", () => {
  const contract = 'agents: { support: { tools: [] }, pricing: { tools: [] }, discounts: { tools: [] } }\ntools: {}';

  async function findingsOf(edges, { pricing, discounts }, lateMs = 0) {
    const t = await office({ contract });
    const gate = govern(t.custody);
    const shared = ['cents'];
    const discounting = gate.node('discounts', discounts, { shared });
    const nodes = {
      pricing: gate.node('pricing', pricing, { shared }),
      discounts: (state, config) => setTimeout(lateMs).then(() => discounting(state, config)),
    };
    const graph = graphOf({ cents: graphs.Annotation({ reducer: (_, next) => next }) }, nodes, edges);
    await t.run(() => graph.invoke({ cents: 1000 }));
    await watchOver(t.ledger).catchUp();
    const findings: any[] = [];
    for await (const finding of listFindings(t.ledger, {})) findings.push(finding);
    expect(t.warnings).toEqual([]);
    return findings;
  }

  const nodes = {
    pricing: ({ cents }) => ({ cents: cents + 200 }),
    discounts: ({ cents }) => new graphs.Command({ update: { cents: cents - 100 } }),
  };

  it.each([0, 500])('shows an update that a parallel node lost, starting %i ms late', async (lateMs) => {
    const findings = await findingsOf(
      [
        [null, 'pricing'],
        [null, 'discounts'],
      ],
      nodes,
      lateMs,
    );

    expect(findings.filter(({ kind }) => kind !== 'split-brain')).toMatchObject([
      { kind: 'stale-write', detail: { basedOn: 1, found: 2 } },
    ]);
  });

  it('shows nothing when the same nodes take turns', async () => {
    expect(
      await findingsOf(
        [
          [null, 'pricing'],
          ['pricing', 'discounts'],
        ],
        nodes,
      ),
    ).toEqual([]);
  });
});
