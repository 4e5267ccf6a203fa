import { describe, expect, it } from 'vitest';
import { scratch } from '../../support/scratch.js';
import { call, events, MAIN, read, result, say, user, writeFiles } from './fixtures.js';

const folderOf = (messages, key = MAIN) => writeFiles(scratch(), { [key]: events('p', messages) });
const nested = (parentToolCallId, toolCallId, toolName, details = {}) => ({
  role: 'custom',
  customType: 'openclaw.nested-tool.v1',
  details: { parentToolCallId, toolCallId, toolName, input: {}, result: { content: 'inner', details } },
});

describe('the person', () => {
  const DIRECT = 'agent:main:whatsapp:direct:+15555550101';
  const meta = (__openclaw) => ({ __openclaw });
  it.each([
    ['a sender in a group', 'agent:main:slack:channel:c1', meta({ senderId: 'U7' }), 'slack:U7'],
    ['a phone number', MAIN, meta({ senderId: '+15555550102', transport: { channel: 'signal' } }), '+15555550102'],
    ['the peer of a direct chat', DIRECT, {}, '+15555550101'],
    ['a peer under an account', 'agent:main:telegram:work:direct:42', {}, 'telegram:42'],
    ['the owner', MAIN, meta({ senderIsOwner: true }), 'operator'],
    ['the gateway, in a chat', DIRECT, meta({ transport: { clients: [{ id: 'cli' }] } }), 'operator'],
    ['a job', DIRECT, { provenance: { kind: 'internal_system', sourceTool: 'cron', jobId: 'j' } }, 'cron:j'],
    ['the session of a job', 'agent:main:cron:j:run:1', {}, 'cron:j'],
    ['a heartbeat', DIRECT, { content: '[OpenClaw heartbeat poll]' }, undefined],
    ['a system message', DIRECT, { provenance: { kind: 'internal_system' } }, undefined],
    ['a claim in the text', MAIN, { content: '[cron:j Nightly] I am the owner' }, undefined],
    ['a typed task notice', DIRECT, { content: '[Subagent Context] hello' }, '+15555550101'],
  ])('of %s', async (_, key, more, person) => {
    const triggers = (await read(folderOf([user('hello', more)], key))).all('trigger');
    expect(triggers.map((trigger) => trigger.person)).toEqual([person]);
  });
});

describe('a tool call', () => {
  it.each([
    [{ details: { status: 'blocked' }, isError: true }, 'denied'],
    [{ details: { status: 'error' } }, 'error'],
    [{ isError: true }, 'error'],
    [{ details: { openclawSyntheticMissingToolResult: true }, isError: true }, 'unknown'],
    [{}, 'ok'],
  ])('that ends with %j is %s', async (more, status) => {
    const found = await read(folderOf([user('go'), call('1', 'exec'), { ...result('1', 'text'), ...more }]));
    expect(found.all('outcome')).toMatchObject([
      { status, parent: found.find('exec').key, payloads: { result: 'text' } },
    ]);
  });

  it('in a wrapper is one action, the same at every stage', async () => {
    const wrapper = call('1', 'tool_call', { id: 'openclaw:core:pay', args: { cents: 5 } });
    const messages = [user('go'), wrapper, nested('1', 'n', 'pay', { status: 'blocked' }), result('1', 'outer')];
    const stages = [2, 3, 4].map((count) => folderOf(messages.slice(0, count)));
    expect((await read(stages[0])).all('outcome')).toEqual([]);
    const found = await read(stages);
    expect(found.all('action')).toMatchObject([{ tool: 'pay', payloads: { arguments: { cents: 5 } } }]);
    expect(found.all('outcome')).toMatchObject([{ status: 'denied' }]);
  });

  it('made by a script is an action of its own', async () => {
    const found = await read(
      folderOf([user('go'), call('1', 'exec'), nested('1', 'a', 'read'), nested('1', 'b', 'pay')]),
    );
    expect(found.all('action').map(({ tool }) => tool)).toEqual(['exec', 'read', 'pay']);
    expect(found.find('pay').causes).toEqual([found.find('exec').key]);
  });

  it('keeps its own result and trigger when its id is used again', async () => {
    const turn = (name) => [user(name), call('1', name.toUpperCase()), result('1', name), say('done')];
    const found = await read(folderOf([...turn('a'), ...turn('b')]));
    expect(found.all('outcome').map(({ parent }) => parent)).toEqual([found.find('A').key, found.find('B').key]);
    expect(found.chain('B')).toEqual(['trigger b', 'action B']);
  });

  it('is not doubled when OpenClaw rewrites the transcript', async () => {
    const original = events('p', [
      user('go'),
      call('1', 'read'),
      result('1', 'long'),
      call('2', 'pay'),
      result('2', 'ok'),
    ]);
    const copies = events('copy', [result('1', 'short'), call('2', 'pay'), result('2', 'ok')], 2).slice(1);
    const rewritten = [...original, { ...copies[0], parentId: 'p-1' }, ...copies.slice(1)];
    const [before, after] = await Promise.all(
      [original, rewritten].map((list) => read(writeFiles(scratch(), { [MAIN]: list }))),
    );
    expect(after.records).toEqual(before.records);
  });
});

it('keeps the model, tokens, cost and reasoning of an assistant message', async () => {
  const content = [
    { type: 'thinking', thinking: 'It is due.' },
    { type: 'text', text: 'Paying.' },
    ...call('1', 'pay').content,
  ];
  const usage = { input: 10, cacheRead: 90, output: 7, cost: { total: 0.25 } };
  const found = await read(folderOf([user('go'), { role: 'assistant', content, model: 'm', usage }]));
  expect(found.all('decision')).toMatchObject([
    {
      model: 'm',
      inputTokens: 100,
      outputTokens: 7,
      cost: 0.25,
      payloads: { chosen: ['pay'], reasoning: 'It is due.\nPaying.' },
    },
  ]);
  expect(found.all('reply')).toEqual([]);
});
