import { gzipSync } from 'node:zlib';
import { context, trace } from '@opentelemetry/api';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base';
import { expect, it } from 'vitest';
import { tokenId } from '../../src/authority/tokens.js';
import { revoke } from '../../src/operations/orders.js';
import { serveHere } from '../support/server.js';
import { freshSqlite, onBothStores, sql } from '../support/stores.js';
import { listening } from './loopback.js';

function someSpans() {
  const kept = new InMemorySpanExporter();
  const tracer = new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(kept)] }).getTracer('test');
  const root = tracer.startSpan('invoke_agent clerk', {
    attributes: { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': 'clerk', 'user.id': 'alice' },
  });
  const attributes = {
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': 'pay',
    'gen_ai.tool.call.arguments': '{"cents":1250,"payee":"Zoë"}',
  };
  tracer.startSpan('execute_tool pay', { attributes }, trace.setSpan(context.active(), root)).end();
  root.end();
  return kept.getFinishedSpans();
}

function exporting(Exporter, server, token, compression = 'none') {
  const headers = { authorization: `Bearer ${token}` };
  const exporter = new Exporter({ url: `${server.url}/v1/traces`, headers, compression, timeoutMillis: 60_000 });
  return (spans) => new Promise<any>((resolve) => exporter.export(spans, resolve));
}

const actionsAt = async (server) => (await server.request(await server.token('viewer'), '/v1/actions')).body.steps;

onBothStores('the OTLP receiver', (fresh) => {
  it.each([
    ['JSON', 'none', JsonExporter],
    ['JSON', 'gzip', JsonExporter],
    ['protobuf', 'none', ProtobufExporter],
    ['protobuf', 'gzip', ProtobufExporter],
  ])(
    "takes the official exporter's %s, compression %s, and a resend adds nothing",
    async (_, compression, Exporter) => {
      const server = await serveHere(await fresh());
      const send = exporting(Exporter, server, await server.token('ingest'), compression);
      const spans = someSpans();
      for (const batch of [[spans[0]], [spans[1]], spans]) expect(await send(batch)).toEqual({ code: 0 });
      const known = { sourceId: spans[0].spanContext().spanId, person: 'alice', agent: 'clerk', basis: 'imported' };
      expect(await actionsAt(server)).toMatchObject([
        { ...known, tool: 'pay', arguments: { cents: 1250, payee: 'Zoë' } },
      ]);
    },
  );
});

it('has an exporter send its batch again after the store refused to write', async () => {
  const location = await freshSqlite();
  const server = await serveHere(location);
  const token = await server.token('ingest');
  await sql(location, "CREATE TRIGGER refusing BEFORE INSERT ON entries BEGIN SELECT RAISE(FAIL, 'no room'); END");
  const span = { traceId: 'a'.repeat(32), spanId: 'b'.repeat(16), name: 'work' };
  const refused = await server.request(token, '/v1/traces', { resourceSpans: [{ scopeSpans: [{ spans: [span] }] }] });
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);

  let tries = 0;
  const url = await listening(async ({ headers: { authorization, 'content-type': type } }, body, response) => {
    const reply = await fetch(`${server.url}/v1/traces`, {
      method: 'POST',
      headers: { authorization, 'content-type': type },
      body,
    });
    if (++tries === 1) await sql(location, 'DROP TRIGGER refusing');
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(Buffer.from(await reply.arrayBuffer()));
  });
  expect(await exporting(ProtobufExporter, { url }, token)(someSpans())).toEqual({ code: 0 });
  expect([tries, (await actionsAt(server)).length]).toEqual([2, 1]);
});

it('keeps the good spans of a batch, and reports the rest as a partial success', async () => {
  const server = await serveHere(await freshSqlite());
  const attributes = [{ key: 'gen_ai.operation.name', value: { stringValue: 'execute_tool' } }];
  const spans = [
    { traceId: 'A'.repeat(32), spanId: 'B'.repeat(16), name: 'execute_tool pay', attributes },
    { spanId: '?' },
  ];
  const request = { resourceSpans: [{ scopeSpans: [{ spans }] }] };
  expect(await server.request(await server.token('ingest'), '/v1/traces', request)).toMatchObject({
    status: 200,
    body: { partialSuccess: { rejectedSpans: '1', errorMessage: expect.stringContaining('span 2') } },
  });
  expect(await actionsAt(server)).toMatchObject([{ sourceId: 'b'.repeat(16) }]);
});

it("refuses bad requests in the request's own type", async () => {
  const server = await serveHere(await freshSqlite(), { limits: { requestBytes: 10_000 } });
  const token = await server.token('ingest');
  const post = (body, headers = {}) => server.request(token, '/v1/traces', body, headers);
  expect(await post('{')).toMatchObject({ status: 400, body: { message: expect.stringContaining('JSON') } });
  expect((await post('{}', { 'content-type': 'text/plain' })).status).toBe(400);
  expect((await post(gzipSync(Buffer.alloc(1_000_000)), { 'content-encoding': 'gzip' })).status).toBe(413);
  const { status, headers, body } = await post(Buffer.from([10, 99]), { 'content-type': 'application/x-protobuf' });
  expect([status, headers.get('content-type')]).toEqual([400, 'application/x-protobuf']);
  expect([body.charCodeAt(0), body.charCodeAt(1), body.slice(2, 13)]).toEqual([0x12, body.length - 2, 'This is not']);

  await server.transport(await server.token('admin')).call(revoke, { token: tokenId(token) });
  expect((await post('{}')).status).toBe(401);
});
