import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { outline } from '../../../src/steps/outline.js';
import { runs } from '../../steps/fixtures.js';
import { onBothStores } from '../../support/stores.js';
import { pairs, request, saved } from '../otlp/fixtures.js';
import { answer, calls, chat, desk, importPaths, newLedger, REQUEST, refund, send, step, wants } from './fixtures.js';

const ARGS = 'gen_ai.tool.call.arguments';
const RESULT = 'gen_ai.tool.call.result';
const order = { order: 88 };
const given = { [ARGS]: '{"order":88}' };
const mcp = { 'mcp.method.name': 'tools/call' };
const call = { id: 'call_0', name: 'refund', arguments: order };
const done = [wants(call), answer('call_0', 'refunded')];
const failing = (type) => ({
  status: { code: 2 },
  events: [{ name: 'exception', attributes: pairs({ 'exception.type': type }) }],
});
const bee = (number, event, more = {}) =>
  step(number, 1, event, { 'openinference.span.kind': 'TOOL', target: `tool.shop.refund.${event}`, ...more });
const ok = { tool: 'refund', agent: 'desk', args: order, outcome: 'ok', result: 'refunded', request: REQUEST };

const traces = {
  "MCP's client and server spans under a call": [
    [refund(2, 1, { ...given, [RESULT]: 'refunded' }), refund(3, 2, mcp), step(4, 3, 'POST'), refund(5, 4, mcp)],
    [ok],
  ],
  'an MCP call that fails under a span that ends well': [
    [refund(2, 1, given), refund(3, 2, { ...mcp, 'error.type': 'tool_error' })],
    [{ outcome: 'error', args: order }],
  ],
  'an MCP call that is tried twice': [
    [refund(2, 1, given), refund(3, 2, mcp), refund(4, 2, mcp)],
    [{ args: order }, {}],
  ],
  'a tool that calls itself with other arguments': [
    [refund(2, 1, given), refund(3, 2, { [ARGS]: '{"order":89}' })],
    [{ args: order }, { args: { order: 89 } }],
  ],
  'start, success and finish events': [
    [
      bee(2, 'start', { 'tool.parameters': '{"order":88}' }),
      bee(3, 'success', { 'output.value': 'refunded' }),
      bee(4, 'finish'),
    ],
    [ok],
  ],
  "a call that is only in a model's output": [[chat(2, 1, [], call), chat(3, 1, done)], [ok]],
  'such a call with no result': [[chat(2, 1, [], call)], [{ outcome: 'pending', args: order }]],
  'such a call made twice under one id': [
    [chat(2, 1, [], call), chat(3, 1, done, call), chat(4, 1, [...done, ...done])],
    [ok, ok],
  ],
  'such a call that a person refused': [
    [chat(2, 1, [], call), chat(3, 1, [wants(call), answer('call_0', 'The tool call was denied.')])],
    [{ outcome: 'denied' }],
  ],
  'a model call that two instrumentations wrote': [
    [chat(2, 1, [], { ...call, id: undefined }), chat(3, 1, [], call), chat(4, 1, done)],
    [ok],
  ],
  'a tool span without content, between two model calls': [
    [chat(2, 1, [], call), refund(3, 1), chat(4, 1, done)],
    [ok],
  ],
  'a structured answer': [[chat(2, 1, [], { ...call, name: 'final_result' })], []],
  'a pause for a person': [[refund(2, 1, given, failing('langgraph.errors.GraphInterrupt'))], [{ outcome: 'pending' }]],
  'a pause, and the call once it is resumed': [
    [
      refund(2, 1, given, failing('pydantic_ai.exceptions.ApprovalRequired')),
      refund(3, 1, { ...given, [RESULT]: 'refunded' }),
    ],
    [ok],
  ],
  'a result that is an error': [[refund(2, 1, { [RESULT]: '{"content":[],"isError":true}' })], [{ outcome: 'error' }]],
  'a result that only tells of an error': [
    [refund(2, 1, { [RESULT]: '{"job":7,"status":"error"}' })],
    [{ outcome: 'ok' }],
  ],
  'a call with no parent': [[refund(2, 0, given)], [{ kinds: 'gap action', request: REQUEST }]],
  "Claude Code's refusal and sub-agent": [
    [
      step(2, 1, 'claude_code.tool', { tool_name: 'Agent', subagent_type: 'Explore' }),
      step(3, 2, 'claude_code.tool.execution', { success: true }),
      step(4, 3, 'claude_code.tool', { tool_name: 'Bash', full_command: 'rm x' }),
      step(5, 4, 'claude_code.tool.blocked_on_user', { decision: 'reject' }),
    ],
    [
      { tool: 'Agent', outcome: 'ok' },
      { agent: 'Explore', args: { command: 'rm x' }, outcome: 'denied', kinds: 'trigger delegation action' },
    ],
  ],
};

describe.each(Object.entries(traces))('%s', (_, [beneath, expected]) => {
  const spans = [...beneath, desk];

  it('reads rightly in one file, one span at a time in any order, and again', async () => {
    const [whole, live] = [await newLedger(), await newLedger()];
    const file = saved(JSON.stringify(request(...spans)));
    expect(await importPaths(whole, file)).toMatchObject({ corrected: 0, understood: { calls: expected.length } });
    expect(await calls(whole)).toMatchObject(expected);

    const seed = Date.now();
    const [shuffled] = fc.sample(fc.shuffledSubarray(spans, { minLength: spans.length }), { seed, numRuns: 1 });
    for (const span of shuffled) await send(live, span);
    expect(await calls(live), `seed ${seed}`).toEqual(await calls(whole));
    const { steps } = await outline(live, (await runs(live))[0].id);
    expect(steps.filter(({ kind }) => kind === 'action')).toHaveLength(expected.length);

    for (const ledger of [whole, live]) {
      expect(await importPaths(ledger, file), `seed ${seed}`).toMatchObject({ added: 0, corrected: 0, warnings: [] });
    }
  });
});

it("waits for a live call's own span, and so has nothing to correct", async () => {
  const ledger = await newLedger();
  for (const span of [chat(2, 1, [], call), refund(3, 1, { ...given, [RESULT]: 'refunded' }), chat(4, 1, done), desk]) {
    expect(await send(ledger, span)).toMatchObject({ corrected: 0 });
  }
  expect(await calls(ledger)).toMatchObject([ok]);
});

it('records a conflict when a span that others filled in comes with other content', async () => {
  const ledger = await newLedger();
  await send(ledger, desk, chat(2, 1, [], call), refund(3, 1));
  expect(await send(ledger, refund(3, 1, { [ARGS]: '{"order":99}' }))).toMatchObject({ conflicts: 1, corrected: 0 });
  expect(await calls(ledger)).toMatchObject([{ args: order }]);
});

it('counts the calls that lack arguments, and the spans that it does not know', async () => {
  const { understood } = await send(await newLedger(), desk, refund(2, 1), refund(3, 1, given), step(4, 1, 'my step'));
  expect(understood).toMatchObject({ runs: 1, agents: ['desk'], calls: 2, callsWithoutArguments: 1 });
  expect({ ...understood.unrecognised }).toEqual({ 'span "my step"': 1 });
});

onBothStores('spans of one call that arrive at once', (fresh) => {
  it('are one action', async () => {
    const ledger = await newLedger(fresh);
    const [spans, expected] = traces["MCP's client and server spans under a call"];
    await Promise.all([...spans, desk].map((span) => send(ledger, span)));
    expect(await calls(ledger)).toMatchObject(expected);
  });
});
