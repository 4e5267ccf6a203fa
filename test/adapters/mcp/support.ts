import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished, vi } from 'vitest';
import { json, lines, main, start } from '../../support/cli.js';
import { governed } from '../../support/governed.js';
import { scratch } from '../../support/scratch.js';
import { freshSqlite } from '../../support/stores.js';

const node = (path) => [process.execPath, fileURLToPath(new URL(path, import.meta.url))];

export const FILESYSTEM = node('../../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js');
export const SDK_SERVER = node('sdk-server.js');

export const eventually = <T>(check: () => T) => vi.waitUntil(check, { timeout: 30_000, interval: 25 });

export function scripted() {
  const log = join(scratch(), 'received');
  const received = () => (existsSync(log) ? readFileSync(log, 'utf8') : '');
  return {
    command: [...node('scripted-server.js'), log],
    received,
    calls: () => lines(received()).filter(({ method }) => method === 'tools/call'),
  };
}

/** A ledger under a contract, and a clerk's grant. */
export async function setUp(options = {}, location?) {
  const place = location ?? (await freshSqlite());
  const custody = await governed(place, options);
  const { id, token } = await custody.grant();
  const actions = () => json(place, 'actions');
  return {
    ...custody,
    place,
    id,
    token,
    actions,
    outcomes: async () => (await actions()).map(({ outcome }) => outcome).sort(),
  };
}

/** What an MCP client is given to start the proxy with. */
export function launch({ place, token }, ...args: string[]) {
  const env = {
    CUSTODY_DATA: place.data,
    CUSTODY_TOKEN: token,
    ...(place.database && { CUSTODY_DATABASE: place.database }),
  };
  return { command: process.execPath, args: [main, 'mcp', ...args], env, stderr: 'ignore' as const };
}

export async function connected(client, transport) {
  onTestFinished(() => client.close());
  await client.connect(transport);
  return client;
}

export function officialClient(world, ...args: string[]) {
  return connected(new Client({ name: 'test', version: '1' }), new StdioClientTransport(launch(world, ...args)));
}

/** Makes a call that will be held, and gives the action's id from the first progress notification. */
export function held(client, params, options = {}): Promise<{ id: string; result: Promise<any> }> {
  return new Promise((resolve, reject) => {
    const onprogress = ({ message }) => resolve({ id: /action (\S+)\./.exec(message)[1], result });
    const result = client.callTool(params, undefined, { ...options, onprogress });
    result.then(() => reject(new Error('It was not held.')), reject);
  });
}

export const toolCall = (id, name, args = {}, more = {}) => ({
  ...{ jsonrpc: '2.0', id, method: 'tools/call' },
  params: { name, arguments: args, ...more },
});

/** The proxy in front of the scripted server, spoken to line by line. */
export function rawProxy({ place, token }, { flags = [], env = {} }: any = {}) {
  const server = scripted();
  const proxy = start({ ...place, env: { CUSTODY_TOKEN: token, ...env } }, 'mcp', ...flags, '--', ...server.command);
  onTestFinished(async () => {
    proxy.child.kill();
    await proxy.ended;
  });
  let taken = 0;
  const send = (message) =>
    proxy.child.stdin.write(`${typeof message === 'string' ? message : JSON.stringify(message)}\n`);
  const next = async () => {
    const line = await eventually(() => proxy.seen.stdout.split('\n').slice(0, -1)[taken]);
    taken++;
    return JSON.parse(line);
  };
  const ask = (message) => {
    send(message);
    return next();
  };
  const leave = () => {
    proxy.child.stdin.end();
    return proxy.ended;
  };
  return { ...proxy, server, send, next, ask, leave };
}
