import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { commit } from '../../../src/client/committer.js';
import { limits } from '../../../src/model/limits.js';
import { custody, json, lines } from '../../support/cli.js';
import { CONTRACT, counting } from '../../support/governed.js';
import { scratch } from '../../support/scratch.js';
import { startServer, tokenFor } from '../../support/server.js';
import { sql } from '../../support/stores.js';
import { eventually, rawProxy, scripted, setUp, toolCall } from './support.js';

const request = (id, method, params?) => ({ jsonrpc: '2.0', id, method, params });
const cancel = (requestId) => ({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId } });
const textOf = (answer) => answer.result.content[0].text;
const WATCHED = { _meta: { progressToken: 'p' } };
const heldId = (progress) => /action (\S+)\./.exec(progress.params.message)[1];

describe('starting and ending', () => {
  test("a missing or false token, or one that is not a grant's, fails before the server starts", async () => {
    const { place } = await setUp();
    for (const token of ['', 'nonsense', await tokenFor(place, 'admin')]) {
      const ran = await custody({ ...place, env: { CUSTODY_TOKEN: token } }, 'mcp', '--', ...scripted().command);
      expect(ran).toMatchObject({
        status: 1,
        stdout: '',
        stderr: expect.stringMatching(/^error: .*CUSTODY_TOKEN.*\n$/),
      });
    }
  });

  test('a revoked grant gets no further than its first request', async () => {
    const world = await setUp();
    await custody(world.place, 'revoke', world.id);
    const proxy = rawProxy(world);
    expect((await proxy.ask(request(1, 'initialize'))).error.message).toContain('was revoked');
    expect(await proxy.ended).toBe(1);
    expect(proxy.server.received()).toBe('');
  });

  test('a wrong command or data folder is named, and no ledger is made', async () => {
    const { place, token } = await setUp();
    const env = { CUSTODY_TOKEN: token };
    const absent = join(scratch(), 'absent');
    expect((await custody({ ...place, env }, 'mcp', '--', absent)).stderr).toContain('could not be started');
    expect((await custody({ data: absent, env }, 'mcp', '--', ...scripted().command)).stderr).toContain(absent);
    expect(existsSync(absent)).toBe(false);
  });

  test('the server gets no token; when the client leaves it is ended, as is the run, under a checkpoint', async () => {
    const world = await setUp();
    const proxy = rawProxy(world, { env: { COPY: `Bearer ${world.token}`, CUSTODY_OTHER: 'x', KEPT: 'yes' } });
    const trace = '4bf92f3577b34da6a3ce929d0e0e4736';
    const _meta = { traceparent: `00-${trace}-00f067aa0ba902b7-01` };
    const { env, pid } = (await proxy.ask(toolCall(1, 'read', { do: 'env' }, { _meta }))).result;
    expect(Object.keys(env).filter((name) => /CUSTODY|COPY|KEPT/.test(name))).toEqual(['KEPT']);

    proxy.send(toolCall(2, 'write', { do: 'hang' }));
    await eventually(() => proxy.server.calls().length === 2);
    proxy.child.kill('SIGTERM');
    expect(await proxy.ended).toBe(0);
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
    // Before any question, which would be recorded and signed too.
    const size = await world.ledger.size();
    expect(await sql(world.place, 'SELECT max(size) AS size FROM checkpoints')).toEqual([{ size }]);
    expect(await world.outcomes()).toEqual(['ok', 'unknown']);
    const [run] = await json(world.place, 'runs');
    expect((await world.ledger.get(run.id)).body.trace).toBe(trace);
    expect(await world.ledger.between(size - 1, size)).toMatchObject([{ kind: 'run-end', run: run.id }]);
  });

  test('piped requests are answered, and a held one is left for a retry', async () => {
    const world = await setUp();
    const proxy = rawProxy(world);
    proxy.send(toolCall(1, 'pay'));
    proxy.send(toolCall(2, 'write', { do: 'late' }));
    expect(await proxy.leave()).toBe(0);
    expect(lines(proxy.seen.stdout)).toMatchObject([{ id: 2 }]);
    expect(await world.outcomes()).toEqual(['ok', 'pending']);
  });

  test('a client that stops reading still has its run ended', async () => {
    const world = await setUp();
    const proxy = rawProxy(world);
    proxy.child.stdout.destroy();
    proxy.send(toolCall(1, 'read'));
    expect(await proxy.ended).toBe(0);
    const out = join(scratch(), 'bundle');
    await json(world.place, 'export', '--out', out);
    expect(lines(readFileSync(join(out, 'entries.jsonl'), 'utf8')).at(-1).kind).toBe('run-end');
  });

  test('a token that is bound to a run joins it', async () => {
    const world = await setUp();
    await world.run((run) =>
      run.delegate({ agent: 'reader' }, ({ token }) => rawProxy({ ...world, token }).ask(toolCall(1, 'read'))),
    );
    const [run, ...others] = await json(world.place, 'runs');
    expect(others).toEqual([]);
    expect(await world.actions()).toMatchObject([{ run: run.id, agent: 'reader', outcome: 'ok' }]);
  });
});

