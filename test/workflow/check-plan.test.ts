import { expect, it } from 'vitest';
import { z } from 'zod';
import { limits } from '../../src/model/limits.js';
import { checkPlan } from '../../src/workflow/check-plan.js';
import { resolveInput } from '../../src/workflow/wiring.js';
import { describeWorkers } from '../../src/workflow/workflow.js';
import { chain, worker } from './crew.js';

const workers = describeWorkers(
  chain({
    extract: worker(null, { tools: ['read'], output: z.object({ totals: z.object({ cents: z.int() }) }) }),
    match: worker(null, { input: z.object({ cents: z.int(), note: z.string().optional() }) }),
  }),
);
const check = (plan, finished: any[] = []): any =>
  checkPlan(plan, { workers, finished, bars: () => [], defaultTimeoutMs: () => 9 });
const [a, b] = [
  { id: 'a', worker: 'extract' },
  { id: 'b', worker: 'match', input: { cents: 'a.totals.cents' } },
];

it("stores a plan with its defaults, and its workers' agents, versions and output schemas", () => {
  expect(check({ steps: [a, b] }).plan).toMatchObject({
    output: 'b',
    steps: [
      {
        agent: 'clerk',
        version: '1',
        input: 'trigger',
        tools: ['read'],
        timeoutMs: 9,
        retries: 0,
        outputSchema: { required: ['totals'] },
      },
      b,
    ],
  });
});

it.each([
  ['no steps', { steps: [] }, 'steps:'],
  ['a misspelt key', { steps: [{ ...a, timeout: 5 }] }, 'timeout'],
  ['a step named trigger', { steps: [{ ...a, id: 'trigger' }] }, "kept for the run's trigger"],
  ['one id twice', { steps: [a, a] }, 'another step has the same id'],
  ['a cycle', { steps: [{ ...a, after: ['b'] }, b] }, 'could never start: a, b'],
  ['a step that feeds itself', { steps: [{ ...a, input: 'a' }] }, 'could never start: a'],
  ['a constant written as a reference', { steps: [{ ...b, input: { cents: 'five' } }] }, 'A constant is written'],
  ['a bare number', { steps: [{ ...b, input: { cents: 5 } }] }, 'a constant such as'],
  ['an output that is no step', { steps: [a], output: 'z' }, '"z", which is no step'],
  ["a tool that is not the worker's", { steps: [{ ...a, tools: ['pay'] }] }, 'does not use the tool "pay"'],
  ['a missing input', { steps: [a, { ...b, input: {} }] }, 'its input lacks "cents"'],
  ['a path that no output has', { steps: [a, { ...b, input: { cents: 'a.totals.euros' } }] }, 'has no "totals.euros"'],
])('rejects %s', (_, plan, reason) => {
  expect(check(plan).reasons).toEqual([expect.stringContaining(reason)]);
});

it('rejects an amendment that drops or rewires a finished step', () => {
  const finished = check({ steps: [a] }).plan.steps;
  expect(check({ steps: [a, b] }, finished).reasons).toBeUndefined();
  for (const step of [
    { ...a, id: 'z' },
    { ...a, input: 'trigger.month' },
  ])
    expect(check({ steps: [step] }, finished).reasons).toEqual([expect.stringContaining('it has finished')]);
});

it('takes as many steps as the limit, and no more', () => {
  const plan = (length) => ({ steps: Array.from({ length }, (_, at) => ({ ...a, id: `s${at}` })) });
  expect(check(plan(limits.planSteps)).reasons).toBeUndefined();
  expect(check(plan(limits.planSteps + 1)).reasons).toEqual([expect.stringContaining('500')]);
});

it("follows only a value's own members", () => {
  const input = { own: 'a.list.0', inherited: 'a.constructor', absent: 'trigger.x.y' };
  expect(resolveInput({ ...b, input }, null, new Map([['a', { list: [4] }]]))).toEqual({ own: 4 });
});
