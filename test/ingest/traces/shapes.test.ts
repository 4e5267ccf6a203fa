import { expect, it } from 'vitest';
import { calls, desk, newLedger, refund, send, step } from './fixtures.js';

const order = { order: 88 };
const use = { type: 'tool_use', id: 'toolu_1', name: 'refund', input: order };
const observed = (type, fields) =>
  step(2, 1, 'refund', {
    'langfuse.observation.type': type,
    ...Object.fromEntries(
      Object.entries(fields).map(([name, value]) => [`langfuse.observation.${name}`, JSON.stringify(value)]),
    ),
  });

async function callsOf(...spans) {
  const ledger = await newLedger();
  await send(ledger, desk, ...spans);
  return calls(ledger);
}

it.each(
  Object.entries({
    "Anthropic's blocks": [{ type: 'thinking', thinking: 'So.' }, { type: 'text', text: 'At once.' }, use],
    'one such block': use,
    "Gemini's parts": [{ text: 'At once.' }, { functionCall: { name: 'refund', args: order } }],
    "Bedrock's response": {
      output: { message: { role: 'assistant', content: [{ toolUse: { name: 'refund', input: order } }] } },
    },
  }),
)("finds the call when a model's output is %s", async (_, output) => {
  expect(await callsOf(observed('generation', { output }))).toMatchObject([{ tool: 'refund', args: order }]);
});

it.each([
  [{ args: [], kwargs: order }, order],
  [{ kwargs: order }, order],
  [{ args: [], sanitize_inputs_outputs: false, kwargs: order }, order],
  [{ args: [1900], kwargs: order }, undefined],
  [{ task: 'refund', kwargs: order }, undefined],
])("takes the arguments out of a Python call's wrapper only if none is lost: %j", async (input, unwrapped) => {
  expect((await callsOf(observed('tool', { input })))[0].args).toEqual(unwrapped ?? input);
});

it('reads a call with no end as pending, unless it has a result', async () => {
  const open = { endTimeUnixNano: undefined };
  const told = await callsOf(refund(2, 1, { 'gen_ai.tool.call.result': 'done' }, open), refund(3, 1, {}, open));
  expect(told.map(({ outcome }) => outcome)).toEqual(['ok', 'pending']);
});

it('does not say of a new ledger that it had the spans which it made one call of', async () => {
  const relay = step(3, 2, 'tools/call refund', { 'mcp.method.name': 'tools/call' });
  expect(await send(await newLedger(), desk, refund(2, 1), relay)).toMatchObject({
    skipped: 0,
    understood: { calls: 1 },
  });
});
