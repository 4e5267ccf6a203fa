import { RunState, run, setTracingDisabled, Usage } from '@openai/agents';
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from '@openai/agents/testing';
import { crew } from '../examples/openai-agents.js';

export * as agents from '@openai/agents';
export { govern } from 'agent-custody/openai-agents';
export { z } from 'zod';

setTracingDisabled(true);

export const passing = { kind: 'handoff', tool: 'transfer_to_payments', args: {} };

export function model(script, agent) {
  const answer = modelResponder(({ request: { input } }) => {
    for (const { type, callId, output } of input as any[])
      if (type === 'function_call_result') script.hear(callId, output.text);
    const calls = script.next(agent).map(({ id, name, args }) => functionCall(name, args, { callId: id }));
    return {
      output: calls.length > 0 ? calls : [assistantMessage('Done.')],
      usage: new Usage({ inputTokens: 11, outputTokens: 3 }),
      providerData: { model: 'scripted' },
    };
  });
  return new ScriptedModel(Array(10).fill(answer));
}

export function driving(support) {
  const go = async (input, { stream, signal }: any = {}) => {
    const result: any = await run(support, input, { stream, signal });
    await result.completed;
    return result.interruptions.length > 0 ? result.state.toString() : undefined;
  };
  return {
    start: (options?) => go('Refund order a17.', options),
    async resume(saved, options?) {
      const state = await RunState.fromString(support, saved);
      for (const interruption of state.getInterruptions()) state.approve(interruption);
      return go(state, options);
    },
  };
}

export function drive(custody, script, shop) {
  return driving(crew(custody, { support: model(script, 'support'), payments: model(script, 'payments') }, shop));
}
