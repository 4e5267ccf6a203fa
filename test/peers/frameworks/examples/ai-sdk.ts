import type { Custody } from 'agent-custody';
import { govern } from 'agent-custody/ai-sdk';
import { type LanguageModel, ToolLoopAgent, tool } from 'ai';
import { z } from 'zod';
import type { Shop } from './shop.js';

export function crew(
  custody: Custody,
  models: Record<'support' | 'payments', Exclude<LanguageModel, string>>,
  shop: Shop,
) {
  const order = z.string().toUpperCase();
  const look_up = tool({ inputSchema: z.object({ order }), execute: shop.lookUp });
  const refund = tool({ inputSchema: z.object({ order, cents: z.number() }), execute: shop.refund });

  // #region docs
  const payments = new ToolLoopAgent(
    govern(custody, { agent: 'payments' }, { model: models.payments, tools: { refund } }),
  );
  const ask_payments = tool({
    inputSchema: z.object({ task: z.string() }),
    execute: async ({ task }, { abortSignal }) => (await payments.generate({ prompt: task, abortSignal })).text,
  });
  const settings = { model: models.support, tools: { look_up, refund, ask_payments }, temperature: 0.2, seed: 7 };
  const support = new ToolLoopAgent(
    govern(custody, { agent: 'support', delegates: { ask_payments: 'payments' } }, settings),
  );
  // #endregion
  return support;
}
