import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { claude, folderOf, jsonl, Read, read, SESSION } from './fixtures.js';

const { user, answer, say, call, result, lines, subagent } = claude;
const MAIN = `${SESSION}.jsonl`;
const childFile = (id, ending = 'jsonl') => `${SESSION}/subagents/agent-${id}.${ending}`;
const session = (...list) => read({ [MAIN]: lines('m', list) });
const spawn = (id, prompt) => call(id, 'Agent', { subagent_type: 'Explore', prompt });
const command = (name, args = '') => user(`<command-name>${name}</command-name>\n<command-args>${args}</command-args>`);

describe('a Claude Code session', () => {
  it('has one decision for an answer of several lines, and gives parallel calls their own results', async () => {
    const found = await session(
      user('Tidy up.'),
      answer('one', { type: 'thinking', thinking: 'Look first.' }),
      call('a', 'Read', {}, 'one'),
      result('a'),
      call('b', 'Bash', {}, 'one'),
      call('c', 'Bash', {}, 'one'),
      result('c', 'Exit code 1', {}, true),
      result('b'),
      say('Done.'),
    );
    expect(found.calls).toEqual(['a ok', 'b ok', 'c error']);
    expect(found.all('decision')).toMatchObject([
      { model: 'opus', inputTokens: 12, payloads: { chosen: ['Read', 'Bash', 'Bash'], reasoning: 'Look first.' } },
      { payloads: { chosen: 'reply' } },
    ]);
    expect(found.all('reply')).toMatchObject([{ payloads: { content: 'Done.' } }]);
  });

  it.each([
    ["The user doesn't want to proceed with this tool use. The tool use was rejected", {}, 'denied'],
    ['Permission to use Bash with command rm x has been denied.', {}, 'denied'],
    ["Claude requested permissions to write to a, but you haven't granted it yet.", {}, 'denied'],
    ['PreToolUse:Bash hook error: [check]: no', {}, 'denied'],
    ['Some new wording', { toolDenialKind: 'automode-blocked' }, 'denied'],
    ['[Request interrupted by user for tool use]', {}, 'unknown'],
    ['Stopped', { toolDenialKind: 'cancelled' }, 'unknown'],
    ['Exit code 1\nPermission to use it has been denied.', {}, 'error'],
    ['Permission to use it has been denied.', { permissionDecision: { decision: 'accept' } }, 'error'],
  ])('reads the failed result "%s" with %j as %s', async (text, more, status) => {
    expect((await session(user('Go.'), call('a'), result('a', text, more, true))).calls).toEqual([`a ${status}`]);
  });

  it('opens a run only for what a person asked of the model', async () => {
    const found = await session(
      user('<local-command-caveat>Caveat</local-command-caveat>', { isMeta: true }),
      command('/model'),
      user('<local-command-stdout>Set</local-command-stdout>'),
      user('<bash-input>ls</bash-input>'),
      user('<bash-stdout>a</bash-stdout>'),
      command('/tidy', 'src'),
      user([{ type: 'text', text: 'Tidy src well.' }], { isMeta: true }),
      call('a'),
      result('a'),
      command('/cost'),
      user('<local-command-stdout>$1</local-command-stdout>'),
      { type: 'attachment', attachment: { type: 'queued_command', prompt: 'And the tests.' } },
      call('b'),
      user([{ type: 'text', text: '[Request interrupted by user]' }]),
      user([{ type: 'image' }, { type: 'text', text: 'Like this.' }]),
      call('c'),
    );
    expect(found.requests).toEqual(['/tidy src', '[image]\nLike this.']);
    expect(['a', 'b', 'c'].map((id) => found.chain(id)[0])).toEqual(['/tidy src', '/tidy src', '[image]\nLike this.']);
    expect(found.all('span').map(({ payloads }) => payloads.content)).toEqual(['Tidy src well.', 'And the tests.']);
  });

  it("gives what follows a background task's report to the request that started the task", async () => {
    const found = await session(
      ...[user('Build.'), call('a'), result('a'), say('Started.'), user('Thanks.'), say('Welcome.')],
      ...[user('<task-notification>\n<tool-use-id>a</tool-use-id>\n</task-notification>'), call('b')],
    );
    expect(found.requests).toEqual(['Build.', 'Thanks.']);
    expect(found.chain('b')).toEqual(['Build.', 'a', 'span notification', 'b']);
  });

  it('records once what a fork copies, also from before a compaction', async () => {
    const preservedSegment = { headUuid: 'm1', tailUuid: 'm2' };
    const original = lines('m', [
      ...[user('Go.'), call('a'), result('a'), { type: 'system', compactMetadata: { preservedSegment } }],
      ...[user('Summary', { isCompactSummary: true }), call('b'), result('b'), say('Done.')],
    ]);
    const copy = (order) => order.map((at) => ({ ...original[at], sessionId: 'other', promptId: 'other' }));
    const found = await read({
      'a.jsonl': [...copy([3, 4, 1, 2, 5, 6, 7]), ...lines('f', [user('More.'), call('c')])],
      'b.jsonl': copy([0, 1, 2, 3, 4, 5, 6, 7]),
      [MAIN]: original,
    });
    expect(found.calls.sort()).toEqual(['a ok', 'b ok', 'c pending']);
    expect(found.chain('b')).toEqual(['Go.', 'span summary', 'b']);
  });

  it('keeps apart the calls of a model that uses one id again', async () => {
    const found = await session(user('Go.'), call('a'), user('Again.'), call('a', 'Bash', {}, 'two'), result('a'));
    expect(found.calls).toEqual(['a pending', 'a ok']);
  });

  it('gives no one else the steps of a request whose line is broken', async () => {
    const list = lines('m', [user('One.'), say('Done.'), user('Two.'), call('a')]);
    const found = await read({ [MAIN]: `${jsonl(list.slice(0, 2))}{"type":"us\n${jsonl(list.slice(3))}` });
    expect(found.problems).toMatchObject([{ line: 3 }]);
    expect(found.chain('a')).toEqual(['gap', 'a']);
    expect((await found.from(folderOf({ [MAIN]: list }))).chain('a')).toEqual(['Two.', 'a']);
  });
});

