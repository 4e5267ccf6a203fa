// The SDK gives a tool of an MCP server only the result's content, whether or not the result says `isError`.
import { AsyncLocalStorage } from 'node:async_hooks';
import { mcpFailureIn } from '../framework/refusal.js';
import type { McpServer } from './host.js';

export interface McpCall {
  failure?: string;
}

export const mcpCall = new AsyncLocalStorage<McpCall>();

const watched = new WeakSet<McpServer>();

/** From now on, the server notes a failed result in the `mcpCall` within which it was called. */
export function watchFailures(server: McpServer): void {
  if (watched.has(server)) return;
  watched.add(server);
  for (const method of ['callTool', 'callToolResult'] as const) {
    const own = server[method];
    if (!own) continue;
    server[method] = async (...args) => {
      const result = await own.apply(server, args);
      const call = mcpCall.getStore();
      // `callTool` gives the list of content, with the result's other fields set on it.
      const whole = Array.isArray(result) ? { content: result, isError: Object(result).isError } : result;
      if (call) call.failure = mcpFailureIn(whole);
      return result;
    };
  }
}
