import { AIMessage } from '@langchain/core/messages';
import { fakeModel } from '@langchain/core/testing';
import { Command } from '@langchain/langgraph';
import { crew } from '../examples/langchain.js';

export * as graphs from '@langchain/langgraph';
export { ToolNode } from '@langchain/langgraph/prebuilt';
export { govern } from 'agent-custody/langchain';
export * as langchain from 'langchain';
export { z } from 'zod';

export const passing = { kind: 'delegation', tool: 'ask_payments', args: { task: 'Refund it.' } };

export function model(script, agent) {
  const answer = (messages) => {
    for (const { type, tool_call_id, text } of messages) if (type === 'tool') script.hear(tool_call_id, text);
    const tool_calls = script.next(agent);
    const usage_metadata = { input_tokens: 11, output_tokens: 3, total_tokens: 14 };
    return new AIMessage({ content: tool_calls.length > 0 ? '' : 'Done.', tool_calls, usage_metadata });
  };
  const fake = fakeModel();
  for (let turn = 0; turn < 10; turn++) fake.respond(answer);
  // The fake has no settings, and `bindTools` makes a new one.
  Object.getPrototypeOf(fake).invocationParams = () => ({ model: 'scripted', temperature: 0.2, seed: 7 });
  return fake;
}

export function driving(build) {
  return (custody, script, shop) => {
    const support = build(custody, { support: model(script, 'support'), payments: model(script, 'payments') }, shop);
    const go = async (input, { stream, signal }: any = {}) => {
      const config = { configurable: { thread_id: 'thread' }, signal };
      if (stream) for await (const _ of await support.stream(input, { ...config, streamMode: 'messages' }));
      const paused = !stream && (await support.invoke(input, config)).__interrupt__;
      return paused ? support.checkpointer : undefined;
    };
    return {
      start: (options) => go({ messages: 'Refund order a17.' }, options),
      resume(checkpointer, options) {
        support.checkpointer = checkpointer;
        return go(new Command({ resume: true }), options);
      },
    };
  };
}

export const drive = driving(crew);
