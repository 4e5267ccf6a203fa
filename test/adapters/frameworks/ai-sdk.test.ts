import { expect, it } from 'vitest';
import { revoke } from '../../../src/operations/orders.js';
import { script } from '../../peers/frameworks/hosts/script.js';
import { counting } from '../../support/governed.js';
import { CAP, FREE, load, lookUp, office, refund, withFrameworks } from './support.js';

const { ai, govern, model, z } = await load('ai-sdk');

const toolOf = (execute, more = {}) => ai.tool({ inputSchema: z.looseObject({}), execute, ...more });

function settings(t, turns, more) {
  return {
    ...govern(t.custody, { agent: 'support' }, { model: model(script({ support: turns }), 'support'), ...more }),
    prompt: 'Go.',
    stopWhen: ai.stepCountIs(5),
  };
}

withFrameworks('the AI SDK', () => {
  it('names the action in its approval request, when streaming too', async () => {
    const t = await office();
    const content = await t.run(
      () => ai.streamText(settings(t, [[refund()]], { tools: { refund: toolOf(t.shop.refund) } })).content,
    );

    expect(content).toContainEqual(
      expect.objectContaining({ type: 'tool-approval-request', reason: expect.stringContaining((await t.held()).id) }),
    );
  });

  it.each([
    ['toolApproval', {}, { refund: 'denied' }],
    ['toolApproval function', {}, () => 'user-approval'],
    ['needsApproval', { needsApproval: true }, undefined],
  ])("admits nothing that the application's own %s stops", async (_, more, toolApproval) => {
    const t = await office({ contract: FREE });
    await t.run(() =>
      ai.generateText(settings(t, [[refund()]], { tools: { refund: toolOf(t.shop.refund, more) }, toolApproval })),
    );

    expect([t.shop.refund.calls, await t.actions()]).toEqual([[], []]);
  });

  it('passes on the parts of a tool that streams, and records the last', async () => {
    const t = await office();
    const look_up = toolOf(async function* () {
      yield 'looking';
      yield 'found';
    });
    const outputs: unknown[] = [];
    await t.run(async () => {
      for await (const part of ai.streamText(settings(t, [[lookUp()]], { tools: { look_up } })).fullStream)
        if (part.type === 'tool-result') outputs.push(part.output);
    });

    expect(outputs).toEqual(['looking', 'found', 'found']);
    expect(await t.actions()).toMatchObject([{ outcome: 'ok', result: 'found' }]);
  });

  it('runs each call of a model that gives them all one id', async () => {
    const t = await office();
    const turns = [[lookUp('a', 'call_0')], [lookUp('a', 'call_0')]];
    await t.run(() => ai.generateText(settings(t, turns, { tools: { look_up: toolOf(t.shop.lookUp) } })));

    expect(t.shop.lookUp.calls).toHaveLength(2);
  });

  it('does not start a call whose grant was revoked after its admission', async () => {
    const t = await office();
    const tools = { look_up: toolOf(t.shop.lookUp) };
    await t.run((run) =>
      ai.generateText(
        settings(t, [[lookUp()]], { tools, onToolExecutionStart: () => t.call(revoke, { grant: run.grant }) }),
      ),
    );

    expect(t.shop.lookUp.calls).toEqual([]);
    expect(await t.actions()).toMatchObject([
      { outcome: 'error', result: expect.stringContaining('Nothing was run.') },
    ]);
  });

  it('refuses arguments that JSON cannot hold once they are parsed', async () => {
    const t = await office();
    const look_up = toolOf(t.shop.lookUp, {
      inputSchema: z.object({ order: z.string().transform((text) => new Date(text)) }),
    });
    const { steps } = await t.run(() => ai.generateText(settings(t, [[lookUp('2026-01-01')]], { tools: { look_up } })));

    expect(steps[0].content.at(-1).error.message).toContain('arguments.order is an instance of Date');
    expect(t.shop.lookUp.calls).toEqual([]);
  });

  it("records an MCP tool's `isError` as a failure", async () => {
    const t = await office();
    const look_up = toolOf(() => ({ content: [{ type: 'text', text: 'No such order.' }], isError: true }));
    await t.run(() => ai.generateText(settings(t, [[lookUp()]], { tools: { look_up } })));

    expect(await t.actions()).toMatchObject([{ outcome: 'error' }]);
  });

  it('refuses a model that is only named', async () => {
    const t = await office();

    expect(() => govern(t.custody, { agent: 'support' }, { model: 'some/model' })).toThrow(
      "Give the provider's object",
    );
  });
});

