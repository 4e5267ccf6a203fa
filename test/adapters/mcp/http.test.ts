import { readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import * as modern from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, test } from 'vitest';
import { custody, json, lines } from '../../support/cli.js';
import { CONTRACT } from '../../support/governed.js';
import { scratch } from '../../support/scratch.js';
import { as, bearer, listening, newClient, post, upstream } from './http-support.js';
import {
  connected,
  eventually,
  FILESYSTEM,
  launch,
  officialClient,
  SDK_SERVER,
  scripted,
  setUp,
  toolCall,
} from './support.js';

const EXTERNAL = CONTRACT.replace('risk: 0.9', 'risk: 0, blastRadius: external');
const _meta = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientInfo': { name: 'test', version: '1' },
  'io.modelcontextprotocol/clientCapabilities': {},
};
const routed = (method, more = {}) => ({ 'mcp-protocol-version': '2026-07-28', 'mcp-method': method, ...more });

const ways = ['stdio', 'http'];

test.each(ways.flatMap((front) => ways.flatMap((back) => ['legacy', 'auto'].map((mode) => [front, back, mode]))))(
  'SDK 2 from %s to %s, negotiating as %s: a list, an allow, a denial and a question',
  async (front, back, mode) => {
    const world = await setUp();
    const target = back === 'stdio' ? ['--', ...SDK_SERVER] : (await upstream(mode === 'legacy')).flags;
    const transport =
      front === 'stdio'
        ? new StdioClientTransport(launch(world, ...target))
        : new modern.StreamableHTTPClientTransport((await listening(world, target)).url, as(world.token));
    const client = await connected(newClient(mode), transport);
    const call = async (name) => (await client.callTool({ name, arguments: { region: 'Zürich' } })).content[0].text;

    expect(client.getNegotiatedProtocolVersion()).toBe(mode === 'auto' ? '2026-07-28' : '2025-11-25');
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['read', 'pay', 'write']);
    expect(await call('read')).toBe('read done');
    expect(await call('secret')).toContain('Custody denied this');
    expect(await call('write')).toBe('the user said accept');
    // In the newer protocol the question ends one call, and the answer comes with another.
    expect(await world.outcomes()).toEqual(mode === 'auto' ? ['denied', 'error', 'ok', 'ok'] : ['denied', 'ok', 'ok']);
    expect(await json(world.place, 'runs')).toHaveLength(1);
  },
);

test("SDK 1 over HTTP answers the filesystem server's request for roots, and writes there", async () => {
  const contract = 'agents: { clerk: { tools: [write_file] } }\ntools: { write_file: { effect: write, risk: 0 } }';
  const world = await setUp({ contract });
  const folder = realpathSync(scratch());
  const { url } = await listening(world, ['--', ...FILESYSTEM]);
  const client = new Client({ name: 'test', version: '1' }, { capabilities: { roots: {} } });
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(folder).href }] }));
  await connected(client, new StreamableHTTPClientTransport(url, as(world.token)));
  const write = { name: 'write_file', arguments: { path: join(folder, 'a'), content: '' } };
  await eventually(async () => !(await client.callTool(write)).isError);
  expect(readdirSync(folder)).toEqual(['a']);
});

test("a session is its token's alone, and strangers are kept out", async () => {
  const world = await setUp();
  const server = scripted();
  const { url } = await listening(world, ['--allow-host', 'proxy.example', '--', ...server.command]);
  const opened = await post(url, bearer(world.token), { jsonrpc: '2.0', id: 0, method: 'initialize', params: {} });
  const session = { 'mcp-session-id': opened.headers['mcp-session-id'] };
  const own = { ...session, ...bearer(world.token) };
  const status = async (headers) => (await post(url, headers, toolCall(1, 'read'))).statusCode;

  expect(url.hostname).toBe('127.0.0.1');
  expect(await status(session)).toBe(401);
  expect(await status(bearer('nonsense'))).toBe(401);
  expect(await status({ ...session, ...bearer((await world.grant()).token) })).toBe(404);
  expect(await status({ ...own, host: 'other.example' })).toBe(403);
  expect(await status({ ...own, origin: 'https://other.example' })).toBe(403);
  expect(await status({ ...own, origin: 'null' })).toBe(403);
  expect(server.calls()).toEqual([]);
  expect(await status({ ...own, host: 'proxy.example', origin: 'https://proxy.example' })).toBe(200);
  expect((await fetch(url, { method: 'DELETE', headers: own })).status).toBe(204);
  expect(await status(own)).toBe(404);
  expect(server.calls()).toHaveLength(1);
});

test('a held call whose stream closes does not run until it is retried', async () => {
  const world = await setUp();
  const server = scripted();
  const { url, stop } = await listening(world, ['--', ...server.command]);
  const headers = { ...bearer(world.token), accept: 'text/event-stream' };
  (await post(url, headers, toolCall(1, 'pay', {}, { _meta: { progressToken: 1 } }))).destroy();
  const [{ id }] = await json(world.place, 'approvals');
  await world.approve(id);
  await sleep(1200);
  expect(server.calls()).toEqual([]);
  await post(url, headers, toolCall(1, 'pay'));
  expect(server.calls()).toHaveLength(1);
  expect(await stop()).toBe(0);
  expect(await world.actions()).toMatchObject([{ id, outcome: 'ok' }]);
});

