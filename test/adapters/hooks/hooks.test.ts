import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { hook } from '../../../src/adapters/hooks/hook.js';
import { toServer } from '../../../src/adapters/hooks/server.js';
import { hookContract } from '../../../src/adapters/hooks/starter.js';
import { ofKind } from '../../../src/ledger/indexing.js';
import { takeHookEvent } from '../../../src/operations/hooks.js';
import { claude, codex, folderOf, idAt, SESSION } from '../../ingest/coding-agents/fixtures.js';
import { custody, json, spawned } from '../../support/cli.js';
import { governed } from '../../support/governed.js';
import { scratch } from '../../support/scratch.js';
import { serveHere } from '../../support/server.js';
import { freshSqlite } from '../../support/stores.js';

const CONTRACT = `
agents:
  main: { tools: [Bash, Agent, Pay, exec_command] }
  Wide: { tools: [Bash, Agent] }
  Narrow: { tools: [Agent] }
tools:
  Bash: { effect: write, risk: 0.1 }
  exec_command: { effect: write, risk: 0.1 }
  Agent: { effect: read }
  Pay: { effect: write, risk: 0.9, approvers: [controller] }
`;

const prompt = (prompt_id, text = 'Go.') => ({ hook_event_name: 'UserPromptSubmit', prompt_id, prompt: text });
const before = (tool_use_id, tool_name = 'Bash', tool_input = {}) => ({
  ...{ hook_event_name: 'PreToolUse', tool_use_id, tool_name, tool_input },
});
const after = (tool_use_id, more = {}) => ({ ...before(tool_use_id), hook_event_name: 'PostToolUse', ...more });
const ALLOWED = { status: 0 };
const stopped = (words) => ({ status: 2, reason: expect.stringContaining(words) });

function fire(host, event, send, waitMs = 0) {
  const input = Readable.from([Buffer.from(typeof event === 'string' ? event : JSON.stringify(event))]);
  return hook(host, { input, send, waitMs, stop: new AbortController().signal });
}

/** A session whose transcripts lie in a folder with these files. */
async function session({ host = 'claude-code', files = {}, terms = { contract: CONTRACT }, agent = 'main' }: any = {}) {
  const place = await freshSqlite();
  const world = await governed(place, terms);
  const { token } = await world.grant(agent);
  const folder = folderOf(files);
  const common = { session_id: SESSION, transcript_path: join(folder, `${SESSION}.jsonl`) };
  const send = (request) => world.call(takeHookEvent, request, token);
  const on = (event, more = {}, waitMs?) => fire(host, { ...common, ...event, ...more }, send, waitMs);
  const chain = async (id) => (await json(place, 'why', id))[0].chain;
  return { ...world, place, token, folder, common, on, chain };
}

const [PROMPT, AGENT] = [idAt(1), 'a0123456789abcdef'];
const note = (id, content) => ({ [`${SESSION}/subagents/agent-${id}.meta.json`]: JSON.stringify(content) });

