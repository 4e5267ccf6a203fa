import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { parseIfJson } from '../otlp/attributes.js';

/** `content` is the message's text. What is not text stands beside it, and so do the source's other members. */
export type ChatMessage = JsonObject & {
  readonly role: string;
  readonly content: string;
  readonly reasoning?: string;
};

const ROLES = new Map<string, string>([
  ['human', 'user'],
  ['ai', 'assistant'],
  ['model', 'assistant'],
  ...['user', 'assistant', 'system', 'tool'].map((role) => [role, role] as const),
]);
/** Members under which Gemini and Bedrock put a call, in a part that has no type. */
const CALL_MEMBERS = ['function_call', 'functionCall', 'toolUse'];
const TEXT_PARTS: readonly unknown[] = [undefined, 'text', 'input_text', 'output_text'];
const REASONING_PARTS: readonly unknown[] = ['reasoning', 'thinking'];
const CALL_PARTS: readonly unknown[] = ['tool_call', 'tool-call', 'tool_use'];

/** Text, a message, a list of them or a request that holds them, in any vocabulary. `role` is for those that name none. */
export function toMessages(value: Json | undefined, role: string): ChatMessage[] {
  if (value === undefined || value === null) return [];
  const parsed = parseIfJson(value);
  if (role === 'user' && isObject(parsed)) {
    const listed = [parsed.messages, parsed.contents, parsed.input].find(Array.isArray);
    const system = parsed.system ?? (isObject(parsed.config) ? parsed.config.system_instruction : undefined);
    if (listed || parsed.prompt !== undefined) {
      const turns = asList(listed ?? parsed.prompt).flatMap((item) => (isBatch(item) ? item : [item]));
      return [
        ...asList(system).map((item) => toMessage(item, 'system')),
        ...turns.map((item) => toMessage(item, role)),
      ];
    }
  }
  if (areParts(asList(parsed))) return [toMessage({ content: parsed }, role)];
  const items = asList(isObject(parsed) ? messagesInResponse(parsed) : parsed).map(plainMessage);
  const structured = items.every(looksLikeMessage) || (typeof value !== 'string' && Array.isArray(value));
  return structured ? items.map((item) => toMessage(item, role)) : [toMessage({ content: value }, role)];
}

/** LangChain gives a model a list of conversations. */
function isBatch(item: Json): item is readonly Json[] {
  return Array.isArray(item) && item.every(isObject);
}

/** A message's content without the message, such as the `content` of Anthropic's response. */
function areParts(items: readonly Json[]): boolean {
  const isCall = (item: Json): boolean => isObject(item) && CALL_MEMBERS.some((member) => isObject(item[member]));
  const isTyped = (item: Json): boolean => isObject(item) && item.type !== undefined && isKnownPart(item);
  return !items.some(looksLikeMessage) && items.some((item) => isTyped(item) || isCall(item));
}

/** The messages in a whole response of OpenAI, Gemini or Bedrock, or else the value itself. */
function messagesInResponse(response: JsonObject): Json {
  const { choices, candidates, object, output, content } = response;
  if (Array.isArray(choices) && choices.every(looksLikeMessage)) return choices;
  if (object === 'response' && Array.isArray(output)) return output;
  if (isObject(output) && isObject(output.message)) return output.message;
  if (Array.isArray(candidates)) return candidates.map((item) => (isObject(item) ? (item.content ?? item) : item));
  return response.role === undefined && isObject(content) && Array.isArray(content.parts) ? content : response;
}

/** Gives a `role` to the messages that have it in another way. Anything else stays as it is. */
export function plainMessage(given: Json): Json {
  // LangChain takes pairs, and Monocle writes JSON text whose only member is named after the role.
  const parsed = typeof given === 'string' && given.startsWith('{"') ? parseIfJson(given) : given;
  const pairs = isObject(parsed) ? Object.entries(parsed) : [parsed];
  const [role, content] = pairs.length === 1 && Array.isArray(pairs[0]) && pairs[0].length === 2 ? pairs[0] : [];
  if (typeof role === 'string' && ROLES.has(role) && typeof content === 'string') return { role, content };
  if (!isObject(given) || given.role !== undefined) return given;
  const { type, ...members } = [given.kwargs, given.data].find(isObject) ?? given;
  if (ROLES.has(type as string) && members.content !== undefined) return { role: type, ...members };
  // OpenAI's Responses list calls, results and reasoning beside the messages, and any-agent lists calls alone.
  if (type === 'function_call' || 'tool.name' in given) return { role: 'assistant', tool_calls: [given] };
  if (type === 'function_call_output') return { role: 'tool', tool_call_id: given.call_id, content: given.output };
  return typeof type === 'string' && /^reasoning$|_call$/.test(type) ? { role: 'assistant', parts: [given] } : given;
}

export function toMessage(item: Json, defaultRole: string): ChatMessage {
  const message = plainMessage(unwrap(item, 'message'));
  const { role, content, contents, parts, tool_calls, toolCalls, reasoning, ...rest } = isObject(message)
    ? message
    : ({ content: message } as JsonObject);
  const raw = isObject(rest.additional_kwargs) ? rest.additional_kwargs.tool_calls : undefined;
  const texts: string[] = [];
  const thoughts = typeof reasoning === 'string' ? [reasoning] : [];
  const calls = asList(parseIfJson(tool_calls ?? toolCalls ?? raw)).map(toToolCall);
  const others: Json[] = [];
  for (const wrapped of [content, contents, parts].flatMap(asParts)) {
    const part = unwrap(wrapped, 'message_content');
    const type = isObject(part) ? part.type : undefined;
    const text = isObject(part) ? (part.content ?? part.text ?? part.thinking) : part;
    const call = isObject(part) ? CALL_MEMBERS.map((member) => part[member]).find(isObject) : undefined;
    if (typeof text === 'string' && TEXT_PARTS.includes(type)) texts.push(text);
    else if (typeof text === 'string' && REASONING_PARTS.includes(type)) thoughts.push(text);
    else if (CALL_PARTS.includes(type)) calls.push(toToolCall(part));
    else if (call) calls.push(toToolCall(call));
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
  const name = target.name ?? target.toolName ?? target['tool.name'];
  if (name === undefined) return call;
  const id = call.call_id ?? call.id ?? call.toolCallId ?? call.toolUseId;
  const given = parseIfJson(target.arguments ?? target.args ?? target.input ?? target['tool.args']);
  return { name, ...(id !== undefined && { id }), ...(given !== undefined && { arguments: given }) };
}

/** OpenInference puts each item's members under the name of its type, and so does a GenAI choice. */
function unwrap(item: Json, type: string): Json {
  if (!isObject(item) || !isObject(item[type])) return item;
  const { [type]: inner, ...outer } = item;
  return { ...outer, ...(inner as JsonObject) };
}
