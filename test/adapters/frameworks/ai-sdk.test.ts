import { expect, it } from 'vitest';
import { revoke } from '../../../src/operations/orders.js';
import { script } from '../../peers/frameworks/hosts/script.js';
import { FREE, load, lookUp, office, refund, withFrameworks } from './support.js';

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

  it('refuses a model that is only named', async () => {
    const t = await office();

    expect(() => govern(t.custody, { agent: 'support' }, { model: 'some/model' })).toThrow(
      "Give the provider's object",
    );
  });
});