describe('a hook', () => {
  it('opens a run for each prompt, records how each call ends, and ends the runs with the session', async () => {
    const { on, place, chain } = await session();
    const refusal = { tool_use_id: 'c', tool_response: "The user doesn't want to proceed with this tool use." };
    for (const event of [
      ...[prompt('p1', 'One.'), before('a'), before('a'), after('a', { tool_response: 'done' }), before('b')],
      ...[after('b', { hook_event_name: 'PostToolUseFailure', is_interrupt: true }), prompt('p2', 'Two.'), before('c')],
      ...[{ hook_event_name: 'PostToolBatch', tool_calls: [refusal] }, before('a'), { hook_event_name: 'SessionEnd' }],
    ]) {
      expect(await on(event)).toEqual(ALLOWED);
    }
    expect((await json(place, 'actions')).map(({ outcome }) => outcome)).toEqual(['ok', 'unknown', 'error', 'pending']);
    expect(await chain('c')).toMatchObject([{ person: 'alice', content: 'Two.' }, { tool: 'Bash' }]);
    expect(await on(before('d'), { prompt_id: 'p1' })).toEqual(stopped('ended'));
  });

  it('says so when a tool ran that the gate never saw, or ran with other arguments', async () => {
    const { on, place } = await session();
    expect(await on(after('unseen'))).toEqual(stopped('did not admit'));
    await on(before('a', 'Bash', { command: 'ls' }));
    await on(after('a', { tool_input: { command: 'rm x' } }));
    expect(await json(place, 'findings')).toMatchObject([{ kind: 'arguments-changed' }]);
  });

  it('records a result that the host has cut in the middle of a character', async () => {
    const { on, step } = await session();
    await on(before('a'));
    expect(await on(after('a', { tool_response: { stdout: 'done \ud83d' } }))).toEqual(ALLOWED);
    expect(await step('a')).toMatchObject({ outcome: 'ok' });
  });

  it('waits for an approval, and withdraws a call that gets none in time', async () => {
    const { on, place, approve, step } = await session();
    const waiting = on(before('a', 'Pay'), {}, 60_000);
    await approve(await vi.waitFor(async () => (await step('a')).id, 30_000));
    expect(await waiting).toEqual(ALLOWED);
    expect(await on(before('b', 'Pay'))).toEqual(stopped('a person must approve it. It was not approved in time'));
    expect(await json(place, 'approvals')).toEqual([]);
  });

  it("withdraws a committer's call that no committer takes, and says so", async () => {
    const contract = CONTRACT.replace('risk: 0.9, approvers: [controller]', 'risk: 0.1, executor: committer');
    const { on, step } = await session({ terms: { contract } });
    expect(await on(before('a', 'Pay'))).toEqual(stopped('No committer took it'));
    expect(await step('a')).toMatchObject({ outcome: 'denied' });
  });

  it("warns against repeating an external write that failed, and not after another tool's failure", async () => {
    const contract = CONTRACT.replace('risk: 0.9, approvers: [controller]', 'risk: 0.1, blastRadius: external');
    const { on } = await session({ terms: { contract } });
    const failed = (id) => after(id, { hook_event_name: 'PostToolUseFailure', error: 'It timed out.' });
    for (const event of [before('a', 'Pay'), before('b')]) await on(event);
    expect(await on(failed('a'))).toEqual(stopped('Do not repeat it'));
    expect(await on(failed('b'))).toEqual(ALLOWED);
  });

  it('says that an undeclared tool needs a new grant as well as a new contract', async () => {
    const { on } = await session();
    expect(await on(before('a', 'mcp__git__status'))).toEqual(stopped('under a new grant'));
  });

  it("keeps a halted run halted when a background task's report wakes it", async () => {
    const { on, place, chain } = await session();
    for (const event of [prompt('p1', 'One.'), before('a'), after('a'), prompt('p2', 'Two.')]) await on(event);
    await json(place, 'revoke', '--run', (await chain('a'))[0].id);
    await on(prompt('p3', '<task-notification><tool-use-id>a</tool-use-id></task-notification>'));
    expect(await on(before('b'), { prompt_id: 'p3' })).toEqual(stopped('revoked'));
    expect(await on(before('c'), { prompt_id: 'p2' })).toEqual(ALLOWED);
    expect(await json(place, 'runs')).toHaveLength(2);
  });

  it('gives a sub-agent no more than the one that started it, also when a later request resumes it', async () => {
    const files = { ...note('n', { toolUseId: 's1' }), ...note('w', { toolUseId: 's2', parentAgentId: 'n' }) };
    const { on, chain } = await session({ files });
    const [narrow, wide] = [
      { agent_id: 'n', agent_type: 'Narrow' },
      { agent_id: 'w', agent_type: 'Wide' },
    ];
    await on(prompt('p1', 'One.'));
    await on(before('s1', 'Agent', { prompt: 'Look.' }));
    await on(before('s2', 'Agent'), narrow);
    await on({ hook_event_name: 'SubagentStart' }, wide);
    await on(prompt('p2', 'Two.'));
    await on({ hook_event_name: 'SubagentStart' }, wide);
    expect(await on(before('a'), wide)).toEqual(stopped('does not hold the tool'));
    expect(await chain('s2')).toMatchObject([{ content: 'One.' }, { agent: 'Narrow', task: 'Look.' }, {}]);
    expect(await chain('a')).toMatchObject([{ content: 'Two.' }, { agent: 'Wide' }, { outcome: 'denied' }]);
  });

  it('does not guess who started a sub-agent, once another sub-agent could have', async () => {
    const { on } = await session();
    const by = (agent_id, agent_type) => ({ agent_id, agent_type });
    expect(await on(before('a'), by('x', 'Stranger'))).toEqual(stopped('does not declare'));
    expect(await on(before('b', 'Agent'), by('n', 'Narrow'))).toEqual(ALLOWED);
    expect(await on(before('c'), by('w', 'Wide'))).toEqual(stopped('which agent started'));
  });

  it('judges a call afresh when it has the id of another that is still open', async () => {
    const { on, place } = await session();
    expect(await on(before('call_0', 'Bash', { command: 'ls' }))).toEqual(ALLOWED);
    expect(await on(before('call_0', 'Other'))).toEqual(stopped('does not declare'));
    expect(await on(before('call_0', 'Bash', { command: 'pwd' }))).toEqual(ALLOWED);
    expect(await json(place, 'actions')).toHaveLength(3);
  });

  it('stops a session whose grant is revoked, at its next call and its next prompt', async () => {
    const { on, place, token } = await session();
    await on(prompt('p1'));
    await json(place, 'revoke', token.split('_')[1]);
    expect(await on(before('a'), { prompt_id: 'p1' })).toEqual(stopped('revoked'));
    expect(await on(prompt('p2'))).toEqual(stopped('revoked'));
  });

  it("takes a command's exit code from Codex's transcript", async () => {
    const item = { type: 'CommandExecution', id: 'a', status: 'failed', exit_code: 2 };
    const lines = codex.lines({ id: idAt(0) }, [codex.event('item_completed', { item })]);
    const { on, step } = await session({ host: 'codex', files: { [`${SESSION}.jsonl`]: lines } });
    await on(before('a', 'Bash', { command: 'ls x' }));
    await on(after('a', { tool_input: { command: 'ls x' }, tool_response: 'no x' }));
    const result = { output: 'no x', exitCode: 2 };
    expect(await step('a')).toMatchObject({
      tool: 'exec_command',
      arguments: { cmd: 'ls x' },
      outcome: 'error',
      result,
    });
  });

  it('and a later import of the transcript are one run, delegation and action', async () => {
    const files = {
      [`${SESSION}.jsonl`]: claude.lines('m', [
        ...[claude.user('Go.', { promptId: PROMPT }), claude.call('toolu_0123456789abcdefs', 'Agent')],
        ...[claude.result('toolu_0123456789abcdefs'), claude.call('unhooked', 'web_search')],
      ]),
      [`${SESSION}/subagents/agent-${AGENT}.jsonl`]: claude.subagent(AGENT, [
        ...[
          claude.user('Look.'),
          claude.call('toolu_0123456789abcdefa'),
          claude.result('toolu_0123456789abcdefa'),
          claude.say('Seen.'),
        ],
      ]),
      ...note(AGENT, { toolUseId: 'toolu_0123456789abcdefs' }),
    };
    const { on, place, folder, chain, ledger } = await session({ files });
    await on(prompt(PROMPT));
    await on(before('toolu_0123456789abcdefs', 'Agent'));
    await on(before('toolu_0123456789abcdefa'), { agent_id: AGENT, agent_type: 'Wide' });
    await on(
      { hook_event_name: 'SubagentStop', last_assistant_message: 'Seen.' },
      { agent_id: AGENT, agent_type: 'Wide' },
    );
    expect(await json(place, 'import', folder)).toMatchObject([{ conflicts: 0 }]);
    expect(await ledger.under([ofKind('reply')])).toMatchObject([{ basis: 'reported' }]);
    expect(await json(place, 'import', folder)).toMatchObject([{ conflicts: 0, added: 0 }]);
    expect(await json(place, 'runs')).toHaveLength(1);
    expect((await json(place, 'actions')).map(({ basis }) => basis).sort()).toEqual([
      'enforced',
      'enforced',
      'imported',
    ]);
    expect((await chain('unhooked'))[0]).toMatchObject({ kind: 'trigger', basis: 'enforced', person: 'alice' });
    expect((await chain(AGENT)).at(-1)).toMatchObject({ kind: 'delegation', basis: 'enforced' });
  });

  it.each([
    ['notes', 0],
    ['./src/../notes', 0],
    ['~/shop/notes', 0],
    ['../notes', 1],
  ])('that saw /home/ann/shop/notes, and a transcript that says %s, have %i conflicts', async (path, conflicts) => {
    const call = { ...claude.call('toolu_0123456789abcdef', 'Bash', { file_path: path }), cwd: '/home/ann/shop' };
    const { on, place, folder } = await session({
      files: { 'a.jsonl': claude.lines('m', [claude.user('Go.'), call]) },
    });
    await on(before('toolu_0123456789abcdef', 'Bash', { file_path: '/home/ann/shop/notes' }));
    expect(await json(place, 'import', folder)).toMatchObject([{ conflicts, understood: { gatedCalls: 1 } }]);
  });

  it('is not given an older request that a fork has copied under the id of its own', async () => {
    const files = { 'a.jsonl': claude.lines('m', [claude.user('Older.', { promptId: PROMPT })]) };
    const { on, place, folder } = await session({ files });
    await on(prompt(PROMPT, 'Newer.'));
    await json(place, 'import', folder);
    expect(await json(place, 'runs')).toHaveLength(2);
  });
});

