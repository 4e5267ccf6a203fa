import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, vi } from 'vitest';
import { resume } from '../../../src/operations/orders.js';
import { counting } from '../../support/governed.js';
import { CONTRACT, chain, worker } from '../crew.js';

export function auditing(open) {
  const totalling = (total) => worker(() => ({ total }), { claims: ({ total }) => ({ 'total of March': total }) });
  const FAULTS = {
    contradiction: [
      { second: totalling(11) },
      {},
      'It says that "total of March" is 11, and the step "first" said 10.',
    ],
    check: [
      { second: worker(() => 1, { check: () => 'It is off.' }) },
      {},
      "The worker's own check failed: It is off.",
    ],
    invariant: [
      { second: worker(() => ({ total: 9 })) },
      {
        invariants: { same: ({ outputs, step }) => step !== 'second' || outputs.second.total === outputs.first.total },
      },
      'The invariant "same" failed.',
    ],
    'outside-plan': [
      { second: worker((_, context) => context.call('post').catch(({ reason }) => reason)) },
      { tools: { post: () => expect.unreachable() } },
      'It called "post", a write that its step does not list.',
    ],
  } as const;

  it.each(Object.keys(FAULTS))('halts on a violation of type %s until a person says why not', async (type) => {
    const crew = await open();
    const [workers, more, message] = FAULTS[type];
    const last = counting('sent');
    const workflow = chain({ first: totalling(10), ...workers, last: worker(last) }, {}, more);
    const { run, ...halted } = await crew.start(workflow);
    expect(halted).toMatchObject({
      status: 'halted',
      violations: [{ type, step: 'second', message }],
      waitingFor: [{ type: 'resumption', id: run }],
    });
    await expect(crew.call(resume, { run, reason: 'Fine.' })).rejects.toMatchObject({ code: 'forbidden' });
    await expect(crew.call(resume, { run, as: 'carol', reason: ' ' })).rejects.toMatchObject({ code: 'invalid-input' });
    expect([(await crew.resume(workflow, run)).status, last.calls]).toEqual(['halted', []]);

    await crew.call(resume, { run, as: 'carol', reason: 'I checked it.' });
    expect(await crew.resume(workflow, run)).toMatchObject({ status: 'succeeded', output: 'sent' });
  });

  it('returns from a halt only once a step beside the faulty one has finished', async () => {
    const crew = await open();
    const halted = async () => (await crew.entries('suspension')).length > 0;
    const slow = worker(() => vi.waitUntil(halted, { timeout: 60_000 }).then(() => sleep(1500, 'late')));
    const bothRun = () => vi.waitUntil(async () => (await crew.states()).length > 1, { timeout: 60_000 });
    const workers = { wrong: worker(bothRun, { check: () => false }), slow };
    const steps = Object.keys(workers).map((id) => ({ id, worker: id }));
    const { run, status } = await crew.start({ name: 'close', workers, planner: { steps } });
    expect([status, (await crew.record(run)).steps[1].state]).toEqual(['halted', 'replied']);
  });

  it('only records violations with halting off', async () => {
    const crew = await open();
    const result = await crew.start(
      chain({ a: totalling(10), b: totalling(10), c: totalling(11) }, {}, { halting: false }),
    );
    expect(result).toMatchObject({ status: 'succeeded', violations: [{ step: 'c' }, { step: 'c' }] });
    expect(await crew.entries('suspension')).toEqual([]);
  });

  it('does not pass an output whose invariant throws', async () => {
    const crew = await open();
    const invariants = { broken: ({ output }) => output.missing.field };
    const { status, violations } = await crew.start(chain({ a: worker(() => ({})) }, {}, { invariants }));
    expect([status, violations[0].message]).toEqual(['halted', expect.stringContaining('could not be run')]);
  });

  it('halts on data to which the person is no longer entitled', async () => {
    const crew = await open();
    await crew.enrol('alice', 'hr');
    const salaries = counting();
    const workers = {
      first: worker(async () => void (await crew.enrol('alice'))),
      second: worker((_, context) => context.call('salaries'), { tools: ['salaries'] }),
    };
    const result = await crew.start(chain(workers, {}, { tools: { salaries } }));
    expect(result).toMatchObject({ status: 'halted', violations: [{ type: 'data-class', step: 'second' }] });
    expect(salaries.calls).toEqual([]);
  });

  it.each([
    ['shows', (facts) => facts, { status: 'succeeded', violations: [] }],
    ['hides', ([{ content }]) => content, { status: 'failed', violations: [{ type: 'provenance' }] }],
  ])('judges a step that %s the provenance of a fact from memory', async (_, answer, expected) => {
    const crew = await open();
    const fact = { subject: 'rate', content: 1.1, source: { document: 'rates.csv', version: '1' } };
    await crew.run((run) => run.memory.remember(fact));
    const read = () => crew.custody.current().memory.recall('rate');
    const convert = worker((_, context) => context.call('read').then(answer), { tools: ['read'] });
    expect(await crew.start(chain({ convert }, { retries: 1 }, { tools: { read } }))).toMatchObject(expected);
  });

  it.each([
    ['post', []],
    ['read', [{ type: 'outside-plan' }]],
  ])('judges a write to shared state from inside the tool %s', async (tool, violations) => {
    const crew = await open();
    const write = () => crew.custody.current().state.write('balance', 5, { basedOn: 0 });
    const book = worker((_, context) => context.call(tool), { tools: [tool] });
    expect(await crew.start(chain({ book }, {}, { tools: { [tool]: write } }))).toMatchObject({ violations });
    const [[{ body }], [action]] = [await crew.entries('state-write'), await crew.entries('action')];
    expect(body.behind).toBe(tool === 'post' ? action.id : undefined);
  });

  it("leaves the last word on a planned call to the gate's own checks", async () => {
    const crew = await open({ auditor: { checks: { post: { small: (call) => call.arguments.n < 5 } } } });
    const post = counting();
    const book = worker(
      async (_, context) => [
        await context.call('post', { n: 1 }),
        await context.call('post', { n: 9 }).catch(({ reason }) => reason),
      ],
      { tools: ['post'] },
    );
    expect((await crew.start(chain({ book }, {}, { tools: { post } }))).output).toEqual(['done', 'check-failed']);
  });

  it.each([
    ['', 'failed'],
    ['planners: [planner]', 'succeeded'],
  ])("lets an agent's own unsigned plan confirm a call only if the contract names it: %j", async (planners, status) => {
    const crew = await open({ contract: CONTRACT + planners });
    const { token } = await crew.grant('planner');
    const post = counting();
    const book = worker((_, context) => context.call('post'), { tools: ['post'] });
    const result = await crew.start(chain({ book }, {}, { tools: { post } }), null, { token });
    expect([result.status, post.calls.length]).toEqual([status, Number(status === 'succeeded')]);
  });
}
