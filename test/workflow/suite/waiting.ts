import { once } from 'node:events';
import { expect, it, vi } from 'vitest';
import { commit } from '../../../src/client/committer.js';
import { settleAction } from '../../../src/operations/approvals.js';
import { counting } from '../../support/governed.js';
import { chain, latch, worker } from '../crew.js';

const DAY_MS = 86_400_000;

export function waiting(open) {
  const signed = (run) => chain({ a: worker(run) }, {}, { approvers: ['controller'] });

  it('keeps an approval of the plan that came while no driver ran', async () => {
    const crew = await open();
    const work = counting();
    const { run, status, waitingFor } = await crew.start(signed(work));
    expect([status, waitingFor[0].type, work.calls]).toEqual(['waiting', 'plan-approval', []]);
    await crew.enrol('alice', 'controller');
    await expect(crew.answerPlan('approval', 'alice')).rejects.toThrow('it is their own request');
    await crew.answerPlan('approval');
    expect((await crew.resume(signed(work), run)).output).toBe('done');
    expect((await crew.record(run)).plans).toMatchObject([{ status: 'adopted', signed: true, approvedBy: ['carol'] }]);
  });

  it('does not count an approval whose signer has lost the role, and ends when the plan expires', async () => {
    const crew = await open();
    const { run } = await crew.start(signed(counting()));
    await crew.answerPlan('approval');
    await crew.enrol('carol');
    expect((await crew.resume(signed(counting()), run)).status).toBe('waiting');
    crew.advance(DAY_MS);
    expect((await crew.resume(signed(counting()), run)).error).toBe('Nobody approved the plan before it expired.');
  });

  it("gives the planner a person's reason for rejecting, while the driver waits", async () => {
    const crew = await open();
    const workflow = signed(counting());
    const planner = counting(workflow.planner);
    const answers = ['rejection', 'approval'];
    const onWaiting = () => crew.answerPlan(answers.shift(), 'carol', 'Too broad.');
    expect((await crew.start({ ...workflow, planner }, null, { wait: true, onWaiting })).status).toBe('succeeded');
    expect(planner.calls[1]).toMatchObject({ rejected: [{ reasons: ['A person rejected it: Too broad.'] }] });
  });

  it('refuses at once a workflow whose plan nobody could approve', async () => {
    const crew = await open();
    await expect(crew.start({ ...signed(counting()), approvers: ['cfo'] })).rejects.toThrow('--role cfo');
  });

  function paying(step = {}) {
    const [post, pay] = [counting(), counting('paid')];
    const run = (_, context) => context.call('post').then(() => context.call('pay', { cents: 5 }));
    return {
      post,
      pay,
      workflow: chain({ a: worker(run, { tools: ['post', 'pay'] }) }, step, { tools: { post, pay } }),
    };
  }

  it('keeps an approval of a call that came while no driver ran', async () => {
    const crew = await open();
    const { post, pay, workflow } = paying();
    const { run, waitingFor } = await crew.start(workflow);
    expect([waitingFor[0].type, pay.calls]).toEqual(['approval', []]);
    await crew.approve(waitingFor[0].id);
    crew.advance(DAY_MS / 2);
    expect((await crew.resume(workflow, run)).output).toBe('paid');
    expect([post.calls.length, pay.calls]).toEqual([1, [{ cents: 5 }]]);
    expect(await crew.states()).toEqual(['running', 'paused', 'running', 'replied', 'succeeded']);
  });

  it('stays in the step for an approval when told to wait', async () => {
    const crew = await open();
    const result = await crew.start(paying().workflow, null, { wait: true, onWaiting: ({ id }) => crew.approve(id) });
    expect([result.output, await crew.states()]).toEqual(['paid', ['running', 'replied', 'succeeded']]);
  });

  it("keeps a step's deadline over a restart, and withdraws the call that it waited for", async () => {
    const crew = await open();
    const { workflow } = paying({ timeoutMs: 60_000 });
    const { run, waitingFor } = await crew.start(workflow);
    crew.advance(61_000);
    expect((await crew.resume(workflow, run)).error).toContain('timed out');
    await expect(crew.approve(waitingFor[0].id)).rejects.toMatchObject({ code: 'conflict' });
  });

  it("waits for the committer's result", async () => {
    const crew = await open();
    const stop = new AbortController();
    const wire = counting('wired');
    const committer = commit(crew.transport, {
      handlers: { wire },
      signal: stop.signal,
      onEnded() {},
      onWarning: expect.unreachable,
    });
    const result = await crew.start(chain({ a: worker((_, context) => context.call('wire', 5), { tools: ['wire'] }) }));
    stop.abort();
    await committer;
    expect([result.output, wire.calls]).toEqual(['wired', [5]]);
  });

  it.each([
    ['ok', 1],
    ['error', 2],
  ])('waits for a person to settle an unknown outcome as %s', async (status, runs) => {
    const crew = await open();
    let count = 0;
    const post = () => (++count === 1 ? Promise.reject({ code: 'unknown-outcome' }) : 'posted');
    const book = worker((_, context) => context.call('post').catch(() => 'caught'), { tools: ['post'] });
    const workflow = chain({ book }, { retries: 3 }, { tools: { post } });
    const { run, waitingFor } = await crew.start(workflow);
    expect([waitingFor[0].type, (await crew.resume(workflow, run)).status, count]).toEqual([
      'settlement',
      'waiting',
      1,
    ]);
    await crew.call(settleAction, { action: waitingFor[0].id, status, as: 'carol' });
    crew.advance(DAY_MS);
    expect([(await crew.resume(workflow, run)).output, count]).toEqual([runs === 1 ? null : 'posted', runs]);
  });

  it('repeats an idempotent call that stays unknown, with one key, and then waits for a person', async () => {
    const crew = await open();
    const keys: string[] = [];
    const upsert = (_, { id }) => Promise.reject({ code: 'unknown-outcome', count: keys.push(id) });
    const book = worker((_, context) => context.call('upsert'), { tools: ['upsert'] });
    const { waitingFor } = await crew.start(chain({ book }, {}, { tools: { upsert } }));
    expect([waitingFor[0].type, keys]).toEqual(['settlement', [keys[0], keys[0], keys[0]]]);
  });

  it('never lets two drivers run one step', async () => {
    const crew = await open();
    const works = [1, 2, 3, 4].map(() => counting());
    const workflow = chain(Object.fromEntries(works.map((work, at) => [`s${at}`, worker(work)])), { input: 'trigger' });
    const others: Promise<any>[] = [];
    const onStart = (run) => void others.push(crew.resume(workflow, run), crew.resume(workflow, run));
    const result = await crew.start(workflow, null, { onStart });
    expect(await Promise.all(others)).toEqual([result, result]);
    expect(works.map(({ calls }) => calls.length)).toEqual([1, 1, 1, 1]);
    expect(await crew.entries('run-end')).toHaveLength(1);
  });

  it('renews the lease of a long step', async () => {
    const crew = await open();
    const long = worker(() => vi.waitUntil(async () => (await crew.entries('lease')).length > 1, { timeout: 60_000 }));
    expect((await crew.start(chain({ long }), null, { leaseMs: 300 })).status).toBe('succeeded');
    const [[taken], [renewed]] = [await crew.entries('transition'), await crew.entries('lease')];
    expect(renewed.body.until).toBeGreaterThan(taken.body.until);
  });

  /** A first driver makes one call and goes silent. A second takes the step once the lease has run out. */
  async function overtaken(secondCall) {
    const crew = await open();
    const post = counting();
    const [silent, woken] = [latch(), latch()];
    const workflow = (run) => chain({ a: worker(run, { tools: ['post'] }) }, { retries: 1 }, { tools: { post } });
    const slow = async (_, context) => {
      await context.call('post', 1);
      silent.open();
      await woken.opened;
      return context.call('post', 'late');
    };
    let run;
    const first = crew.start(workflow(slow), null, { onStart: (id) => (run = id) });
    await silent.opened;
    crew.advance(31_000);
    const quick = async (_, context) => {
      await context.call('post', secondCall);
      woken.open();
      return context.call('post', 2);
    };
    const result = await crew.resume(workflow(quick), run);
    expect(await first).toEqual(result);
    return { result, post };
  }

  it('hears no more from a driver whose lease ran out', async () => {
    const { result, post } = await overtaken(1);
    expect([result.status, post.calls]).toEqual(['succeeded', [1, 2]]);
  });

  it('fails a worker that, run again, makes another write than it did', async () => {
    const { result, post } = await overtaken('other');
    expect([result.error, post.calls]).toEqual([expect.stringContaining('an effect could be repeated'), [1]]);
  });

  it('sets its steps aside when told to stop', async () => {
    const crew = await open();
    const stop = new AbortController();
    const post = counting();
    const workflow = (code) =>
      chain(
        {
          a: worker((_, context) => context.call('post').then((result) => code(result, context)), { tools: ['post'] }),
        },
        {},
        { tools: { post } },
      );
    let run;
    const stopping = workflow((_, { signal }) => {
      const setAside = once(signal, 'abort');
      stop.abort(new Error('Shutting down.'));
      return setAside;
    });
    await expect(crew.start(stopping, null, { signal: stop.signal, onStart: (id) => (run = id) })).rejects.toThrow(
      'Shutting down.',
    );
    await expect(crew.resume({ ...stopping, name: 'other' }, run)).rejects.toThrow('That is a run of "close"');
    expect([(await crew.resume(workflow(String), run)).output, post.calls.length]).toEqual(['done', 1]);
  });
}
