import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { parseRequest } from '../../src/server/request-json.js';
import { governed } from '../support/governed.js';
import { slow } from '../support/needs.js';
import { serveHere } from '../support/server.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { eventually, rawSocket } from './loopback.js';

const parse = (text) => parseRequest(Buffer.from(text));

describe("a request's JSON", () => {
  it.each([
    '{"tool":"a","tool":"b"}',
    '{"arguments":{"cents":1,"cents":900000}}',
    '{"arguments":[{"a":{"b":1},"\\u0061" :2}]}',
    '{"arguments":{"__proto__":1,"__proto__":2}}',
  ])('is refused with a duplicate key: %s', (text) => {
    expect(() => parse(text)).toThrow(/appears twice.*Send it once/);
  });

  it.each(['9007199254740993', '-12345678901234567890', '0.1234567890123456789012', '1e400', '1e-400'])(
    'is refused with %s in the arguments, and keeps its digits elsewhere',
    (number) => {
      expect(() => parse(`{"\\u0061rguments":{"result":[${number}]}}`)).toThrow(/Send it as a string/);
      expect(parse(`{"arguments":1,"result":{"arguments":${number}}}`).result).toEqual({ arguments: number });
    },
  );

  it.each([
    ...['0.1', '12.50', '1.0', '1E+2', '1e-07', '-0', '0.30000000000000004', '0.10000000000000001', '5e-324'],
    ...[
      '9007199254740991',
      '1e+21',
      'null',
      '"9007199254740993"',
      '[{"a":1},{"a":"a"}]',
      '{"a":"\\"a\\":","b":{"a":1}}',
    ],
  ])('passes %s', (value) => {
    expect(parse(`{"arguments":${value}}`)).toEqual({ arguments: JSON.parse(value) });
  });

  it.each(['{"result":{9007199254740993:1}}', '{"result":09007199254740993}', '{"a":1} // 01'])(
    'is refused as %s',
    (text) => {
      expect(() => parse(text)).toThrow(/^The body is not valid JSON/);
    },
  );

  it('passes a byte order mark, and never quotes what it cannot parse', () => {
    expect(parse('\ufeff{"a":1}\r\n')).toEqual({ a: 1 });
    expect(() => parse('{"password": hunter2}')).toThrow(/^The body is not valid JSON in UTF-8( at position \d+)?\.$/);
  });
});

async function setUp(location, options = {}) {
  const gate = await governed(location, { policies: POLICIES });
  const server = await serveHere(location, options);
  const { token } = await gate.grant();
  const run = (await server.request(token, '/v1/runs', { trigger: {} })).body.id;
  const propose = (body, headers?) => server.request(token, '/v1/actions', body, headers);
  return { gate, server, token, run, propose };
}

const POLICIES = `permit (principal, action, resource);
@id("cap") forbid (principal, action == Action::"write", resource) when { context.arguments.cents > 500 };`;

slow('at length', () => {
  onBothStores('malformed calls', (fresh) => {
    it('leave the gate correct after 5,000 of them', async () => {
      const { run, propose, server } = await setUp(await fresh());
      const writing = (args) => `{"run":"${run}","tool":"write","arguments":${args}}`;
      const malformed = [
        writing('{"cents":"\\ud800"}'),
        writing(`{"cents":${'['.repeat(200)}${']'.repeat(200)}}`),
        writing('{"cents":9007199254740993}'),
        writing('{"cents":1,"cents":900}'),
        writing('{"cents":"900"}'),
        writing('{"cents":NaN}'),
        writing('{"cents":1').slice(0, -1),
        `{"run":"${run}","tool":7}`,
        Buffer.from([0x7b, 0xff, 0x7d]),
        '[]',
      ];
      const sendMany = async (body) => {
        const seen = new Set();
        for (let count = 0; count < 500; count++) {
          const answer = (await propose(body)).body;
          seen.add(answer.error?.code ?? answer.status);
        }
        return [...seen].join();
      };
      const [bad, large] = ['invalid-input', 'limit-exceeded'];
      expect(await Promise.all(malformed.map(sendMany))).toEqual([
        bad,
        large,
        bad,
        bad,
        'denied',
        bad,
        bad,
        bad,
        bad,
        bad,
      ]);
      expect((await propose(writing('{"cents":5,"rate":0.25,"memo":null}'))).body.status).toBe('admitted');
      expect((await propose(writing('{"cents":501}'))).body).toMatchObject({ status: 'denied', rule: 'cap' });
      expect(server.warnings).toEqual([]);
    });
  });
});

