import { isObject, type Json } from '../../model/json.js';
import type { ImportRecord } from '../record.js';
import { firstName, firstValue, parseIfJson } from './attributes.js';
import { contentAt, inputMessagesOf, nonEmpty, outputMessagesOf } from './content.js';
import { toMessages } from './messages.js';
import type { Span } from './span.js';
import { keys } from './vocabulary.js';

type DecisionRecord = Omit<Extract<ImportRecord, { kind: 'decision' }>, 'key'>;

/** A figure that an entry cannot hold, such as a negative count, is left out rather than costing the span. */
export function decisionOf(span: Span): DecisionRecord {
  const { attributes } = span;
  const invocation = parseIfJson(attributes.get('llm.invocation_parameters'));
  const parameters = isObject(invocation) ? invocation : {};
  const cost = toNumber(firstValue(attributes, keys.cost));
  return {
    kind: 'decision',
    model:
      firstName(attributes, keys.model) ?? ((typeof parameters.model === 'string' && parameters.model) || undefined),
    promptVersion: firstName(attributes, keys.promptVersion),
    temperature: toNumber(firstValue(attributes, keys.temperature) ?? parameters.temperature),
    seed: toSeed(firstValue(attributes, keys.seed) ?? parameters.seed),
    inputTokens: toCount(firstValue(attributes, keys.inputTokens)),
    outputTokens: toCount(firstValue(attributes, keys.outputTokens)),
    cost: cost !== undefined && cost >= 0 ? cost : undefined,
    payloads: exchangeOf(span),
  };
}

function exchangeOf(span: Span): DecisionRecord['payloads'] {
  const prompt = nonEmpty(inputMessagesOf(span)) ?? toMessages(contentAt(span, keys.input), 'user');
  const output = nonEmpty(outputMessagesOf(span)) ?? toMessages(contentAt(span, keys.output), 'assistant');
  return {
    prompt: nonEmpty(prompt),
    chosen: nonEmpty(output.map(({ reasoning: _, ...message }) => message)),
    reasoning: output.flatMap((message) => message.reasoning ?? []).join('\n') || undefined,
  };
}

function toNumber(value: Json | undefined): number | undefined {
  const number = typeof value === 'string' && value.trim() !== '' ? Number(value) : value;
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined;
}

function toCount(value: Json | undefined): number | undefined {
  const count = toNumber(value);
  return count !== undefined && Number.isSafeInteger(count) && count >= 0 ? count : undefined;
}

function toSeed(value: Json | undefined): number | string | undefined {
  const seed = toNumber(value);
  if (Number.isSafeInteger(seed)) return seed;
  return typeof value === 'string' && /^-?\d{1,20}$/.test(value) ? value : undefined;
}
