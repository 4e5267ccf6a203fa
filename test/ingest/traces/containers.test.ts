import protobuf from 'protobufjs';
import { expect, it } from 'vitest';
import { serveHere } from '../../support/server.js';
import { freshSqlite } from '../../support/stores.js';
import { pairs, read, request, saved, spanId, TRACE } from '../otlp/fixtures.js';
import { calls, importPaths, newLedger, REQUEST, step } from './fixtures.js';

const agent = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': 'desk', 'gen_ai.prompt': REQUEST };
const tool = { 'gen_ai.tool.name': 'refund', 'gen_ai.tool.call.arguments': '{"order":88}' };
const spans = [
  { number: 2, parent: 1, attributes: tool, failure: 'declined' },
  { number: 1, parent: 0, attributes: agent },
];
const seconds = (number) => 1767225600 + number;
const date = (number) => new Date(seconds(number) * 1000).toISOString().replace('Z', '000Z');
const pretty = (value) => JSON.stringify(value, null, 4);

const jaeger = {
  traceID: TRACE,
  processes: { p1: { tags: [] } },
  spans: spans.map(({ number, parent, attributes, failure }) => ({
    ...{ traceID: TRACE, spanID: spanId(number), operationName: 'step', processID: 'p1' },
    ...{ startTime: seconds(number) * 1e6, duration: 1e6 },
    references: parent ? [{ refType: 'CHILD_OF', traceID: TRACE, spanID: spanId(parent) }] : [],
    tags: Object.entries({ ...attributes, ...(failure && { error: true, 'otel.status_description': failure }) }).map(
      ([key, value]) => ({ key, value }),
    ),
  })),
};

const printed = spans.map(({ number, parent, attributes, failure }) => ({
  ...{ name: 'step', attributes, start_time: date(number), end_time: date(number + 1) },
  context: { trace_id: `0x${TRACE}`, span_id: `0x${spanId(number)}` },
  parent_id: parent ? `0x${spanId(parent)}` : null,
  status: { status_code: failure ? 'ERROR' : 'UNSET', description: failure },
}));

const observations = spans.map(({ number, parent, attributes, failure }) => ({
  ...{ id: spanId(number), traceId: TRACE, parentObservationId: parent ? spanId(parent) : null, type: 'SPAN' },
  ...{ name: 'step', startTime: date(number), endTime: date(number + 1), metadata: JSON.stringify({ attributes }) },
  ...{ level: failure ? 'ERROR' : 'DEFAULT', statusMessage: failure },
}));
const asBlobRow = (row) =>
  JSON.stringify(row)
    .replace(/"(traceId|parentObservationId|startTime|endTime|statusMessage)"/g, (key) =>
      key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    )
    .replace(/T([\d:.]{15})Z/g, ' $1');

it.each(
  Object.entries({
    "Jaeger's download": pretty({ data: [jaeger] }),
    'one Jaeger trace': JSON.stringify(jaeger),
    "the Python SDK's console": printed.map(pretty).join('\n'),
    'a list of such spans': JSON.stringify(printed),
    'a list of the strings that to_json() gives': JSON.stringify(printed.map(pretty)),
    'those strings, indented': pretty(printed.map(pretty)),
    'those strings in a member': pretty({ spans: printed.map(pretty) }),
    'such spans with integers for ids': pretty({ spans: printed }).replace(/"(0x\w+)"/g, (_, id) => String(BigInt(id))),
    "Langfuse's download": pretty({ trace: { id: TRACE }, observations }),
    "Langfuse's API": JSON.stringify({ data: observations, meta: {} }),
    "Langfuse's export to storage": observations.map(asBlobRow).join('\n'),
  }),
)('gives the records that OTLP gives, from %s', async (_, text) => {
  const otlp = spans.map(({ number, parent, attributes, failure }) =>
    step(number, parent, 'step', attributes, failure && { status: { code: 2, message: failure } }),
  );
  const { records } = await read(saved(JSON.stringify(request(...otlp))));
  expect(records).toContainEqual(expect.objectContaining({ status: 'error', payloads: { result: 'declined' } }));
  expect(await read(saved(text))).toMatchObject({ records, problems: [] });
});