describe("a server's limits", () => {
  it('take a body of the limit, and refuse one byte more, however it is sent', async () => {
    const { run, propose, server, token } = await setUp(await freshSqlite(), { limits: { requestBytes: 1000 } });
    const sized = (bytes) => JSON.stringify({ run, tool: 'read' }).padEnd(bytes);
    const gzip = { 'content-encoding': 'gzip' };
    expect((await propose(sized(1000))).status).toBe(200);
    expect((await propose(gzipSync(sized(1000)), gzip)).status).toBe(200);
    expect(await propose(sized(1001))).toMatchObject({ status: 413, body: { error: { code: 'limit-exceeded' } } });
    expect((await propose(gzipSync(sized(1001)), gzip)).status).toBe(413);
    expect((await propose(sized(1000), gzip)).status).toBe(400);

    const { socket, begin, seen } = await rawSocket(server.url);
    begin('POST /v1/actions', token, 'Transfer-Encoding: chunked');
    socket.write(`3e9\r\n${sized(1001)}\r\n`);
    await eventually(() => expect(seen.text).toMatch(/^HTTP\/1.1 413/));
  });

  it('end a request that is slow to arrive', async () => {
    const server = await serveHere(await freshSqlite(), { limits: { receiveMs: 200 } });
    const admin = await server.token('admin');
    const { begin, seen } = await rawSocket(server.url);
    begin('POST /v1/tokens', admin, 'Content-Length: 10');
    await eventually(() => expect(seen).toEqual({ isClosed: true, text: expect.stringMatching(/^HTTP\/1.1 408/) }));
    expect(server.warnings).toEqual([]);
  });

  it.each([
    ['requests', { requests: 1 }],
    ['bytes', { inFlightBytes: 1000 }],
  ])('refuse too many %s with 429, leave room for a revocation, and recover', async (what, limits) => {
    const { run, propose, server, token } = await setUp(await freshSqlite(), { limits });
    const admin = await server.token('admin');
    let unfinished;
    // Whichever of the two arrives second is refused, so it may take more than one try.
    await eventually(async () => {
      unfinished?.socket.destroy();
      unfinished = await rawSocket(server.url);
      unfinished.begin('POST /v1/actions', token, 'Content-Length: 2000');
      unfinished.socket.write(' '.repeat(990));
      await sleep(20);
      const { status, headers, body } = await propose({ run, tool: 'read' });
      expect([status, headers.get('retry-after'), body.error.code]).toEqual([429, '1', 'overloaded']);
      expect(body.error.message).toContain(what);
    });
    expect((await server.request(admin, '/v1/revocations', { agent: 'reader' })).status).toBe(200);
    unfinished.socket.destroy();
    await eventually(async () => expect((await propose({ run, tool: 'read' })).body.status).toBe('admitted'));
  });
});

it('names the fault in a query or a path', async () => {
  const { server, token, run } = await setUp(await freshSqlite());
  const viewer = await server.token('viewer');
  for (const [query, fault] of [
    ['limit=ten', /^limit/],
    ['limit=', /^limit/],
    ['limit=1001', /^limit/],
    ['tool=a&tool=b', /twice/],
    ['since=yesterday', /^since: expected a time such as/],
    ['tenant=other', /tenant/],
  ] as const) {
    const { status, body } = await server.request(viewer, `/v1/actions?${query}`);
    expect([status, body.error.message]).toEqual([400, expect.stringMatching(fault)]);
  }
  expect((await server.request(viewer, '/v1/actions?tool=007&limit=5')).body).toEqual({ steps: [] });
  expect((await server.request(token, `/v1/runs/${run}/end`, { run: '0'.repeat(24), status: 'ok' })).status).toBe(400);
  for (const path of ['/v2/runs', '/v1/why/%E0%A4%A', '/v1/why/a%2Fb%00']) {
    expect(await server.request(viewer, path)).toMatchObject({ status: 404, body: { error: { code: 'not-found' } } });
  }
});
