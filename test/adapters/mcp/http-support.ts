import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { serve } from '@hono/node-server';
import * as modern from '@modelcontextprotocol/client';
import { createMcpHandler, WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';
import { start } from '../../support/cli.js';
import { build } from './sdk-server.js';
import { eventually } from './support.js';

export async function listening({ place }, args, env = {}) {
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
export async function upstream(withSession = false, refuse = (_): Response | undefined => undefined) {
  const [effects, headers, sessions]: any[] = [[], [], new Map()];
  const inSession = async (request) => {
    const known = request.headers.get('mcp-session-id');
    if (known) return sessions.get(known)?.handleRequest(request) ?? new Response(null, { status: 404 });
    const id = randomUUID();
    sessions.set(id, new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => id }));
    await build(effects).connect(sessions.get(id));
    return sessions.get(id).handleRequest(request);
  };
  const stateless = createMcpHandler(() => build(effects));
  const fetch = (request) => {
    headers.push({ ...Object.fromEntries(request.headers), method: request.method });
    return refuse(request) ?? (withSession ? inSession(request) : stateless.fetch(request));
  };
  const server: any = serve({ fetch, hostname: '127.0.0.1', port: 0, overrideGlobalObjects: false });
  await once(server, 'listening');
  const stop = () => void server.close().closeAllConnections();
  onTestFinished(stop);
  return { flags: ['--upstream', `http://127.0.0.1:${server.address().port}/mcp`], effects, headers, sessions, stop };
}

export const bearer = (token) => ({ authorization: `Bearer ${token}` });
export const as = (token) => ({ requestInit: { headers: bearer(token) } });

export function post(url, headers, body, signal?): Promise<any> {
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', headers, signal }, resolve).on('error', reject).end(JSON.stringify(body));
  });
}

export function newClient(mode, content = {}) {
  const options = { versionNegotiation: { mode }, capabilities: { elicitation: { form: {} } } };
  const client = new modern.Client({ name: 'test', version: '2' }, options);
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content }));
  return client;
}
