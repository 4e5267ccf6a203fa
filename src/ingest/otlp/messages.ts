import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { parseIfJson } from './attributes.js';

/** `content` is the message's text. What is not text stands beside it, and so do the source's other members. */
export type ChatMessage = JsonObject & {
  readonly role: string;
  readonly content: string;
  readonly reasoning?: string;
};

const ROLES = new Map([
  ['human', 'user'],
  ['ai', 'assistant'],
  ['model', 'assistant'],
]);
const TEXT_PARTS: readonly unknown[] = [undefined, 'text', 'input_text', 'output_text'];
const REASONING_PARTS: readonly unknown[] = ['reasoning', 'thinking'];
const CALL_PARTS: readonly unknown[] = ['tool_call', 'tool-call', 'tool_use'];

/** Text, a message, a list of them or a request that holds them, in any vocabulary. `role` is for those that name none. */
export function toMessages(value: Json | undefined, role: string): ChatMessage[] {
  if (value === undefined || value === null) return [];
  const parsed = parseIfJson(value);
  if (role === 'user' && isObject(parsed) && (Array.isArray(parsed.messages) || parsed.prompt !== undefined)) {
    const turns = asList(parsed.messages ?? parsed.prompt).map((item) => toMessage(item, role));
    return [...asList(parsed.system).map((item) => toMessage(item, 'system')), ...turns];
  }
  const items = asList(parsed);
  const structured = items.every(looksLikeMessage) || (typeof value !== 'string' && Array.isArray(value));
  return structured ? items.map((item) => toMessage(item, role)) : [toMessage({ content: value }, role)];
}

export function toMessage(item: Json, defaultRole: string): ChatMessage {
  const message = unwrap(item, 'message');
  const { role, content, contents, parts, tool_calls, toolCalls, reasoning, ...rest } = isObject(message)
    ? message
    : ({ content: message } as JsonObject);
  const texts: string[] = [];
  const thoughts = typeof reasoning === 'string' ? [reasoning] : [];
  const calls = asList(parseIfJson(tool_calls ?? toolCalls)).map(toToolCall);
  const others: Json[] = [];
  for (const wrapped of [content, contents, parts].flatMap(asParts)) {
    const part = unwrap(wrapped, 'message_content');
    const type = isObject(part) ? part.type : undefined;
    const text = isObject(part) ? (part.content ?? part.text ?? part.thinking) : part;
    if (typeof text === 'string' && TEXT_PARTS.includes(type)) texts.push(text);
    else if (typeof text === 'string' && REASONING_PARTS.includes(type)) thoughts.push(text);
    else if (CALL_PARTS.includes(type)) calls.push(toToolCall(part));
    else others.push(part);
  }
  return {
    role: typeof role === 'string' ? (ROLES.get(role) ?? role) : defaultRole,
    content: texts.join('\n'),
    ...rest,
    ...(thoughts.length > 0 && { reasoning: thoughts.join('\n') }),
    ...(calls.length > 0 && { toolCalls: calls }),
    ...(others.length > 0 && { parts: others }),
  };
}

export function asList(value: Json | undefined): readonly Json[] {
  if (value === undefined || value === null) return [];
  return Array.isArray(value) ? value : [value];
}

export function looksLikeMessage(item: Json): boolean {
  return isObject(item) && (typeof item.role === 'string' || Array.isArray(item.parts) || isObject(item.message));
}

/** An attribute cannot hold a list of objects in every SDK, so a message's parts often come as JSON text. */
function asParts(content: Json | undefined): readonly Json[] {
  if (typeof content !== 'string' || !/^\[\s*\{/.test(content)) return asList(content);
  const parts = asList(parseIfJson(content));
  return parts.some(isKnownPart) ? parts : [content];
}

function isKnownPart(part: Json): boolean {
  if (!isObject(part)) return false;
  if (part.type === undefined) return typeof part.text === 'string' && Object.keys(part).length === 1;
  return TEXT_PARTS.includes(part.type) || CALL_PARTS.includes(part.type);
}

function toToolCall(item: Json): Json {
  const call = unwrap(item, 'tool_call');
  if (!isObject(call)) return call;
  const target = isObject(call.function) ? call.function : call;
  const name = target.name ?? target.toolName;
  if (name === undefined) return call;
  const id = call.id ?? call.toolCallId;
  const given = parseIfJson(target.arguments ?? target.args ?? target.input);
  return { name, ...(id !== undefined && { id }), ...(given !== undefined && { arguments: given }) };
}

/** OpenInference puts each item's members under the name of its type, and so does a GenAI choice. */
function unwrap(item: Json, type: string): Json {
  if (!isObject(item) || !isObject(item[type])) return item;
  const { [type]: inner, ...outer } = item;
  return { ...outer, ...(inner as JsonObject) };
}