describe('a Claude Code sub-agent', () => {
  const child = subagent('c1', [user('Look.', { promptId: 'p1' }), call('look'), result('look'), say('Seen.')]);
  const chain = ['Go.', 's', 'delegation Explore', 'look'];

  it("is read with its session's file", async () => {
    const parent = lines('m', [
      user('Go.'),
      spawn('s', 'Look.'),
      result('s', 'x', { toolUseResult: { agentId: 'c1' } }),
    ]);
    const found = await new Read().from(join(folderOf({ [MAIN]: parent, [childFile('c1')]: child }), MAIN));
    expect(found.chain('look')).toEqual(chain);
  });

  it.each([
    ['the note beside it', 'Other words.', { [childFile('c1', 'meta.json')]: '{"toolUseId":"s"}' }],
    ['its task', 'Look.', {}],
  ])('is found by %s while its call has no result', async (_, task, note) => {
    const found = await read({
      [MAIN]: lines('m', [user('Go.'), spawn('s', task)]),
      [childFile('c1')]: child,
      ...note,
    });
    expect([found.chain('look'), found.problems]).toEqual([chain, []]);
  });

  it('shows a gap where two could be meant', async () => {
    const files = { [childFile('c1')]: child, [childFile('c2')]: subagent('c2', [user('Look.')]) };
    const found = await read({ [MAIN]: lines('m', [user('Go.'), spawn('s', 'Look.')]), ...files });
    expect(found.chain('look')).toEqual(['gap', 'look']);
  });

  it('works for the later request that resumed it', async () => {
    const found = await read({
      [MAIN]: lines('m', [
        ...[user('Go.'), spawn('s', 'Look.'), result('s', 'x', { toolUseResult: { agentId: 'c1' } }), user('Again.')],
        ...[call('t', 'SendMessage'), result('t', 'x', { promptId: 'p2', toolUseResult: { resumedAgentId: 'c1' } })],
      ]),
      [childFile('c1')]: [
        ...child,
        ...lines('r', [user('Once more.', { isMeta: true, promptId: 'p2' }), call('more')], {
          isSidechain: true,
          agentId: 'c1',
        }),
      ],
    });
    expect(found.chain('more')).toEqual(['Again.', 't', 'handoff Explore', 'more']);
  });

  it("is told from its twin where both write in the parent's file", async () => {
    const [a, b] = ['a', 'b'].map((id) => lines(id, [user(`Do ${id}.`), call(id), result(id)], { isSidechain: true }));
    const tasks = ['a', 'b'].map((id) => call(`task-${id}`, 'Task', { prompt: `Do ${id}.` }, 'one'));
    const found = await read({ [MAIN]: [...lines('m', [user('Go.'), ...tasks]), b[0], a[0], a[1], b[1], b[2], a[2]] });
    expect(found.chain('b')).toEqual(['Go.', 'task-b', 'delegation general-purpose', 'b']);
    expect(found.calls).toEqual(['task-a pending', 'task-b pending', 'a ok', 'b ok']);
  });
});