describe('every call is judged, however it arrives', () => {
  const policies = `permit (principal, action, resource);
    forbid (principal, action == Action::"write", resource) when { context.arguments has bad };`;
  const guarded = () => setUp({ contract: `${CONTRACT}policies: policies.cedar`, policies });
  const BAD = '"params":{"name":"write","arguments":{"bad":true}}';

  test('in a batch, with a repeated id', async () => {
    const world = await guarded();
    const proxy = rawProxy(world);
    const batch = [
      toolCall(1, 'write', { do: 'late' }),
      toolCall(1, 'write', { bad: true }),
      toolCall(1, 'read', { do: 'fail' }),
      [toolCall(2, 'write', { bad: true })],
    ];
    expect(await proxy.ask(batch)).toMatchObject([
      { id: 1, result: { content: [{ text: 'late' }] } },
      { id: 1, result: { isError: true, resultType: 'complete' } },
      { id: 1, result: { content: [{ text: 'no' }] } },
      { id: null, error: { code: -32600 } },
    ]);
    expect(proxy.server.received()).not.toContain('bad');
    const ends = (await world.actions()).map(({ tool, outcome }) => `${tool} ${outcome}`);
    expect(ends.sort()).toEqual(['read error', 'write denied', 'write ok']);
  });

  test('nothing that was not judged reaches the server', async () => {
    const proxy = rawProxy(await guarded());
    for (const line of [
      `{"jsonrpc":"2.0","method":"tools/call",${BAD}}`,
      `{"jsonrpc":"2.0","id":null,"method":"tools/call",${BAD}}`,
      `{"jsonrpc":"2.0","id":1,"method":["tools/call"],${BAD}}`,
      `{"jsonrpc":"2.0","id":2,"method":"ping","Method":"tools/call",${BAD}}`,
      `{"jsonrpc":"2.0","id":3,"method":"tools\\u002fcall",${BAD}}`,
      `{"jsonrpc":"2.0","id":4,"method":"ping","x":\r{"id":5,"method":"tools/call",${BAD}}\r}`,
      '{"jsonrpc":"2.0","id":6,"method":"tools/call","params":{"name":"write","argumentſ":{"bad":true}}}',
      '{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"write","arguments":{"n":9007199254740993}}}',
      '{"jsonrpc":"2.0","id":8,"method":"tools/call","params":{"name":"write","arguments":{"s":"\\ud800"}}}',
      '{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"write","arguments":{"bad":1},"arguments":{"n":12.50}}}',
      '['.repeat(100_000),
      '{"cut": "short',
    ]) {
      proxy.send(line);
    }
    await proxy.leave();
    expect(proxy.server.calls().map(({ params }) => params)).toEqual([{ name: 'write', arguments: { n: 12.5 } }]);
    expect(lines(proxy.server.received()).map(({ id }) => id)).toEqual([4, 9]);
    expect(proxy.server.received()).not.toMatch(/\r|"bad":1/);
    expect(lines(proxy.seen.stdout)).toHaveLength(11);
    expect(textOf(lines(proxy.seen.stdout).find(({ id }) => id === 7))).toContain('9007199254740993');
  });

  test('a message past the limit is refused, and the next is served', async () => {
    const proxy = rawProxy(await setUp());
    expect((await proxy.ask('x'.repeat(limits.payloadBytes + 1))).error.message).toContain('64 MiB');
    expect(textOf(await proxy.ask(`\uFEFF${JSON.stringify(toolCall(1, 'read'))}\r`))).toBe('done');
  });

  test('with the gate down, the answer is no', async () => {
    const world = await setUp();
    const gate = await startServer(world.place);
    const proxy = rawProxy(world, { flags: ['--server', gate.url] });
    await proxy.ask(toolCall(1, 'read'));
    await gate.stop();
    const answer = await proxy.ask(toolCall(2, 'read'));
    expect(answer.result.isError).toBe(true);
    expect(textOf(answer)).toMatch(/the answer is no.*could not be reached/);
    expect(proxy.server.calls()).toHaveLength(1);
  });

  test("--module's auditor has its say, and neither its logging nor its timers get in the way", async () => {
    const module = join(scratch(), 'auditor.mjs');
    writeFileSync(
      module,
      "console.log('hi'); setInterval(() => {}, 1000); export const auditor = { checks: { write: { shut: () => 'closed today' } } };",
    );
    const world = await setUp({ contract: CONTRACT.replace('risk: 0.1', 'risk: 0.5') });
    const proxy = rawProxy(world, { flags: ['--module', module] });
    expect(textOf(await proxy.ask(toolCall(1, 'write')))).toContain('closed today');
    expect(await proxy.leave()).toBe(0);
  });
});

