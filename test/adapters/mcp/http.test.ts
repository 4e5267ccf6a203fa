import { once } from 'node:events';
import { readdirSync, realpathSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { serve } from '@hono/node-server';
import * as modern from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { createMcpHandler, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import { expect, onTestFinished, test } from 'vitest';
import { custody, json, start } from '../../support/cli.js';
import { scratch } from '../../support/scratch.js';
import { build } from './sdk-server.js';
import { connected, eventually, FILESYSTEM, launch, SDK_SERVER, scripted, setUp, toolCall } from './support.js';

async function listening({ place }, args, env = {}) {
  const proxy = start({ ...place, env }, 'mcp', '--json', '--port', '0', ...args);
  const stop = () => {
    proxy.child.kill();
    return proxy.ended;
  };
  onTestFinished(async () => void (await stop()));
  await eventually(() => proxy.seen.stdout.endsWith('\n'));
  return { url: new URL(JSON.parse(proxy.seen.stdout).url), stop };
}

/** The SDK's server over HTTP, which keeps the headers that it is sent. */
async function upstream(withSession = false) {
  const [effects, headers] = [[], []];
  const session = new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => 'upstream-session' });
  await build(effects).connect(session);
  const stateless = createMcpHandler(() => build(effects));
  const fetch = (request) => {
    headers.push({ ...Object.fromEntries(request.headers), method: request.method });
    return withSession ? session.handleRequest(request) : stateless.fetch(request);
  };
  const server: any = serve({ fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false });
  await once(server, 'listening');
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  return { flags: ['--upstream', `http://127.0.0.1:${server.address().port}/mcp`], effects, headers, stop };
}

const bearer = (token) => ({ authorization: `Bearer ${token}` });
const as = (token) => ({ requestInit: { headers: bearer(token) } });

function post(url, headers, body, signal?): Promise<any> {
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', headers, signal }, resolve).on('error', reject).end(JSON.stringify(body));
  });
}

function newClient(mode) {
  const options = { versionNegotiation: { mode }, capabilities: { elicitation: { form: {} } } };
  const client = new modern.Client({ name: 'test', version: '2' }, options);
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: {} }));
  return client;
}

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
  const world = await setUp();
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
  await expect(client.callTool({ name: 'read' })).rejects.toThrow('could not be reached');
  expect(await world.outcomes()).toEqual(['error', 'ok']);
});

test.each(['', '127.0.0.1:3000'])('--host "%s" is refused', async (address) => {
  const ran = await custody({ cwd: scratch() }, 'mcp', '--host', address, '--', ...SDK_SERVER);
  expect(ran).toMatchObject({ status: 2, stderr: expect.stringContaining('the port with --port') });
});
