import type { Payloads } from '../../model/entry.js';
import type { Json } from '../../model/json.js';
import { countIn, numberIn, objectIn } from '../fields.js';
import { parseIfJson } from '../otlp/attributes.js';
import type { ImportRecord } from '../record.js';
import { inputMessagesOf, nonEmpty, outputMessagesOf } from './content.js';
import { type ChatMessage, toMessages } from './messages.js';
import type { SpanFacts } from './vocabulary.js';

type DecisionRecord = Omit<Extract<ImportRecord, { kind: 'decision' }>, 'key'>;

/** A figure that an entry cannot hold, such as a negative count, is left out rather than costing the span. */
export function decisionOf(facts: SpanFacts): DecisionRecord {
  const invocation = parseIfJson(facts.value('parameters'));
  const parameters = objectIn(invocation);
  const cost = numberIn(facts.value('cost'));
  return {
    kind: 'decision',
    model: facts.name('model') ?? ((typeof parameters.model === 'string' && parameters.model) || undefined),
    promptVersion: facts.name('promptVersion'),
    temperature: numberIn(facts.value('temperature') ?? parameters.temperature),
    seed: toSeed(facts.value('seed') ?? parameters.seed),
    inputTokens: countIn(facts.value('inputTokens')),
    outputTokens: countIn(facts.value('outputTokens')),
    cost: cost !== undefined && cost >= 0 ? cost : undefined,
    payloads: exchangeOf(
      nonEmpty(inputMessagesOf(facts)) ?? toMessages(facts.value('input'), 'user'),
      nonEmpty(outputMessagesOf(facts)) ?? toMessages(facts.value('output'), 'assistant'),
    ),
  };
}

export function exchangeOf(prompt: readonly ChatMessage[], output: readonly ChatMessage[]): Payloads {
  return {
    prompt: nonEmpty(prompt),
    chosen: nonEmpty(output.map(({ reasoning: _, ...message }) => message)),
    reasoning: output.flatMap((message) => message.reasoning ?? []).join('\n') || undefined,
  };
}

function toSeed(value: Json | undefined): number | string | undefined {
  const seed = numberIn(value);
  if (Number.isSafeInteger(seed)) return seed;
  return typeof value === 'string' && /^-?\d{1,20}$/.test(value) ? value : undefined;
}
