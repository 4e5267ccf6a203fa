import { expect, it } from 'vitest';
import { script } from '../../peers/frameworks/hosts/script.js';
import { load, office, refund, withFrameworks } from './support.js';

const [vercel, openai] = await Promise.all([load('ai-sdk'), load('openai-agents')]);

withFrameworks("a person's no in the framework's own approval step", () => {
  it('withdraws the call in the AI SDK', async () => {
    const { ai, govern, model, z } = vercel;
    const t = await office();
    const tools = { refund: ai.tool({ inputSchema: z.looseObject({}), execute: t.shop.refund }) };
    const models = script({ support: [[refund()]] });
    const settings = govern(t.custody, { agent: 'support' }, { model: model(models, 'support'), tools });
    await t.run(async () => {
      const asked = { role: 'user', content: 'Go.' };
      const { content, response } = await ai.generateText({ ...settings, messages: [asked] });
      const { approvalId } = content.find(({ type }) => type === 'tool-approval-request');
      const no = { role: 'tool', content: [{ type: 'tool-approval-response', approvalId, approved: false }] };
      expect(await t.actions()).toMatchObject([{ outcome: 'pending' }]);
      await ai.generateText({ ...settings, messages: [asked, ...response.messages, no] });
    });

    expect([t.shop.refund.calls, await t.actions()]).toMatchObject([[], [{ outcome: 'denied' }]]);
  });

  it.each([false, true])('withdraws the call in OpenAI Agents (from a stored state: %s)', async (isStored) => {
    const { agents, govern, model, z } = openai;
    const t = await office();
    const models = script({ support: [[refund()]] });
    const parameters = z.object({ order: z.string(), cents: z.number() });
    const tools = [agents.tool({ name: 'refund', description: 'refund', parameters, execute: t.shop.refund })];
    const build = () =>
      govern(t.custody, new agents.Agent({ name: 'support', model: model(models, 'support'), tools }));
    await t.run(async () => {
      const first = build();
      const paused = await agents.run(first, 'Go.');
      const agent = isStored ? build() : first;
      const state = isStored ? await agents.RunState.fromString(agent, paused.state.toString()) : paused.state;
      expect(await t.actions()).toMatchObject([{ outcome: 'pending' }]);
      state.reject(state.getInterruptions()[0]);
      await agents.run(agent, state);
    });

    expect([t.shop.refund.calls, await t.actions()]).toMatchObject([[], [{ outcome: 'denied' }]]);
  });
});
