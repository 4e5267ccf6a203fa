import { Agent, type Model, tool } from '@openai/agents';
import type { Custody } from 'agent-custody';
import { govern } from 'agent-custody/openai-agents';
import { z } from 'zod';
import type { Shop } from './shop.js';

export function crew(custody: Custody, models: Record<'support' | 'payments', Model>, shop: Shop) {
  const order = z.string().toUpperCase();
  const lookUp = tool({
    name: 'look_up',
    description: 'Find an order',
    parameters: z.object({ order }),
    execute: shop.lookUp,
  });
  const refund = tool({
    name: 'refund',
    description: 'Refund an order',
    parameters: z.object({ order, cents: z.number() }),
    execute: shop.refund,
  });
  const modelSettings = { temperature: 0.2, providerData: { seed: 7 } };

  // #region docs
  const payments = new Agent({ name: 'payments', model: models.payments, tools: [refund] });
  const tools = [lookUp, refund];
  const support = new Agent({ name: 'support', model: models.support, modelSettings, tools, handoffs: [payments] });
  govern(custody, support);
  // #endregion
  return support;
}
