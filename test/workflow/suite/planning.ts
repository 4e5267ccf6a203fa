import { expect, it } from 'vitest';
import { isPlanSigned } from '../../../src/workflow/plan-signature.js';
import { counting } from '../../support/governed.js';
import { chain, worker } from '../crew.js';

export function planning(open) {
  it('keeps a rejected plan with its reasons, and tells the planner', async () => {
    const crew = await open();
    const requests: any[] = [];
    const planner = async (request, context) => {
      requests.push(request);
      await context.decide({ reasoning: 'One step will do.' });
      return { steps: [{ id: 'a', worker: request.rejected.length === 0 ? 'nobody' : 'echo' }] };
    };
    const result = await crew.start({ name: 'close', planner, workers: { echo: worker((input) => input) } }, 'hello');
    const reasons = ['Step "a": there is no worker "nobody". Use one of echo.'];
    expect([result.output, requests[1].rejected[0].reasons]).toEqual(['hello', reasons]);
    expect((await crew.record(result.run)).plans).toMatchObject([
      { version: 1, status: 'rejected', reasons, signed: false, plan: { steps: [{ worker: 'nobody' }] } },
      { version: 1, status: 'adopted', signed: true },
    ]);
    expect((await crew.entries('plan')).map(({ causes }) => causes)).toEqual(
      (await crew.entries('decision')).map(({ id }) => [id]),
    );
  });

  it("signs a plan with the ledger's key, over its content and its run", async () => {
    const crew = await open();
    await crew.start(chain({ a: worker(counting()) }));
    const [[plan], [{ body }]] = [await crew.entries('plan'), await crew.entries('plan-signature')];
    const copies = [plan, { ...plan, payloads: { plan: 'A'.repeat(43) } }, { ...plan, run: plan.id }];
    expect(copies.map((copy) => isPlanSigned(crew.ledger.genesis, copy, body.signature))).toEqual([true, false, false]);
  });

  it('gives the planner a bounded number of tries', async () => {
    const crew = await open();
    const planner = () => Promise.reject(new Error('No idea.'));
    const result = await crew.start({ name: 'close', planner, tries: 2, workers: { echo: worker(counting()) } });
    expect(result).toMatchObject({ status: 'failed', error: 'No plan was accepted. The planner failed: No idea.' });
    expect(await crew.entries('plan')).toHaveLength(2);
  });

  it.each([
    ['beyond the grant', { agent: 'reader', tools: ['post'] }, 'agents.reader.tools does not list it'],
    ["beyond the person's data classes", { tools: ['salaries'] }, 'touches "payroll" data'],
    ['with no code', { tools: ['mail'] }, 'no code for "mail"'],
    ['for an undeclared agent', { agent: 'stranger' }, 'does not declare the agent'],
  ])('rejects a plan with a step %s', async (_, damage, message) => {
    const crew = await open();
    const run = counting();
    const result = await crew.start(chain({ a: worker(run, damage) }, {}, { tools: { post: run, salaries: run } }));
    expect([result.error, run.calls]).toEqual([expect.stringContaining(message), []]);
  });

  const needy = (first, amendments?) => ({
    name: 'close',
    amendments,
    workers: {
      first: worker(first),
      rate: worker(() => 3),
      total: worker(({ n, rate }, context) => (rate ? n * rate : context.needMore('the rate'))),
    },
    planner: ({ amending }) => ({
      steps: [
        { id: 'first', worker: 'first' },
        ...(amending?.needs[0].request === 'the rate' && amending.finished.first
          ? [{ id: 'rate', worker: 'rate' }]
          : []),
        { id: 'total', worker: 'total', input: { n: 'first', ...(amending?.finished.first && { rate: 'rate' }) } },
      ],
    }),
  });

  it('amends the plan as a new version for a worker that needs more, and keeps the finished steps', async () => {
    const crew = await open();
    const first = counting(5);
    const result = await crew.start(needy(first));
    expect([result.output, first.calls.length]).toEqual([15, 1]);
    const { plans, steps } = await crew.record(result.run);
    expect(plans).toMatchObject([
      { version: 1, status: 'superseded' },
      { version: 2, status: 'adopted' },
    ]);
    expect(steps[2].attempts).toMatchObject([
      { state: 'returned', message: 'the rate' },
      { state: 'succeeded', attempt: 1 },
    ]);
  });

  it('bounds the amendments', async () => {
    const crew = await open();
    const result = await crew.start(needy(() => 0, 1));
    expect(result.error).toContain('may be amended only');
    expect(await crew.entries('adoption')).toHaveLength(2);
  });

  it('does not start a worker again that asked for more after a write', async () => {
    const crew = await open();
    const post = counting();
    const late = worker((_, context) => context.call('post').then(() => context.needMore('more')), { tools: ['post'] });
    const workflow = chain({ late }, { retries: 2 }, { tools: { post } });
    const result = await crew.start({ ...workflow, planner: () => workflow.planner });
    expect([result.error, post.calls.length]).toEqual([expect.stringContaining('Ask before writing'), 1]);
  });
}
