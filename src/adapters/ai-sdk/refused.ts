import type { ToolGate } from '../framework/tool-gate.js';

interface Message {
  readonly role: string;
  readonly content: string | readonly Part[];
}

interface Part {
  readonly type: string;
  readonly toolCallId?: string;
  readonly toolName?: string;
  readonly input?: unknown;
  readonly output?: { readonly type: string };
}

/** The SDK tells no hook of a person's "no". It first shows in the next prompt, as the call's result. */
export async function withdrawRefused(gate: ToolGate, prompt: unknown): Promise<void> {
  const messages = prompt as readonly Message[];
  const start = messages.findLastIndex(({ role }) => role === 'assistant');
  const parts = messages.slice(start).flatMap(({ content }) => (typeof content === 'string' ? [] : content));
  const refused = parts.filter(({ output }) => output?.type === 'execution-denied').map(({ toolCallId }) => toolCallId);
  for (const { type, toolCallId, toolName = '', input } of parts) {
    if (type === 'tool-call' && refused.includes(toolCallId)) {
      await gate.withdraw({ tool: toolName, arguments: input, callId: toolCallId });
    }
  }
}
