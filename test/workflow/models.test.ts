import { expect, it } from 'vitest';
import { z } from 'zod';
import * as library from '../../src/index.js';
import { scriptedModel } from '../support/scripted-model.js';
import { freshSqlite } from '../support/stores.js';
import { crew, worker } from './crew.js';

const { modelPlanner, modelWorker } = library;
const step = (id, input) => ({ id, worker: id, input, tools: [], after: [], timeoutMs: null, retries: null });
const from = (name, reference) => ({ name, from: reference, json: null });

async function explained(chat) {
  const { endpoint: model, requests } = await scriptedModel({ chat });
  const gate = await crew(library as any, await freshSqlite());
  const explain = modelWorker({
    ...{ model, agent: 'clerk', version: '1', instructions: 'Explain the variance.' },
    input: z.object({ cents: z.int(), memo: z.string().optional() }),
    output: z.object({ cause: z.string() }),
  });
  const planner = modelPlanner({ model, instructions: 'Close the month.' });
  const result = await gate.start(
    { name: 'close', planner, workers: { explain, memo: worker(() => 'bank fee') } },
    { cents: 5 },
  );
  return { gate, result, requests };
}

it('plans, amends and works with a model, constrained, at temperature 0 and with the seed recorded', async () => {
  const { gate, result, requests } = await explained((input) => {
    if (!input.workers)
      return {
        reasoning: 'By the memo.',
        output: input.memo ? { cause: input.memo } : null,
        needs: input.memo ? null : 'the memo',
      };
    const steps = input.amending
      ? [step('memo', []), step('explain', [{ name: 'cents', from: null, json: '5' }, from('memo', 'memo')])]
      : [step('explain', [from('', 'trigger')])];
    return { reasoning: 'It suffices.', steps, output: 'explain' };
  });
  expect(result).toMatchObject({ status: 'succeeded', output: { cause: 'bank fee' } });
  expect(requests[2].messages[1].content).toContain('"needs":[{"step":"explain","request":"the memo"}]');

  const [plan, work] = requests.map(({ response_format }) => response_format.json_schema.schema);
  expect(plan.properties.steps.items.properties.worker.enum).toEqual(['explain', 'memo']);
  expect(work).toMatchObject({ required: ['reasoning', 'output', 'needs'], additionalProperties: false });
  expect(work.properties.output.anyOf).toMatchObject([
    { required: ['cause'], additionalProperties: false },
    { type: 'null' },
  ]);
  const decisions = (await gate.entries('decision')).map(({ body }) => body);
  expect(decisions).toMatchObject(
    requests.map(({ seed }) => ({ seed, temperature: 0, promptVersion: expect.any(String) })),
  );
  expect((await gate.record(result.run)).steps[1].attempts.at(-1).seed).toBe(requests[3].seed);
});

it("keeps a model's reply that is no plan, and counts it as a try", async () => {
  const { gate, result } = await explained(() => 'Sure! Here is a plan:');
  expect(result.error).toContain('did not fit the schema');
  expect([(await gate.entries('plan')).length, (await gate.entries('decision')).length]).toEqual([3, 3]);
});

it.each([
  ['is given twice', [from('cents', 'trigger.cents'), { name: 'cents', from: null, json: '9' }]],
  ['is not JSON text', [{ name: 'memo', from: null, json: '' }]],
])("tells the model of a plan's field that %s", async (words, input) => {
  const { result, requests } = await explained(() => ({
    reasoning: '',
    steps: [step('explain', input)],
    output: 'explain',
  }));
  expect([result.status, requests[1].messages[1].content]).toEqual(['failed', expect.stringContaining(words)]);
});