it("reads printed spans between a program's own lines, and reports those", async () => {
  const { spans, problems } = await read(
    saved(['[INFO] up', pretty(printed[0]), 'Done.', pretty(printed[1])].join('\n')),
  );
  expect([spans, problems.length]).toEqual([[2, 1], 2]);
});

it('takes the request from an older Langfuse trace, and a call with no end as pending', async () => {
  const ledger = await newLedger();
  const call = {
    id: 'o-1',
    traceId: 't-1',
    type: 'TOOL',
    name: 'refund',
    startTime: date(2),
    endTime: null,
    input: { order: 88 },
  };
  await importPaths(
    ledger,
    saved(pretty({ id: 't-1', timestamp: date(1), input: { question: REQUEST }, observations: [call] })),
  );
  expect(await calls(ledger)).toMatchObject([{ args: { order: 88 }, outcome: 'pending', request: REQUEST }]);
});

it('says what to export when Langfuse traces come without observations', async () => {
  const { problems } = await read(saved(JSON.stringify([{ id: 't-1', timestamp: date(1), bookmarked: false }])));
  expect(problems).toMatchObject([{ problem: expect.stringContaining('without its observations') }]);
});

it.each([
  [{ data: [], total: 0, errors: null }, 'found no traces'],
  [{ data: null, errors: [{ code: 404, msg: 'trace not found' }] }, 'a query that failed'],
])('names the cause when a query saved %j', async (saying, cause) => {
  expect((await read(saved(pretty(saying)))).problems).toMatchObject([{ problem: expect.stringContaining(cause) }]);
});

const logs = (...logRecords) => ({ resourceLogs: [{ scopeLogs: [{ logRecords }] }] });

it("reads Claude Code's log events where it sends no spans", async () => {
  const event = (number, name, attributes) => ({
    timeUnixNano: `${seconds(number)}000000000`,
    body: { stringValue: `claude_code.${name}` },
    attributes: pairs({ 'event.name': name, 'prompt.id': 'p-1', ...attributes }),
  });
  const bash = { tool_name: 'Bash', tool_use_id: 'toolu_1' };
  const sent = logs(
    event(1, 'user_prompt', { prompt: REQUEST }),
    event(2, 'tool_decision', { ...bash, decision: 'accept' }),
    event(3, 'tool_result', { ...bash, success: 'false', error: 'exit 1', tool_input: '{"command":"ls"}' }),
  );
  const ledger = await newLedger();
  await importPaths(ledger, saved(JSON.stringify(sent)));
  expect(await calls(ledger)).toMatchObject([
    { agent: 'claude-code', args: { command: 'ls' }, outcome: 'error', result: 'exit 1', request: REQUEST },
  ]);
});

/** One `gen_ai.user.message` of span 1, in the bare wire format. */
function logInProtobuf() {
  const writer = protobuf.Writer.create();
  for (const field of [1, 2, 2]) writer.uint32((field << 3) | 2).fork();
  writer.uint32((1 << 3) | 1).fixed64(`${seconds(1)}000000000`);
  writer
    .uint32((5 << 3) | 2)
    .fork()
    .uint32((1 << 3) | 2)
    .string(REQUEST)
    .ldelim();
  writer.uint32((9 << 3) | 2).bytes(Buffer.from(TRACE, 'hex'));
  writer.uint32((10 << 3) | 2).bytes(Buffer.from(spanId(1), 'hex'));
  writer.uint32((12 << 3) | 2).string('gen_ai.user.message');
  return Buffer.from(writer.ldelim().ldelim().ldelim().finish());
}

it('takes log events in protobuf, at the receiver and in a file', async () => {
  const server = await serveHere(await freshSqlite());
  const token = await server.token('ingest');
  await server.request(token, '/v1/traces', request(step(1, 0, 'chat', { 'gen_ai.operation.name': 'chat' })));
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/x-protobuf' };
  expect((await fetch(`${server.url}/v1/logs`, { method: 'POST', headers, body: logInProtobuf() })).status).toBe(200);
  expect((await server.request(await server.token('viewer'), '/v1/runs')).body.steps).toMatchObject([
    { content: REQUEST },
  ]);
  expect((await read(saved(logInProtobuf()))).records[1].payloads.messages.prompt).toMatchObject([
    { content: REQUEST },
  ]);
});
