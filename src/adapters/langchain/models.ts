import type { ReportedModelCall } from '../framework/model-calls.js';
import type { ToolGate } from '../framework/tool-gate.js';
import type { Message } from './host.js';

type InvocationParams = Readonly<Record<string, unknown>> | undefined;
type StartedCall = Pick<ReportedModelCall, 'model' | 'temperature' | 'seed' | 'prompt'>;

interface LlmResult {
  readonly generations: readonly (readonly { readonly text: string; readonly message?: Message }[])[];
}

/** By LangChain's id for the call. One map for all recorders, since a call can inherit several. */
const requests = new Map<string, StartedCall>();

/** A callback handler. LangChain waits for it, so that a decision is in the ledger before its actions. */
export function recorder(gate: ToolGate) {
  return {
    name: 'custody',
    awaitHandlers: true,
    handleChatModelStart(
      _model: unknown,
      [messages = []]: readonly (readonly Message[])[],
      id: string,
      _parent: unknown,
      extra?: { readonly invocation_params?: InvocationParams },
      _tags?: unknown,
      metadata?: InvocationParams,
    ): void {
      const sent = extra?.invocation_params;
      requests.set(id, {
        model: metadata?.ls_model_name ?? sent?.model,
        temperature: metadata?.ls_temperature ?? sent?.temperature,
        seed: sent?.seed,
        prompt: messages.map(plain),
      });
    },
    async handleLLMEnd({ generations }: LlmResult, id: string): Promise<void> {
      const request = requests.get(id);
      const message = generations[0]?.[0]?.message;
      requests.delete(id);
      if (!request || !message) return;
      const { usage_metadata: usage, response_metadata: response, tool_calls: calls = [] } = message;
      await gate.recordModelCall({
        ...request,
        model: response?.model_name ?? response?.model ?? request.model,
        inputTokens: usage?.input_tokens,
        outputTokens: usage?.output_tokens,
        output: plain(message),
        toolCalls: calls.map(({ id, name, args }) => ({ id, tool: name, input: args })),
      });
    },
    handleLLMError(_error: unknown, id: string): void {
      requests.delete(id);
    },
  };
}

function plain({ type, name, content, tool_calls: calls, tool_call_id: toolCallId }: Message): object {
  return { role: type, name, content, toolCalls: calls?.length ? calls : undefined, toolCallId };
}
