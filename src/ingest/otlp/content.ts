import { isObject, type Json } from '../../model/json.js';
import { firstValue, parseIfJson, unflatten } from './attributes.js';
import { asList, type ChatMessage, looksLikeMessage, toMessage, toMessages } from './messages.js';
import type { Span } from './span.js';
import { keys } from './vocabulary.js';

const MESSAGE_EVENT = /^gen_ai\.(system|user|assistant|tool)\.message$/;

/** Members under which frameworks pass a plain request to an agent, and take its plain answer. */
const REQUEST_MEMBERS = ['input', 'query', 'question', 'task', 'prompt', 'message'];
const ANSWER_MEMBERS = ['output', 'answer', 'raw'];

/** The first of these keys on the span or, where content is kept apart, on one of its events. */
export function contentAt(span: Span, names: readonly string[]): Json | undefined {
  let value = firstValue(span.attributes, names);
  for (const event of span.events) value ??= firstValue(event.attributes, names);
  return value;
}

export function inputMessagesOf(span: Span): ChatMessage[] {
  const instructions = contentAt(span, ['gen_ai.system_instructions']);
  const turns = firstMessages(
    () => toMessages(contentAt(span, keys.inputMessages), 'user'),
    () => flattenedMessages(span, 'llm.input_messages', 'user'),
    () => flattenedMessages(span, 'gen_ai.prompt', 'user'),
    () => eventMessages(span, (name) => MESSAGE_EVENT.exec(name)?.[1]),
  );
  if (instructions === undefined) return turns;
  const parsed = parseIfJson(instructions);
  return [toMessage({ parts: Array.isArray(parsed) ? parsed : instructions }, 'system'), ...turns];
}

export function outputMessagesOf(span: Span): ChatMessage[] {
  return firstMessages(
    () => toMessages(contentAt(span, keys.outputMessages), 'assistant'),
    () => flattenedMessages(span, 'llm.output_messages', 'assistant'),
    () => flattenedMessages(span, 'gen_ai.completion', 'assistant'),
    () => eventMessages(span, (name) => (name === 'gen_ai.choice' ? 'assistant' : undefined)),
    () => aiSdkResponse(span),
  );
}

/** What a span was given, as it was recorded. */
export function inputOf(span: Span): Json | undefined {
  return orElse(parseIfJson(contentAt(span, keys.input)), () => nonEmpty(inputMessagesOf(span)));
}

export function outputOf(span: Span): Json | undefined {
  const recorded = orElse(parseIfJson(contentAt(span, keys.output)), () => nonEmpty(outputMessagesOf(span)));
  return orElse(recorded, () => unflatten(span.attributes, 'retrieval.documents'));
}

/** What was asked, as plain text where that can be told. In a conversation it is the user's latest message. */
export function requestOf(span: Span): Json | undefined {
  const input = inputOf(span);
  const text = lastText(inputMessagesOf(span), 'user') ?? plainText(input, 'user', REQUEST_MEMBERS);
  return text ?? crewTaskOf(span) ?? input;
}

/** What was answered, as plain text where that can be told. */
export function answerOf(span: Span, output: Json | undefined): Json | undefined {
  return lastText(outputMessagesOf(span), 'assistant') ?? plainText(output, 'assistant', ANSWER_MEMBERS) ?? output;
}

export function toolNamesOf(span: Span): string[] | undefined {
  const listed = parseIfJson(firstValue(span.attributes, keys.toolDefinitions));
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

function eventMessages(span: Span, roleFor: (event: string) => string | undefined): ChatMessage[] {
  return span.events.flatMap(({ name, attributes }) => {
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

function plainText(value: Json | undefined, role: string, members: readonly string[]): string | undefined {
  const listed = asList(isObject(value) && value.messages !== undefined ? value.messages : value);
  const messages = listed.map(fromLangChain).filter(looksLikeMessage);
  const said = lastText(
    messages.map((item) => toMessage(item, role)),
    role,
  );
  if (said !== undefined || !isObject(value)) return said;
  return members.map((member) => value[member]).find((text): text is string => typeof text === 'string' && text !== '');
}

/** LangChain gives a message's role as its `type`, and may wrap the message in `kwargs` or `data`. */
function fromLangChain(item: Json): Json {
  if (!isObject(item) || item.role !== undefined) return item;
  const { type, content } = [item.kwargs, item.data].find(isObject) ?? item;
  return type === 'human' || type === 'ai' ? { role: type, content } : item;
}

/** CrewAI's input is a dump of the agent. The task's words are only in the output. */
function crewTaskOf(span: Span): Json | undefined {
  const output = span.attributes.has('task_key') ? outputOf(span) : undefined;
  return isObject(output) ? output.description : undefined;
}
