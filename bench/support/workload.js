import { closeSync, openSync, writeSync } from 'node:fs';

/** The content of each entry and span. */
export const PAYLOAD_BYTES = 1200;
export const PEOPLE = 100;

const WORDS = 'the order was paid late so refund part of its invoice to customer account after checking policy'.split(
  ' ',
);
const TEXT = Array.from({ length: 4000 }, () => WORDS[Math.floor(Math.random() * WORDS.length)]).join(' ');

/** Words that differ from one `number` to the next. */
export function prose(number, length) {
  const start = (number * 7919) % (TEXT.length - length);
  return TEXT.slice(start, start + length);
}

export const SPANS_PER_TRACE = 10;
/** The spans, the trigger, two replies and four outcomes. */
export const ENTRIES_PER_TRACE = 17;

export const personOf = (trace) => `person-${trace % PEOPLE}@example.com`;
const spanId = (trace, span) => (trace * SPANS_PER_TRACE + span + 1).toString(16).padStart(16, '0');
/** The last call of the trace's delegate. */
export const deepestCallOf = (trace) => spanId(trace, SPANS_PER_TRACE - 1);

/** OTLP as JSON Lines, a trace to a line: an agent and its delegate each ask a model and call a tool, twice. */
export function writeTraces(file, count) {
  const descriptor = openSync(file, 'w');
  for (let trace = 0; trace < count; trace++) writeSync(descriptor, `${JSON.stringify(traceOf(trace))}\n`);
  closeSync(descriptor);
}

export function traceOf(trace) {
  const spans = Array.from({ length: SPANS_PER_TRACE }, (_, span) => spanOf(trace, span));
  return { resourceSpans: [{ scopeSpans: [{ spans }] }] };
}

function spanOf(trace, span) {
  const startMs = Date.UTC(2026, 0, 1) + trace * 1000 + span * 10;
  const parent = span > 5 ? 5 : 0;
  return {
    traceId: (trace + 1).toString(16).padStart(32, '0'),
    spanId: spanId(trace, span),
    parentSpanId: span === 0 ? '' : spanId(trace, parent),
    name: 'step',
    startTimeUnixNano: `${startMs}000000`,
    endTimeUnixNano: `${startMs + 5}000000`,
    attributes: Object.entries(attributesOf(trace, span)).map(([key, stringValue]) => ({
      key,
      value: { stringValue },
    })),
  };
}

function attributesOf(trace, span) {
  const text = (side) => prose(2 * (trace * SPANS_PER_TRACE + span) + side, PAYLOAD_BYTES / 2);
  const message = (role, side) => JSON.stringify([{ role, parts: [{ type: 'text', content: text(side) }] }]);
  if (span % 5 === 2 || span % 5 === 4) {
    return {
      'gen_ai.operation.name': 'execute_tool',
      'gen_ai.tool.name': `tool-${(trace + span) % 20}`,
      'gen_ai.tool.call.arguments': JSON.stringify({ order: trace, note: text(0) }),
      'gen_ai.tool.call.result': text(1),
    };
  }
  const messages = { 'gen_ai.input.messages': message('user', 0), 'gen_ai.output.messages': message('assistant', 1) };
  if (span % 5 !== 0) return { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': 'model-1', ...messages };
  const who =
    span === 0 ? { 'gen_ai.agent.name': 'support', 'user.id': personOf(trace) } : { 'gen_ai.agent.name': 'payments' };
  return { 'gen_ai.operation.name': 'invoke_agent', ...who, ...messages };
}
