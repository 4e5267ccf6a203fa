// What a tool's result says of its call. Many hosts end a span well, and put a failure or a pause in the result.

import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { textIn } from '../fields.js';
import { parseIfJson } from '../otlp/attributes.js';
import { parseIfLiteral } from './python-literal.js';

export interface ToolResult {
  /** Without the host's envelope. */
  readonly result?: Json;
  readonly callId?: string;
  readonly says?: 'error' | 'denied' | 'waiting';
}

const ADK_ERRORS = new Map<unknown, ToolResult['says']>([
  ['This tool call requires confirmation, please approve or reject.', 'waiting'],
  ['This tool call is rejected.', 'denied'],
]);
/** How Python prints MCP's result and LangChain's message, when they are failures. */
const PRINTED_FAILURE = /\b(?:isError=True|is_error=True|status='error')\)?$/;

export function readResult(recorded: Json | undefined): ToolResult {
  const value = parseIfJson(recorded);
  if (!isObject(value)) return { result: value, says: verdictIn(value) };
  const message = [value.data, value.kwargs, value].find((item) => isObject(item) && 'tool_call_id' in item);
  if (isObject(message) && 'content' in message) {
    const { content, artifact, status, tool_call_id: id } = message;
    const result = artifact ? { content, artifact } : parseIfJson(content);
    return { result, callId: textIn(id), says: status === 'error' ? 'error' : verdictIn(result) };
  }
  const isOfAdk = Object.keys(value).sort().join() === 'id,name,response';
  const result = isOfAdk ? value.response : value;
  return { result, callId: isOfAdk ? textIn(value.id) : undefined, says: verdictIn(result) };
}

function verdictIn(result: Json | undefined): ToolResult['says'] {
  if (typeof result === 'string' && PRINTED_FAILURE.test(result.slice(-40))) return 'error';
  const value = typeof result === 'string' && result.startsWith("{'") ? parseIfLiteral(result) : result;
  if (!isObject(value)) return undefined;
  // The AI SDK's two ways to write a call that was refused approval.
  const isRefusal = value.denied === true && Object.keys(value).every((key) => key === 'denied' || key === 'reason');
  if (isRefusal || value.type === 'execution-denied') return 'denied';
  if (Object.keys(value).length === 1 && textIn(value.error)) return ADK_ERRORS.get(value.error) ?? 'error';
  return isFailure(value) || (isObject(value.result) && isFailure(value.result)) ? 'error' : undefined;
}

/** A bare `status` may describe what the tool looked up, so it counts only beside ADK's `error_message`. */
function isFailure({ isError, is_error, type, status, error_message }: JsonObject): boolean {
  const isTyped = type === 'error-text' || type === 'error-json';
  return isError === true || is_error === true || isTyped || (status === 'error' && error_message !== undefined);
}