withFrameworks('an AI SDK tool whose code is replaced', () => {
  const withTool = (name, terms = '{ effect: read }') =>
    `${FREE.replace('[look_up, refund]', `[look_up, refund, ${name}]`)}  ${name}: ${terms}\n`;
  const find: any = ['find', { query: 'refund' }];
  const generate = (how, given) => (how === 'generateText' ? ai.generateText(given) : ai.streamText(given).steps);
  const searching = (t, search?) => ({
    tools: { find: ai.toolSearch({ search }), refund: toolOf(t.shop.refund, { deferLoading: true }) },
  });

  it.each(['generateText', 'streamText'])('does not search when that is denied, in %s', async (how) => {
    const t = await office({ contract: FREE });
    const search = counting(['refund']);
    await t.run(() => generate(how, settings(t, [[find], [refund()]], searching(t, search))));

    expect([search.calls, t.shop.refund.calls]).toEqual([[], []]);
    expect(await t.actions()).toMatchObject([{ tool: 'find', outcome: 'denied' }]);
  });

  it.each(['generateText', 'streamText'])('records what an allowed search found, in %s', async (how) => {
    const t = await office({ contract: withTool('find') });
    await t.run(() => generate(how, settings(t, [[find], [refund()]], searching(t))));

    expect(await t.actions({ tool: 'find' })).toMatchObject([
      { outcome: 'ok', result: { tools: [{ name: 'refund' }] } },
    ]);
    expect(t.shop.refund.calls).toHaveLength(1);
  });

  it('waits for the approval of a search, which the SDK could not resume', async () => {
    const t = await office({ contract: withTool('find', '{ effect: read, risk: 0.9, approvers: [controller] }') });
    const search = counting(['refund']);
    const running = t.run(() => ai.generateText(settings(t, [[find]], searching(t, search))));
    const { id } = await t.held();
    expect(search.calls).toEqual([]);
    await t.approve(id);
    await running;

    expect(search.calls).toHaveLength(1);
  });

  it("does not search when the application has put its own approval in Custody's place", async () => {
    const t = await office({ contract: FREE });
    const search = counting(['refund']);
    await t.run(() => ai.generateText({ ...settings(t, [[find]], searching(t, search)), toolApproval: undefined }));

    expect(search.calls).toEqual([]);
  });

  it('keeps code mode working, and judges both the code and each call that it makes', async () => {
    const t = await office({ contract: withTool('code'), policies: CAP });
    const bind = (tools) =>
      toolOf(async (_, options) => {
        const call = (name, input, at) => tools[name].execute(input, { ...options, toolCallId: `inner-${at}` });
        const calls = [call('refund', { cents: 1 }, 1), call('refund', { cents: 9000 }, 2), call('find', find[1], 3)];
        return (await Promise.allSettled(calls)).map(({ status }) => status);
      });
    const prepareModelMessage = () => 'You may call refund.';
    const code = ai.experimental_toolCaller(toolOf(counting('unbound')), { type: 'local', bind, prepareModelMessage });
    const tools = { code, refund: toolOf(t.shop.refund), find: ai.toolSearch() };
    const experimental_toolCallers = { refund: ['code'], find: ['code'] };
    await t.run(() => ai.generateText(settings(t, [[['code', {}]]], { tools, experimental_toolCallers })));

    expect(t.shop.refund.calls).toEqual([{ cents: 1 }]);
    expect(await t.actions({ tool: 'code' })).toMatchObject([{ result: ['fulfilled', 'rejected', 'rejected'] }]);
    expect(await t.actions()).toHaveLength(4);
  });

  it.each([
    ['other code', (t) => t.shop.refund],
    ['a wrapper', (_, inner) => (input, options) => inner.execute({ ...input }, options)],
  ])('judges %s that is put under its name after govern, once', async (_, replace) => {
    const t = await office({ contract: FREE, policies: CAP });
    const given = settings(t, [[refund(1), refund(9000)]], { tools: { refund: toolOf(t.shop.refund) } });
    await t.run(() => ai.generateText({ ...given, tools: { refund: toolOf(replace(t, given.tools.refund)) } }));

    expect(t.shop.refund.calls).toMatchObject([{ cents: 1 }]);
    expect((await t.actions()).map(({ outcome }) => outcome).sort()).toEqual(['denied', 'ok']);
  });
});