describe('a hook that cannot get a verdict', () => {
  const call = { session_id: SESSION, ...before('a') };

  async function answering(respond) {
    const server = createServer((_, response) => respond(response));
    await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
    onTestFinished(() => void server.close().closeAllConnections());
    return toServer(`http://127.0.0.1:${(server.address() as any).port}`, 'token');
  }

  it.each([
    ['a web page', (response) => response.end('<p>Welcome')],
    ['other JSON', (response) => response.end('{"status":"recorded"}')],
    ['an error', (response) => response.writeHead(500).end()],
    ['a dropped connection', (response) => response.destroy()],
  ])('stops the call on %s', async (_, respond) => {
    expect(await fire('codex', call, await answering(respond))).toEqual(stopped('no verdict'));
  });

  it('stops the call when no answer comes', async () => {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const silence = () => new Promise(() => queueMicrotask(() => vi.advanceTimersByTimeAsync(10_000)));
    expect(await fire('codex', call, silence)).toEqual(stopped('No answer came'));
  });

  it.each(['', '{"hook_event_name":', '[]', '{"hook_event_name":"PreToolUse"}'])(
    'stops it for the event %j',
    async (text) => {
      expect(await fire('claude-code', text, vi.fn())).toEqual(stopped('no verdict'));
    },
  );

  it('does not set an agent going again that has stopped', async () => {
    const send = () => Promise.reject(new Error('Down.'));
    expect(await fire('codex', { session_id: SESSION, hook_event_name: 'Stop' }, send)).toMatchObject({ status: 1 });
  });
});

