import type { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { MemorySaver } from '@langchain/langgraph';
import type { Custody } from 'agent-custody';
import { govern } from 'agent-custody/langchain';
import { createAgent, tool } from 'langchain';
import { z } from 'zod';
import type { Shop } from './shop.js';

export function crew(custody: Custody, models: Record<'support' | 'payments', BaseChatModel>, shop: Shop) {
  const order = z.string().toUpperCase();
  const lookUp = tool(shop.lookUp, { name: 'look_up', schema: z.object({ order }) });
  const refund = tool(shop.refund, { name: 'refund', schema: z.object({ order, cents: z.number() }) });

  // #region docs
  const gate = govern(custody, { delegates: { ask_payments: 'payments' } });
  const payments = createAgent(gate.agent({ name: 'payments', model: models.payments, tools: [refund] }));
  const askPayments = tool(async ({ task }) => (await payments.invoke({ messages: task })).messages.at(-1)?.text, {
    name: 'ask_payments',
    schema: z.object({ task: z.string() }),
  });
  const tools = [lookUp, refund, askPayments];
  const support = createAgent(
    gate.agent({ name: 'support', model: models.support, tools, checkpointer: new MemorySaver() }),
  ).withConfig({ callbacks: gate.callbacks });
  // #endregion
  return support;
}
