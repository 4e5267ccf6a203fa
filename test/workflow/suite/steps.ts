import { expect, it } from 'vitest';
import { z } from 'zod';
import { why } from '../../../src/investigate/why.js';
import { revoke } from '../../../src/operations/orders.js';
import { counting } from '../../support/governed.js';
import { chain, latch, worker } from '../crew.js';

export function steps(open) {
  it('runs a graph, independent steps at once, and records each as a delegation with its reply', async () => {
    const crew = await open();
    const [left, right] = [latch(), latch()];
    const meeting = (mine, other, run) => async (input, context) => {
      mine.open();
      await other.opened;
      return run(input, context);
    };
    const post = counting({ id: 7 });
    const result = await crew.start(
      {
        name: 'close',
        tools: { post, read: () => [1, 2] },
        workers: {
          fetch: worker(
            meeting(left, right, async (_, context) => ({ rows: await context.call('read') })),
            { agent: 'reader', tools: ['read'] },
          ),
          double: worker(meeting(right, left, (n) => n * 2)),
          book: worker(
            async (input, context) => {
              await context.decide({ reasoning: 'They agree.', model: 'm1', promptVersion: 'p2' });
              return context.call('post', input);
            },
            { tools: ['post', 'read'], version: '4' },
          ),
        },
        planner: {
          steps: [
            { id: 'a', worker: 'fetch' },
            { id: 'b', worker: 'double', input: 'trigger.n' },
            { id: 'c', worker: 'book', tools: ['post'], input: { row: 'a.rows.1', n: 'b', unit: { value: 'EUR' } } },
          ],
        },
      },
      { n: 21 },
    );
    expect(result).toMatchObject({ status: 'succeeded', output: { id: 7 }, violations: [] });
    expect(post.calls).toEqual([{ row: 2, n: 42, unit: 'EUR' }]);

    const record = await crew.record(result.run);
    const [a, b, c] = record.steps.map(({ attempts }) => attempts[0]);
    expect(record.plans).toMatchObject([{ version: 1, status: 'adopted', signed: true }]);
    expect(c).toMatchObject({ state: 'succeeded', version: '4' });
    expect((await why(crew.ledger, c.calls[0])).chain).toMatchObject([
      { kind: 'trigger', person: 'alice', agent: 'planner' },
      { kind: 'delegation', agent: 'clerk', tools: ['post'], task: post.calls[0], causes: [a.reply, b.reply] },
      { kind: 'action', tool: 'post', reason: 'confirmed', checks: ['within-plan'], outcome: 'ok' },
    ]);
    expect(await crew.entries('decision')).toMatchObject([{ parent: c.delegation }]);
    expect((await crew.entries('transition')).find(({ body }) => body.reply === a.reply).body.feeds).toEqual([2]);
    expect(crew.warnings).toEqual([]);
  });

  it.each([
    ['input', { input: z.number() }, 'The input does not fit its schema'],
    ['output', { output: z.object({ n: z.number() }) }, 'The output does not fit its schema. n:'],
    ['output that is not JSON', { run: () => ({ n: 1n }) }, 'The output.n is a bigint'],
  ])('fails a step on a wrong %s, and starts nothing after it', async (_, damage, message) => {
    const crew = await open();
    const later = counting();
    const result = await crew.start(chain({ first: worker(() => ({}), damage), later: worker(later) }), 'text');
    expect(result).toMatchObject({ status: 'failed', error: expect.stringContaining(message) });
    expect(later.calls).toEqual([]);
  });

  it('retries a worker that failed, and answers its write from the record', async () => {
    const crew = await open();
    const post = counting();
    const flaky = worker(
      async (_, context) => {
        await context.call('post', { n: 1 });
        if (context.attempt === 1) throw new Error('The line dropped.');
        return 'booked';
      },
      { tools: ['post'] },
    );
    const result = await crew.start(chain({ flaky }, { retries: 1, retryDelayMs: 0 }, { tools: { post } }));
    expect([result.output, post.calls.length]).toEqual(['booked', 1]);
    expect((await crew.entries('delegation')).map(({ attempt }) => attempt)).toEqual([undefined, 2]);
    expect((await crew.entries('action')).map(({ attempt }) => attempt)).toEqual([undefined]);
    expect((await crew.record(result.run)).steps[0].attempts[0].message).toBe('The line dropped.');
    expect(await crew.custody.findings()).toEqual([]);
  });

  it('finds no doubled effect in two like calls of one attempt', async () => {
    const crew = await open();
    const post = counting();
    const twice = worker(
      async (_, { attempt, call }) => {
        if (attempt === 1) throw new Error('Not yet.');
        return [await call('post', { n: 1 }), await call('post', { n: 1 })];
      },
      { tools: ['post'] },
    );
    await crew.start(chain({ twice }, { retries: 1, retryDelayMs: 0 }, { tools: { post } }));
    expect([post.calls.length, await crew.custody.findings()]).toEqual([2, []]);
  });

  it('times a step out, and its retry repeats no call', async () => {
    const crew = await open();
    const post = counting();
    const signals: AbortSignal[] = [];
    const slow = worker(
      async (_, context) => {
        signals.push(context.signal);
        await context.call('post', { n: 1 });
        if (context.attempt > 1) return 'booked';
        crew.advance(61_000);
        return context.call('post', { n: 2 });
      },
      { tools: ['post'] },
    );
    const result = await crew.start(
      chain({ slow }, { timeoutMs: 60_000, retries: 1, retryDelayMs: 0 }, { tools: { post } }),
    );
    expect([result.output, post.calls, signals[0].aborted]).toEqual(['booked', [{ n: 1 }], true]);
    expect(await crew.states()).toEqual(['running', 'timed-out', 'running', 'replied', 'succeeded']);
  });

  it('fails a run whose worker never answers', async () => {
    const crew = await open();
    const result = await crew.start(chain({ stuck: worker(() => latch().opened) }, { timeoutMs: 200 }));
    expect(result).toMatchObject({ status: 'failed', error: 'The step "stuck" timed out after 200 ms.' });
  });

  it('feeds a step what was stored, with no credential in it', async () => {
    const crew = await open();
    const second = counting();
    await crew.start(chain({ first: worker(() => ({ password: 'k8Hq-2mZx!vR4', n: 1 })), second: worker(second) }));
    expect(second.calls).toEqual([{ n: 1, password: '[redacted: credential]' }]);
  });

  it('gives a worker no way to the authority of the code that started it', async () => {
    const crew = await open();
    const borrowed = counting();
    const tool = crew.custody.tool('read', borrowed);
    const result = await crew.run(() => crew.start(chain({ sly: worker(() => tool({})) })));
    expect([result.error, borrowed.calls]).toEqual([expect.stringContaining('outside a run'), []]);
  });

  it('ends a run that is revoked', async () => {
    const crew = await open();
    const post = counting();
    let run;
    const late = worker((_, context) => crew.call(revoke, { run }).then(() => context.call('post')), {
      tools: ['post'],
    });
    const result = await crew.start(chain({ late }, {}, { tools: { post } }), null, { onStart: (id) => (run = id) });
    expect([result.status, result.error, post.calls]).toEqual(['failed', expect.stringContaining('was revoked'), []]);
  });
}
