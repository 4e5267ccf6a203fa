import { simulateReadableStream } from 'ai';
import { MockLanguageModelV4 } from 'ai/test';
import { crew } from '../examples/ai-sdk.js';

export { govern } from 'agent-custody/ai-sdk';
export * as ai from 'ai';
export { z } from 'zod';

export const passing = { kind: 'delegation', tool: 'ask_payments', args: { task: 'Refund it.' } };

export function model(script, agent) {
  const answer = ({ prompt }): any => {
    for (const { content } of prompt.filter(({ role }) => role === 'tool'))
      for (const { toolCallId, output } of content) script.hear(toolCallId, textOf(output));
    const calls = script.next(agent).map(({ id, name, args }) => ({
      type: 'tool-call',
      toolCallId: id,
      toolName: name,
      input: JSON.stringify(args),
    }));
    return {
      content: calls.length > 0 ? calls : [{ type: 'text', text: 'Done.' }],
      finishReason: { unified: calls.length > 0 ? 'tool-calls' : 'stop' },
      usage: { inputTokens: { total: 11 }, outputTokens: { total: 3 } },
      warnings: [],
    };
  };
  return new MockLanguageModelV4({
    modelId: 'scripted',
    doGenerate: async (request) => answer(request),
    async doStream(request) {
      const { content, finishReason, usage } = answer(request);
      const parts = content.flatMap((part) => (part.type === 'text' ? inPieces(part.text) : part));
      return { stream: simulateReadableStream({ chunks: [...parts, { type: 'finish', finishReason, usage }] }) };
    },
  });
}

const textOf = ({ value, reason }) => reason ?? (typeof value === 'string' ? value : JSON.stringify(value));

const inPieces = (text) => [
  { type: 'text-start', id: 'text' },
  ...[...text].map((delta) => ({ type: 'text-delta', id: 'text', delta })),
  { type: 'text-end', id: 'text' },
];

export function drive(custody, script, shop) {
  const support = crew(custody, { support: model(script, 'support'), payments: model(script, 'payments') }, shop);
  const go = async (messages, { stream, signal }: any = {}) => {
    const result = await support[stream ? 'stream' : 'generate']({ messages, abortSignal: signal });
    const requests = (await result.content).filter(({ type }) => type === 'tool-approval-request');
    if (requests.length === 0) return undefined;
    const content = requests.map(({ approvalId }: any) => ({
      type: 'tool-approval-response',
      approvalId,
      approved: true,
    }));
    return JSON.stringify([...messages, ...(await result.responseMessages), { role: 'tool', content }]);
  };
  return {
    start: (options) => go([{ role: 'user', content: 'Refund order a17.' }], options),
    resume: (saved, options) => go(JSON.parse(saved), options),
  };
}
