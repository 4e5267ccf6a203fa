import { expect, it } from 'vitest';
import { ToolGate } from '../../../src/adapters/framework/tool-gate.js';
import { why } from '../../../src/investigate/why.js';
import { action, actions, outcome, record, take } from '../../steps/fixtures.js';
import { governed } from '../../support/governed.js';
import { onBothStores } from '../../support/stores.js';
import { spanId } from '../otlp/fixtures.js';
import { answer, chat, desk, send, step, wants } from './fixtures.js';

const UNIQUE = 'call_X0OSgjUukT5inyEQvuZQnHrk';
const args = { order: 88 };
const now = () => ({ startTimeUnixNano: `${Date.now()}000000` });

/** Makes one call through the gate, as every framework's adapter does. */
const gated = (gate, callId, tool = 'write') =>
  gate.run((run) =>
    new ToolGate(gate.custody, {}, () => run).run({ tool, arguments: args, callId }, () => 'done').catch(String),
  );

const traced = (callId, { tool = 'write', given = args, result = 'done', fields = {} } = {}) =>
  step(
    3,
    1,
    `execute_tool ${tool}`,
    {
      'gen_ai.tool.call.id': callId,
      'gen_ai.tool.call.arguments': JSON.stringify(given),
      'gen_ai.tool.call.result': result,
    },
    fields,
  );

const bases = async ({ ledger }) => (await actions(ledger)).map(({ basis }) => basis).sort();

onBothStores('a call that the gate saw', (fresh) => {
  it('is one action when its trace arrives, and is found by either id', async () => {
    const gate = await governed(await fresh());
    await gated(gate, UNIQUE);
    const [before] = await actions(gate.ledger);
    const spans = [desk, chat(2, 1, [], { id: UNIQUE, name: 'write', arguments: args }), traced(UNIQUE)];
    expect(await send(gate.ledger, ...spans)).toMatchObject({ warnings: [], understood: { calls: 1, gatedCalls: 1 } });
    expect(await send(gate.ledger, ...spans)).toMatchObject({ added: 0, corrected: 0, warnings: [] });
    expect(await actions(gate.ledger)).toEqual([before]);
    for (const id of [UNIQUE, spanId(3)]) expect((await why(gate.ledger, id)).id).toBe(before.id);
  });

  it('is one action though a transcript had it first', async () => {
    const gate = await governed(await fresh());
    const lines = [
      record('trigger', 'asks'),
      action(UNIQUE, 'asks', { tool: 'write', callId: UNIQUE, payloads: { arguments: args } }),
    ];
    await take(gate.ledger, ...lines);
    await gated(gate, UNIQUE);
    expect(await take(gate.ledger, outcome(UNIQUE, 'ok', 'done'))).toMatchObject({ corrected: 1, warnings: [] });
    expect(await take(gate.ledger, ...lines, outcome(UNIQUE, 'ok', 'done'))).toMatchObject({
      added: 0,
      corrected: 0,
      warnings: [],
    });
    expect(await bases(gate)).toEqual(['enforced']);
  });
});

onBothStores('a trace that names a gated call', (fresh) => {
  it.each([
    ['a short id, at the same time', 'call_1', () => [traced('call_1', { fields: now() })], ['enforced'], 0],
    ['a short id, at another time', 'call_1', () => [traced('call_1')], ['enforced', 'imported'], 0],
    [
      'a short id and other arguments',
      'call_1',
      () => [traced('call_1', { given: { order: 1 }, fields: now() })],
      ['enforced', 'imported'],
      0,
    ],
    ['a unique id and other arguments', UNIQUE, () => [traced(UNIQUE, { given: { order: 1 } })], ['enforced'], 1],
    [
      "only a model's output",
      UNIQUE,
      (call = { id: UNIQUE, name: 'write', arguments: args }) => [
        chat(2, 1, [], call),
        chat(3, 1, [wants(call), answer(UNIQUE, 'done')]),
      ],
      ['enforced'],
      0,
    ],
  ])('by %s', async (_, callId, spans, expected, conflicts) => {
    const gate = await governed(await fresh());
    await gated(gate, callId);
    expect(await send(gate.ledger, desk, ...spans())).toMatchObject({ conflicts });
    expect(await bases(gate)).toEqual(expected);
  });

  it.each([
    ['the refusal', (refusal) => refusal, 0],
    ['a success', () => 'deleted', 1],
  ])('leaves it denied, where its result is %s', async (_, resultOf, conflicts) => {
    const gate = await governed(await fresh());
    const result = resultOf(await gated(gate, UNIQUE, 'delete'));
    expect(await send(gate.ledger, desk, traced(UNIQUE, { tool: 'delete', result }))).toMatchObject({ conflicts });
    expect(await actions(gate.ledger)).toMatchObject([{ basis: 'enforced', outcome: 'denied' }]);
  });
});
