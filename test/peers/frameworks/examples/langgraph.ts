import type { BaseChatModel } from '@langchain/core/language_models/chat_models';
import { type AIMessage, HumanMessage } from '@langchain/core/messages';
import { tool } from '@langchain/core/tools';
import { END, MemorySaver, MessagesAnnotation, START, StateGraph } from '@langchain/langgraph';
import { ToolNode, toolsCondition } from '@langchain/langgraph/prebuilt';
import type { Custody } from 'agent-custody';
import { govern } from 'agent-custody/langchain';
import { z } from 'zod';
import type { Shop } from './shop.js';

type State = typeof MessagesAnnotation.State;

export function crew(custody: Custody, models: Record<'support' | 'payments', BaseChatModel>, shop: Shop) {
  const order = z.string().toUpperCase();
  const lookUp = tool(shop.lookUp, { name: 'look_up', schema: z.object({ order }) });
  const refund = tool(shop.refund, { name: 'refund', schema: z.object({ order, cents: z.number() }) });
  const ask = (model: BaseChatModel) => async (state: State) => ({ messages: [await model.invoke(state.messages)] });
  const lastCall = ({ messages }: State) => (messages.at(-1) as AIMessage).tool_calls?.[0];
  const taskIn = (state: State) => ({ messages: [new HumanMessage(lastCall(state)?.args.task)] });
  const route = (state: State) => (lastCall(state)?.name === 'ask_payments' ? 'payments' : toolsCondition(state));

  // #region docs
  const gate = govern(custody);
  const payments = new StateGraph(MessagesAnnotation)
    .addNode('model', ask(models.payments))
    .addNode('tools', new ToolNode(gate.tools([refund])))
    .addEdge(START, 'model')
    .addConditionalEdges('model', toolsCondition, ['tools', END])
    .addEdge('tools', 'model')
    .compile();
  const askPayments = gate.node('payments', (state: State) => payments.invoke(taskIn(state)));
  const support = new StateGraph(MessagesAnnotation)
    .addNode('model', ask(models.support))
    .addNode('tools', new ToolNode(gate.tools([lookUp, refund])))
    .addNode('payments', askPayments)
    .addEdge(START, 'model')
    .addConditionalEdges('model', route, ['tools', 'payments', END])
    .addEdge('tools', 'model')
    .compile({ checkpointer: new MemorySaver() })
    .withConfig({ callbacks: gate.callbacks });
  // #endregion
  return support;
}