describe('the rest of the protocol', () => {
  test('unknown methods and fields, and long numbers, pass both ways', async () => {
    const world = await setUp();
    const proxy = rawProxy(world);
    const line = '{"jsonrpc":"2.0","id":"a","method":"x/y","params":{"n":1e400,"m":-12345678901234567891},"extra":[1]}';
    expect((await proxy.ask(line)).id).toBe('a');
    expect(proxy.server.received()).toBe(`${line}\n`);
    await proxy.ask(toolCall(1, 'read', { do: 'big' }));
    expect(proxy.seen.stdout).toContain('"n":12345678901234567891}');
    expect((await world.step((await world.actions())[0].id)).result.n).toBe('12345678901234567891');
  });

  test.each([
    ['enforce', [['read'], []]],
    [
      'observe',
      [
        ['read', 'write'],
        ['pay', 'secret'],
      ],
    ],
  ])('each page of a list is narrowed, in mode %s', async (mode, pages) => {
    const world = await setUp({ contract: `${CONTRACT}mode: ${mode}` });
    const proxy = rawProxy({ ...world, token: (await world.grant('reader')).token });
    const first = (await proxy.ask(request(1, 'tools/list'))).result;
    const second = (await proxy.ask(request(2, 'tools/list', { cursor: first.nextCursor }))).result;
    expect([first, second].map(({ tools }) => tools.map(({ name }) => name))).toEqual(pages);
    expect(first.cacheScope).toBe('private');
  });

  test.each([
    ['revoke', 'revoked'],
    ['suspend', 'suspended'],
  ])('a read is recorded with its result, and refused after custody %s', async (order, reason) => {
    const world = await setUp();
    const proxy = rawProxy(world);
    const read = request(1, 'resources/read', { uri: 'mail://7' });
    const { result } = await proxy.ask(read);
    const [{ id }] = await json(world.place, 'actions', '--tool', 'resources/read');
    expect(await world.step(id)).toMatchObject({ arguments: { uri: 'mail://7' }, outcome: 'ok', result });
    await custody(world.place, order, world.id);
    expect((await proxy.ask(read)).error.message).toContain(reason);
    expect(lines(proxy.server.received())).toHaveLength(1);
    expect(await world.outcomes()).toEqual(['denied', 'ok']);
  });
});

