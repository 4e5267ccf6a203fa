// An outcome is never lost for the size of its result.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, it, onTestFinished } from 'vitest';
import { hook } from '../../src/adapters/hooks/hook.js';
import { toServer } from '../../src/adapters/hooks/server.js';
import { commit } from '../../src/client/committer.js';
import { overHttp } from '../../src/client/http.js';
import { connect } from '../../src/index.js';
import { limits } from '../../src/model/limits.js';
import { proposeAction } from '../../src/operations/actions.js';
import { connected, FILESYSTEM } from '../adapters/mcp/support.js';
import { eventually, listening } from '../server/loopback.js';
import { json, main } from '../support/cli.js';
import { governed } from '../support/governed.js';
import { slow } from '../support/needs.js';
import { scratch } from '../support/scratch.js';
import { serveHere } from '../support/server.js';
import { freshSqlite } from '../support/stores.js';

const RESULT = 'word '.repeat(limits.largeBytes / 4);
const LEFT_OUT = [{ outcome: 'ok', result: { notRecorded: expect.any(String) } }];
const CONTRACT = `
agents:
  clerk: { tools: [read_text_file, send] }
tools:
  read_text_file: { effect: read }
  send: { effect: write, risk: 0.1, executor: committer }
`;

/** A server behind a proxy that does `fault` to each large request, and to every request while it `isDown`. */
async function behindProxy(fault: (response) => void = (response) => response.destroy()) {
  const location = await freshSqlite();
  const crew = await governed(location, { contract: CONTRACT });
  const server = await serveHere(location);
  const proxy = { isDown: false, refused: 0, passesLarge: false };
  const url = await listening(async ({ url, method, headers: { authorization } }, body, response) => {
    if (proxy.isDown || (body.length > limits.largeBytes && !proxy.passesLarge)) {
      proxy.refused += Number(body.length > limits.largeBytes);
      return fault(response);
    }
    const reply = await fetch(server.url + url, {
      method,
      headers: { authorization },
      body: body.length ? body : null,
    });
    response.writeHead(reply.status, { 'content-type': 'application/json' }).end(await reply.text());
  });
  const { token } = await crew.grant();
  const actions = async () => Promise.all((await json(location, 'actions')).map(({ id }) => crew.step(id)));
  return { server, proxy, url, token, actions };
}

it.each([
  ['drops', (response) => response.destroy()],
  ['has no room for', (response) => response.writeHead(429, { 'retry-after': '3600' }).end()],
  ['refuses', (response) => response.writeHead(413).end()],
])('the library records the outcome where the way to the server %s its result', async (_, fault) => {
  const { url, token, actions } = await behindProxy(fault);
  const warnings = [];
  const custody = await connect({ url, token, onWarning: (message) => warnings.push(message) });
  expect(await custody.run({ trigger: {} }, (run) => run.tool('read_text_file', () => RESULT)({}))).toBe(RESULT);
  expect(await actions()).toMatchObject(LEFT_OUT);
  expect(warnings).toEqual([expect.stringContaining('was not recorded')]);
});

async function hooked(url, token, tool_response) {
  const call = { session_id: 's', tool_use_id: 'a', tool_name: 'read_text_file', tool_input: {} };
  const events = [
    { hook_event_name: 'UserPromptSubmit', prompt: 'Go.' },
    { hook_event_name: 'PreToolUse' },
    { hook_event_name: 'PostToolUse', tool_response },
  ];
  for (const event of events) {
    const input = Readable.from([Buffer.from(JSON.stringify({ ...call, ...event }))]);
    const hooking = { input, send: toServer(url, token), waitMs: 0, stop: new AbortController().signal };
    expect(await hook('claude-code', hooking)).toEqual({ status: 0 });
  }
}

it('a hook records a large result, or else the outcome without it', async () => {
  const [open, closed] = [await behindProxy(), await behindProxy()];
  await hooked(open.server.url, open.token, RESULT);
  expect(await open.actions()).toMatchObject([{ outcome: 'ok', result: RESULT }]);
  await hooked(closed.url, closed.token, RESULT);
  expect(await closed.actions()).toMatchObject(LEFT_OUT);
});

slow('an outcome whose result cannot be kept', () => {
  it('is recorded by a hook whose result is past the limit of a payload', async () => {
    const { server, token, actions } = await behindProxy();
    await hooked(server.url, token, ' '.repeat(limits.payloadBytes + 20 * 1024 * 1024));
    expect(await actions()).toMatchObject(LEFT_OUT);
  });

  it('is recorded by the MCP proxy, whose client still gets the result', async () => {
    const { url, token, actions } = await behindProxy();
    const folder = scratch();
    writeFileSync(join(folder, 'large.txt'), RESULT);
    const args = [main, 'mcp', '--server', url, '--', ...FILESYSTEM, folder];
    const launch = { command: process.execPath, args, env: { CUSTODY_TOKEN: token }, stderr: 'ignore' as const };
    const client = await connected(new Client({ name: 'test', version: '1' }), new StdioClientTransport(launch));
    const { content } = await client.callTool({
      name: 'read_text_file',
      arguments: { path: join(folder, 'large.txt') },
    });
    expect(content[0].text).toBe(RESULT);
    expect(await actions()).toMatchObject(LEFT_OUT);
  });

  async function committing({ server, url, token }, handler) {
    const { body: run } = await server.request(token, '/v1/runs', { trigger: {} });
    await server.transport(token).call(proposeAction, { run: run.id, tool: 'send', arguments: {} });
    const stop = new AbortController();
    onTestFinished(() => stop.abort());
    const committer = overHttp({ url, token: await server.token('committer') });
    await commit(committer, {
      handlers: { send: handler },
      signal: stop.signal,
      onEnded: () => stop.abort(),
      onWarning() {},
    });
  }

  it('is recorded by the committer, while the server answers all else', async () => {
    const world = await behindProxy();
    await committing(world, () => RESULT);
    expect(await world.actions()).toMatchObject(LEFT_OUT);
  });

  it('waits, with its result, while the committer cannot reach the server at all', async () => {
    const world = await behindProxy();
    const done = committing(world, () => {
      world.proxy.isDown = true;
      return RESULT;
    });
    await eventually(() => expect(world.proxy.refused).toBeGreaterThan(9));
    Object.assign(world.proxy, { isDown: false, passesLarge: true });
    await done;
    expect(await world.actions()).toMatchObject([{ outcome: 'ok', result: RESULT }]);
  });
});
