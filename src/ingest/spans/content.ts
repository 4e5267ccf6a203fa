import { isObject, type Json } from '../../model/json.js';
import { type Attributes, firstValue, parseIfJson, unflatten } from '../otlp/attributes.js';
import type { Span } from '../otlp/span.js';
import { asList, type ChatMessage, looksLikeMessage, plainMessage, toMessage, toMessages } from './messages.js';
import { parseIfLiteral } from './python-literal.js';
import type { SpanFacts } from './vocabulary.js';

const MESSAGE_EVENT = /^gen_ai\.(system|user|assistant|tool)\.message$/;
const INSTRUCTIONS = 'gen_ai.system_instructions';

/** Members under which frameworks pass a request to an agent, and take its answer. */
const REQUEST_MEMBERS = [
  'messages',
  'new_message',
  'input',
  'inputs',
  'query',
  'question',
  'task',
  'prompt',
  'message',
  'user_msg',
  'user_prompt',
  'kwargs',
];
const ANSWER_MEMBERS = ['messages', 'output', 'outputs', 'answer', 'raw', 'content'];
/** How far such members are followed within one another. */
const WRAPPERS = 3;

export function inputMessagesOf(facts: SpanFacts): ChatMessage[] {
  const { span } = facts;
  const holder = [span, ...span.events].find(({ attributes }) => attributes.has(INSTRUCTIONS));
  const instructions = holder?.attributes.get(INSTRUCTIONS) ?? undefined;
  const turns = firstMessages(
    () => toMessages(facts.value('inputMessages'), 'user'),
    () => flattenedMessages(span, 'llm.input_messages', 'user'),
    () => flattenedMessages(span, 'gen_ai.prompt', 'user'),
    () => eventMessages(facts, (name) => MESSAGE_EVENT.exec(name)?.[1]),
  );
  if (instructions === undefined) return turns;
  const parsed = parseIfJson(instructions);
  return [toMessage({ parts: Array.isArray(parsed) ? parsed : instructions }, 'system'), ...turns];
}

export function outputMessagesOf(facts: SpanFacts): ChatMessage[] {
  const { span } = facts;
  return firstMessages(
    () => toMessages(facts.value('outputMessages'), 'assistant'),
    () => flattenedMessages(span, 'llm.output_messages', 'assistant'),
    () => flattenedMessages(span, 'gen_ai.completion', 'assistant'),
    () => eventMessages(facts, (name) => (name === 'gen_ai.choice' ? 'assistant' : undefined)),
    () => aiSdkResponse(span),
  );
}

/** What a span was given, as it was recorded. */
export function inputOf(facts: SpanFacts): Json | undefined {
  return orElse(parseIfJson(facts.value('input')), () => nonEmpty(inputMessagesOf(facts)));
}

export function outputOf(facts: SpanFacts): Json | undefined {
  const recorded = orElse(parseIfJson(facts.value('output')), () => nonEmpty(outputMessagesOf(facts)));
  return orElse(recorded, () => unflatten(facts.span.attributes, 'retrieval.documents'));
}

/** What was asked, as plain text where that can be told. In a conversation it is the user's latest message. */
export function requestOf(facts: SpanFacts): Json | undefined {
  const stated = facts.name('request') ?? lastText(inputMessagesOf(facts), 'user');
  if (stated !== undefined) return stated;
  const input = inputOf(facts);
  return plainText(parseIfLiteral(input), 'user', REQUEST_MEMBERS) ?? input;
}

/** What was answered, as plain text where that can be told. */
export function answerOf(facts: SpanFacts, output: Json | undefined): Json | undefined {
  return lastText(outputMessagesOf(facts), 'assistant') ?? plainText(output, 'assistant', ANSWER_MEMBERS) ?? output;
}

export function toolNamesOf(facts: SpanFacts): string[] | undefined {
  const listed = parseIfJson(facts.value('toolDefinitions'));
  if (!Array.isArray(listed)) return undefined;
  return listed.flatMap((item) => {
    const tool = parseIfJson(item);
    const name = isObject(tool) ? (isObject(tool.function) ? tool.function : tool).name : item;
    return typeof name === 'string' && name !== '' ? [name] : [];
  });
}

/** Unlike `??`, this keeps a recorded `null`. */
function orElse(value: Json | undefined, other: () => Json | undefined): Json | undefined {
  return value === undefined ? other() : value;
}

export function nonEmpty<T>(list: readonly T[]): readonly T[] | undefined {
  return list.length > 0 ? list : undefined;
}

function firstMessages(...sources: (() => ChatMessage[])[]): ChatMessage[] {
  for (const source of sources) {
    const messages = source();
    if (messages.length > 0) return messages;
  }
  return [];
}

function flattenedMessages(span: Span, prefix: string, role: string): ChatMessage[] {
  return (unflatten(span.attributes, prefix) ?? []).map((item) => toMessage(item, role));
}

function eventMessages(facts: SpanFacts, roleFor: (event: string) => string | undefined): ChatMessage[] {
  const listed = asList(parseIfJson(facts.value('events')))
    .filter(isObject)
    .map(({ 'event.name': name, ...members }) => ({
      name: String(name),
      attributes: new Map(Object.entries(members)) as Attributes,
    }));
  return [...facts.span.events, ...listed].flatMap(({ name, attributes }) => {
    const role = roleFor(name);
    if (role === undefined) return [];
    const body = parseIfJson(attributes.get('gen_ai.event.content'));
    const members = [...attributes].filter(([key]) => !key.startsWith('gen_ai.'));
    const { message, ...rest } = isObject(body) ? body : Object.fromEntries(members);
    const inner = parseIfJson(message);
    if (isObject(inner) && ('content' in inner || 'role' in inner || 'tool_calls' in inner)) {
      return [toMessage({ ...rest, ...inner }, role)];
    }
    return [toMessage({ content: message ?? (isObject(body) ? undefined : body), ...rest }, role)];
  });
}

function aiSdkResponse({ attributes }: Span): ChatMessage[] {
  const content = firstValue(attributes, ['ai.response.text', 'ai.response.object', 'ai.result.text']);
  const toolCalls = firstValue(attributes, ['ai.response.toolCalls', 'ai.result.toolCalls']);
  const reasoning = attributes.get('ai.response.reasoning');
  return (content ?? toolCalls) === undefined ? [] : [toMessage({ content, toolCalls, reasoning }, 'assistant')];
}

function lastText(messages: readonly ChatMessage[], role: string): string | undefined {
  return messages.findLast((message) => message.role === role && message.content !== '')?.content;
}

function plainText(value: Json | undefined, role: string, members: readonly string[], depth = 0): string | undefined {
  if (typeof value === 'string') return value || undefined;
  const items = asList(value).map(plainMessage);
  if (role === 'user' && items.length === 1 && typeof items[0] === 'string') return items[0];
  const messages = items.filter(looksLikeMessage).map((item) => toMessage(item, role));
  const said = lastText(messages, role);
  if (said !== undefined || !isObject(value) || depth === WRAPPERS) return said;
  for (const member of members) {
    const text = plainText(value[member], role, members, depth + 1);
    if (text !== undefined) return text;
  }
  // A traced function's only argument. A single word is more likely an id or a topic than a request.
  const [only, ...others] = role === 'user' ? asList(value.args) : [];
  const text = others.length === 0 ? plainText(only, role, members, depth + 1) : undefined;
  return text?.includes(' ') ? text : undefined;
}