test("an upstream gets the proxy's credential and never the client's, and a call that cannot reach it is an error", async () => {
  const world = await setUp({ contract: EXTERNAL });
  const server = await upstream(true);
  const { url } = await listening(world, server.flags, { CUSTODY_UPSTREAM_AUTHORIZATION: 'Bearer own' });
  const client = await connected(
    new Client({ name: 'test', version: '1' }),
    new StreamableHTTPClientTransport(url, as(world.token)),
  );
  await client.callTool({ name: 'read' });
  expect(server.effects).toEqual([{}]);
  expect(new Set(server.headers.map(({ authorization }) => authorization))).toEqual(new Set(['Bearer own']));
  expect(JSON.stringify(server.headers)).not.toContain(world.token);
  server.stop();
  await expect(client.callTool({ name: 'pay' })).rejects.toThrow('could not be reached');
  expect(await world.outcomes()).toEqual(['error', 'ok']);
});

test.each(['', '127.0.0.1:3000'])('--host "%s" is refused', async (address) => {
  const ran = await custody({ cwd: scratch() }, 'mcp', '--host', address, '--', ...SDK_SERVER);
  expect(ran).toMatchObject({ status: 2, stderr: expect.stringContaining('the port with --port') });
});

test('when the upstream has forgotten its session, calls go on in one new one, and each runs once', async () => {
  const world = await setUp({ contract: EXTERNAL });
  const server = await upstream(true);
  const client = await officialClient(world, ...server.flags);
  await client.callTool({ name: 'pay', arguments: { region: 'a' } });
  server.sessions.clear();
  const results = await Promise.all(
    ['b', 'c'].map((region) => client.callTool({ name: 'pay', arguments: { region } })),
  );

  expect(results).toMatchObject(Array(2).fill({ content: [{ text: 'pay done' }] }));
  expect(server.effects.map(({ region }) => region).sort()).toEqual(['a', 'b', 'c']);
  expect(server.sessions.size).toBe(1);
  expect(await world.outcomes()).toEqual(['ok', 'ok', 'ok']);
  expect(await json(world.place, 'runs')).toHaveLength(1);
});

test.each([
  ['is no cancellation before protocol 2026-07-28', {}, {}, 'ok'],
  ['cancels from then on', routed('tools/call', { 'mcp-name': 'write' }), { _meta }, 'unknown'],
])('a connection that drops during a call %s', async (_, headers, more, outcome) => {
  const world = await setUp();
  const server = scripted();
  const { url } = await listening(world, ['--', ...server.command]);
  const drop = new AbortController();
  const call = toolCall(1, 'write', { do: 'untilPing' }, more);
  const dropped = post(url, { ...bearer(world.token), ...headers }, call, drop.signal).catch(() => {});
  await eventually(() => server.calls().length === 1);
  drop.abort();
  await dropped;
  if (outcome === 'unknown') await eventually(() => server.received().includes('cancelled'));
  else await sleep(300);
  await post(url, bearer(world.token), { jsonrpc: '2.0', id: 2, method: 'ping' });
  await eventually(async () => (await world.outcomes())[0] !== 'pending');

  expect(await world.outcomes()).toEqual([outcome]);
  expect(lines(server.received())).toHaveLength(outcome === 'ok' ? 2 : 3);
});

test('headers that do not go with the body are a 400, and an unknown method is a 404', async () => {
  const world = await setUp();
  const server = await upstream();
  const { url } = await listening(world, server.flags);
  const ask = async (headers, body) => {
    const response = await fetch(url, {
      method: 'POST',
      headers: { ...bearer(world.token), ...headers },
      body: JSON.stringify(body),
    });
    return [response.status, (await response.json()).error?.code];
  };
  const request = (method, params?) => ({ jsonrpc: '2.0', id: 1, method, params });
  const call = toolCall(1, 'read', { region: 'Zürich' }, { _meta });
  const right = routed('tools/call', { 'mcp-name': 'read', 'mcp-param-region': '=?base64?WsO8cmljaA==?=' });
  expect(await ask(routed('tools/list'), request('tools/list', { _meta }))).toEqual([200, undefined]);

  for (const name of Object.keys(right)) {
    const { [name]: _, ...others }: any = right;
    expect(await ask(others, call), `no ${name}`).toEqual([400, -32020]);
    expect(await ask({ ...right, [name]: 'other' }, call), `another ${name}`).toEqual([400, -32020]);
  }
  expect(await ask({ 'mcp-name': 'read' }, toolCall(1, 'write'))).toEqual([400, -32020]);
  expect(await ask({ 'mcp-protocol-version': '1900-01-01' }, toolCall(1, 'read'))).toEqual([400, -32020]);
  expect(server.effects).toEqual([]);
  expect(await ask({ ...right, 'mcp-name': '=?base64?cmVhZA==?=' }, call)).toEqual([200, undefined]);
  expect(await ask(routed('no/such'), request('no/such', { _meta }))).toEqual([404, -32601]);
});