describe('custody hook', () => {
  it('prints nothing for an admission, and exits with 2 and a reason otherwise, with a server or without', async () => {
    const { place, token, common } = await session();
    const { url } = await serveHere(place);
    const run = (event, CUSTODY_TOKEN, ...args) =>
      spawned(
        { ...place, input: JSON.stringify({ ...common, ...event }), env: { CUSTODY_TOKEN } },
        'hook',
        'codex',
        ...args,
      );
    const refused = (words) => ({ status: 2, stdout: '', stderr: expect.stringContaining(words) });
    expect(await run(before('a'), token, '--server', url)).toEqual({ status: 0, stdout: '', stderr: '' });
    expect(await run(before('b', 'Other'), token, '--server', url)).toEqual(refused('does not declare'));
    expect(await run(before('c'), '', '--server', url)).toEqual(refused('Set CUSTODY_TOKEN'));
    expect(await run(before('d'), token)).toEqual({ status: 0, stdout: '', stderr: '' });
    expect(await run(before('e'), `${token}x`)).toEqual(refused('did not issue'));
  });
});

describe('custody init --hook', () => {
  it('writes a contract once, and prints the settings each time', async () => {
    const cwd = scratch();
    const { stdout } = await custody({ cwd }, 'init', '--hook', 'claude-code');
    expect(JSON.parse(stdout).hooks.PreToolUse[0].hooks).toMatchObject([{ onFailure: 'block', timeout: 600 }]);
    expect((await custody({ cwd }, 'init', '--hook', 'codex')).stdout).toContain('hook codex --data /');
    expect(readFileSync(join(cwd, 'custody.yaml'), 'utf8')).not.toContain('codex');
    expect(existsSync(join(cwd, '.custody'))).toBe(false);
  });

  it.each([
    ['in blocks', 'tools:\n  # Mine.\n  Bash:\n    effect: read\n  Edit: # 3 calls\n    effect: read\n'],
    ['in braces', 'tools: { Bash: { effect: read }, Edit: { effect: read } } # Mine.\n'],
  ])('adds its policies, once, to a contract that is written %s', async (_, tools) => {
    const cwd = scratch();
    const files = () => ['custody.yaml', 'policies.cedar'].map((name) => readFileSync(join(cwd, name), 'utf8'));
    writeFileSync(join(cwd, 'custody.yaml'), `agents:\n  claude-code: { tools: [Bash, Edit] }\n${tools}`);
    const setUp = () => custody({ cwd }, 'init', '--hook', 'claude-code');
    expect(await setUp()).toMatchObject({ status: 0, stderr: expect.stringContaining('Added to') });
    const [contract, policies] = files();
    expect(contract).toContain('# Mine.');
    expect((await setUp()).stderr).toContain('needs no change');
    expect(files()).toEqual([contract, policies]);

    const { on } = await session({ terms: { contract, policies }, agent: 'claude-code' });
    const calls = [
      ['Bash', { command: 'npx custody approve 123' }, 2],
      ['Edit', { file_path: '/shop/.claude/./settings.json' }, 2],
      ['Write', { file_path: '/shop/a.ts' }, 2],
      ['Bash', { command: 'npm test' }, 0],
      ['Edit', { file_path: '/shop/a.ts' }, 0],
    ];
    for (const [at, [tool, input, status]] of calls.entries()) {
      expect([input, (await on(before(`c${at}`, tool, input))).status]).toEqual([input, status]);
    }
  });

  it("keeps the agent from Custody's own files and commands, and from nothing else", async () => {
    const { yaml: contract, policies } = hookContract('claude-code', ['/srv/"books"*']);
    const { on } = await session({ terms: { contract, policies }, agent: 'claude-code' });
    const calls = [
      ['Read', { file_path: '/shop/src/../.custody/keys' }, 2],
      ['Edit', { file_path: '/shop/./custody.yaml' }, 2],
      ['Write', { file_path: '/shop/.claude/./settings.local.json' }, 2],
      ['Bash', { command: 'npx custody approve 123' }, 2],
      ['Bash', { command: 'echo $CUSTODY_TOKEN' }, 2],
      ['Bash', { command: 'cat ~/.config/custody/keys/*' }, 2],
      ['Read', { file_path: '/srv//"books"*/keys' }, 2],
      ['Read', { file_path: '/srv/"books"2/keys' }, 0],
      ['Bash', { command: 'npm test' }, 0],
      ['Edit', { file_path: '/shop/src/custody-report.ts' }, 0],
      ['Grep', { pattern: 'x' }, 0],
    ];
    for (const [at, [tool, input, status]] of calls.entries()) {
      expect([input, (await on(before(`c${at}`, tool, input))).status]).toEqual([input, status]);
    }
  });
});
