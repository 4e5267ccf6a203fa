import { Importer } from '../../../src/ingest/import.js';
import { readOtlpRequest } from '../../../src/ingest/otlp/request.js';
import { readPaths } from '../../../src/ingest/paths.js';
import { why } from '../../../src/investigate/why.js';
import { open } from '../../ledger/fixtures.js';
import { actions } from '../../steps/fixtures.js';
import { freshSqlite } from '../../support/stores.js';
import { request, span, spanId } from '../otlp/fixtures.js';

export const REQUEST = 'Refund order 88 to the card on file.';

export const newLedger = async (fresh = freshSqlite) => open(await fresh());

export async function importPaths(ledger, ...paths: string[]) {
  const importer = new Importer(ledger);
  await importer.take(readPaths(paths));
  return importer.summary;
}

/** As the receiver takes a request. */
export async function receive(ledger, document) {
  const importer = new Importer(ledger);
  await importer.take(readOtlpRequest(Buffer.from(JSON.stringify(document)), 'json'), { isLive: true });
  return importer.summary;
}

export const send = (ledger, ...spans) => receive(ledger, request(...spans));

/** Each action as `why` tells it, with the request at the head of its run. */
export async function calls(ledger) {
  const told = [];
  for (const { id } of await actions(ledger)) {
    const { chain, trigger } = await why(ledger, id);
    const { agent, tool, arguments: args, outcome, result } = chain.at(-1);
    const kinds = chain.map(({ kind }) => kind).join(' ');
    told.push({ agent, tool, args, outcome, result, request: (trigger ?? chain[0]).content, kinds });
  }
  return told;
}

const nanoseconds = (second: number) => `${1767225600 + second}000000000`;

/** Span `number` starts at that second, beneath span `parent`. */
export const step = (number: number, parent: number, name: string, attributes = {}, fields = {}) =>
  span(number, attributes, {
    name,
    parentSpanId: parent ? spanId(parent) : '',
    startTimeUnixNano: nanoseconds(number),
    endTimeUnixNano: nanoseconds(number + 1),
    ...fields,
  });

export const asked = { role: 'user', parts: [{ type: 'text', content: REQUEST }] };

export const desk = step(1, 0, 'invoke_agent desk', {
  'gen_ai.operation.name': 'invoke_agent',
  'gen_ai.agent.name': 'desk',
  'gen_ai.input.messages': JSON.stringify([asked]),
});

export const refund = (number: number, parent: number, attributes = {}, fields = {}) =>
  step(
    number,
    parent,
    'execute_tool refund',
    { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': 'refund', ...attributes },
    fields,
  );

export const chat = (number: number, parent: number, prompt, ...calls) =>
  step(number, parent, 'chat', {
    'gen_ai.operation.name': 'chat',
    'gen_ai.input.messages': JSON.stringify([asked, ...prompt]),
    'gen_ai.output.messages': JSON.stringify([wants(...calls)]),
  });

export const wants = (...calls) => ({
  role: 'assistant',
  parts: calls.map((call) => ({ type: 'tool_call', ...call })),
});
export const answer = (id: string, response) => ({
  role: 'tool',
  parts: [{ type: 'tool_call_response', id, response }],
});
