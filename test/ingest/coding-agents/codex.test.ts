import { describe, expect, it } from 'vitest';
import { codex, idAt, read } from './fixtures.js';

const { item, event, user, turn, say, call, result, lines, spawnedBy } = codex;
const [PARENT, CHILD] = [idAt(0), idAt(100)];
const [FIRST, SECOND] = [idAt(1), idAt(200)];
const thread = (...list) => read({ 'rollout.jsonl': lines({ id: PARENT }, list) });
const ran = (code, output = '') => `Wall time: 0.1 seconds\nProcess exited with code ${code}\nOutput:\n${output}`;

describe('a Codex thread', () => {
  it('has a run for each turn, and a decision for each answer', async () => {
    const info = { total_token_usage: { total_tokens: 9 }, last_token_usage: { input_tokens: 7, output_tokens: 2 } };
    const found = await thread(
      ...turn(FIRST, 'One.'),
      ...[
        item({ type: 'reasoning', summary: [{ text: 'Look.' }] }),
        call('a'),
        call('b'),
        event('token_count', { info }),
      ],
      ...[result('b', ran(1)), result('a', ran(0)), user('Faster.'), event('user_message', { message: 'Faster.' })],
      ...[...say('Done.'), ...turn(SECOND, 'One.'), call('c'), event('turn_aborted')],
    );
    expect([found.requests, found.calls]).toEqual([
      ['One.', 'One.'],
      ['a ok', 'b error', 'c pending'],
    ]);
    expect(found.all('decision')[0]).toMatchObject({ model: 'gpt', inputTokens: 7, payloads: { reasoning: 'Look.' } });
    expect(found.all('span')).toMatchObject([{ payloads: { content: 'Faster.' } }]);
    expect(found.all('reply')).toHaveLength(1);
  });

  it.each([
    [ran(0, 'Process exited with code 1\nexec command rejected by user'), 'ok'],
    ['Exit code: 2\nWall time: 1 seconds\nOutput:\n', 'error'],
    ['{"output":"","metadata":{"exit_code":1}}', 'error'],
    ['apply_patch verification failed: no such file', 'error'],
    ['exec command rejected by user', 'denied'],
    ['exec_command failed for `git push`: CreateProcess { message: "Rejected(\\"rejected by user\\")" }', 'denied'],
    ['Command blocked by PreToolUse hook: no', 'denied'],
    ['Wall time: 3.0 seconds\naborted by user', 'unknown'],
  ])('reads the output %j as %s', async (output, status) => {
    expect((await thread(...turn(FIRST, 'Go.'), call('a'), result('a', output))).calls).toEqual([`a ${status}`]);
  });

  it('reads custom, hosted and MCP tools, and each call of a script', async () => {
    const completed = (done) => event('item_completed', { item: done });
    const found = await thread(
      ...turn(FIRST, 'Go.'),
      item({ type: 'web_search_call', id: 'web', status: 'completed', action: { query: 'rates' } }),
      call('mcp', 'pay', { cents: 5 }, { namespace: 'mcp__bank' }),
      event('mcp_tool_call_end', { call_id: 'mcp', result: { Ok: { isError: true } } }),
      result('mcp', 'No funds.'),
      item({ type: 'custom_tool_call', call_id: 'script', name: 'exec', namespace: 'functions', input: 'run()' }),
      completed({ type: 'CommandExecution', id: 'exec-1', command: ['sh', '-lc', 'rm x'], status: 'declined' }),
      completed({ type: 'CommandExecution', id: 'mcp', command: ['sh', '-lc', 'late'], status: 'completed' }),
      item({ type: 'custom_tool_call_output', call_id: 'script', output: [{ text: 'Script failed\nOutput:\n' }] }),
    );
    expect(found.calls).toEqual(['web ok', 'mcp error', 'script error', 'exec-1 denied']);
    expect(found.all('action').map(({ tool, payloads }) => [tool, payloads.arguments])).toEqual([
      ['web_search', { query: 'rates' }],
      ['mcp__bank__pay', { cents: 5 }],
      ['exec', { input: 'run()' }],
      ['exec_command', { cmd: 'rm x' }],
    ]);
  });

  it('reads the first format, whose lines have no envelope', async () => {
    const items = [
      user('<user_instructions>x'),
      user('One.'),
      call('a'),
      result('a', 'x'),
      user('Two.'),
      say('Done.')[0],
    ];
    const header = { id: PARENT, timestamp: '2025-08-01T00:00:00Z', instructions: null };
    const found = await read({
      'old.jsonl': [header, { record_type: 'state' }, ...items.map(({ payload }) => payload)],
    });
    expect([found.requests, found.chain('a'), found.all('reply').length]).toEqual([['One.', 'Two.'], ['One.', 'a'], 1]);
  });

  it('is left out, with one warning, if its first line is gone', async () => {
    const found = await read({ 'rollout.jsonl': lines({ id: PARENT }, turn(FIRST, 'Go.')).slice(1) });
    expect([found.yielded, found.problems]).toMatchObject([0, [{ problem: expect.stringContaining('first line') }]]);
  });
});

describe('a Codex sub-agent', () => {
  const spawning = [
    call('s', 'spawn_agent', { message: 'Look.', agent_type: 'explorer' }),
    result('s', JSON.stringify({ agent_id: CHILD })),
  ];

  it.each([
    ['names its turns', FIRST, SECOND, ['Two.', 'handoff explorer', 'more']],
    ['does not', undefined, undefined, ['Two.', 't', 'handoff explorer', 'more']],
  ])('is a delegation, and later works for a later request, where Codex %s', async (_, first, second, chain) => {
    const sending = [call('t', 'send_input', { target: CHILD, message: 'Again.' }), result('t', '{}')];
    const tasks = [
      ...turn(idAt(101), 'Look.', first),
      call('look'),
      ...turn(idAt(201), 'Again.', second),
      call('more'),
    ];
    const found = await read({
      'a.jsonl': lines({ id: CHILD, agent_role: 'explorer', ...spawnedBy(PARENT) }, tasks),
      'b.jsonl': lines({ id: PARENT }, [
        ...[...turn(FIRST, 'One.', first), ...spawning],
        ...[...turn(SECOND, 'Two.', second), ...sending],
      ]),
    });
    expect(found.requests).toEqual(['One.', 'Two.']);
    expect(found.chain('look')).toEqual(['One.', 's', 'delegation explorer', 'look']);
    expect(found.chain('more')).toEqual(chain);
  });

  it("does not record its copy of the parent's history", async () => {
    const parent = lines({ id: PARENT }, [...turn(FIRST, 'One.'), call('a'), result('a', 'x'), ...spawning]);
    const copy = parent.map(({ timestamp: _, ...line }) => line);
    const meta = { id: CHILD, forked_from_id: PARENT, ...spawnedBy(PARENT) };
    const child = lines(meta, [...copy, ...turn(idAt(100, 1), 'Look.'), call('look')], 100);
    const found = await read({ 'a.jsonl': parent, 'b.jsonl': child });
    expect([found.requests, found.calls]).toEqual([['One.'], ['a ok', 's ok', 'look pending']]);
  });
});