describe('outcomes', () => {
  test("an external write's failure is unknown, and says so, unless the server says that it had no effect", async () => {
    const contract =
      'agents: { clerk: { tools: [write] } }\ntools: { write: { effect: write, blastRadius: external, risk: 0 } }';
    const world = await setUp({ contract });
    const proxy = rawProxy(world);
    const answers: string[] = [];
    for (const how of ['decline', 'fail', 'throw'])
      answers.push(JSON.stringify(await proxy.ask(toolCall(how, 'write', { do: how }))));
    expect(answers.map((answer) => answer.includes('Do not repeat it'))).toEqual([false, true, true]);
    expect(await world.outcomes()).toEqual(['error', 'unknown', 'unknown']);
  });

  test('errors are errors, and a server that dies leaves unknown', async () => {
    const world = await setUp();
    const proxy = rawProxy(world);
    await proxy.ask(toolCall(1, 'write', { do: 'fail' }));
    expect((await proxy.ask(toolCall(2, 'write', { do: 'throw' }))).error.message).toBe('broken');
    expect(textOf(await proxy.ask(toolCall(3, 'write', { do: 'die' })))).toMatch(/status 3.*may or may not/);
    expect(await proxy.ended).toBe(2);
    expect(await world.outcomes()).toEqual(['error', 'error', 'unknown']);
  });

  test("a cancelled call is unknown, and its late answer is not taken for the next call's", async () => {
    const world = await setUp();
    const proxy = rawProxy(world);
    proxy.send(toolCall(1, 'write', { do: 'hang' }));
    await eventually(() => proxy.server.calls().length === 1);
    proxy.send(cancel(1));
    expect(await proxy.ask(toolCall(1, 'read'))).toMatchObject({ id: 1, result: { content: [{ text: 'done' }] } });
    const [, cancellation, second] = lines(proxy.server.received());
    expect(cancellation).toEqual(cancel(1));
    expect(second.id).not.toBe(1);
    expect(await world.outcomes()).toEqual(['ok', 'unknown']);
  });

  test('a task is pending until its result is fetched, and unknown if it never is', async () => {
    const world = await setUp();
    const proxy = rawProxy(world);
    await proxy.ask(toolCall(1, 'write', { do: 'task' }, { task: {} }));
    await proxy.ask(toolCall(2, 'write', { do: 'newTask' }));
    await proxy.ask(toolCall(3, 'write', { do: 'newTask' }));
    expect(await world.outcomes()).toEqual(['pending', 'pending', 'pending']);
    await proxy.ask(request(4, 'tasks/result', { taskId: 't1' }));
    await proxy.ask(request(5, 'tasks/get', { taskId: 't2' }));
    await proxy.leave();
    expect(await world.outcomes()).toEqual(['error', 'ok', 'unknown']);
  });

  test("a committer's tool gives the committer's result, after rising progress, and never reaches the server", async () => {
    const world = await setUp();
    const wire = counting({ reference: 'W-1' });
    const stop = new AbortController();
    const quiet = { onEnded: () => {}, onWarning: () => {} };
    const committing = commit(world.transport, { handlers: { wire }, signal: stop.signal, ...quiet });
    onTestFinished(() => {
      stop.abort();
      return committing;
    });
    const proxy = rawProxy(world);
    const first = await proxy.ask(toolCall(1, 'wire', { cents: 5 }, WATCHED));
    expect((await proxy.next()).params.progress).toBeGreaterThan(first.params.progress);
    await world.approve(heldId(first));
    let answer = first;
    while (answer.id === undefined) answer = await proxy.next();
    expect(answer.result).toMatchObject({ structuredContent: { reference: 'W-1' }, resultType: 'complete' });
    expect(wire.calls).toEqual([{ cents: 5 }]);
    expect(proxy.server.received()).toBe('');
  });
});
