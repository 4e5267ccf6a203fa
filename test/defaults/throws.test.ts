import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, it, onTestFinished } from 'vitest';
import { commit } from '../../src/client/committer.js';
import { CustodyError } from '../../src/index.js';
import { settleAction } from '../../src/operations/approvals.js';
import { counting, hold } from '../support/governed.js';
import { chain, worker } from '../workflow/crew.js';
import { eitherWay } from './support.js';

const contract = `
agents:
  clerk: { tools: [pay, shred, note, search, upsert, wire] }
tools:
  pay: { effect: write, blastRadius: external, risk: 0 }
  shred: { effect: write, blastRadius: irreversible, risk: 0 }
  note: { effect: write, risk: 0 }
  search: { effect: read, blastRadius: external, risk: 0 }
  upsert: { effect: write, risk: 0, idempotent: true }
  wire: { effect: write, blastRadius: external, risk: 0, executor: committer }
`;

const declined = () => Promise.reject(new CustodyError('no-effect', 'The card was declined.'));
const broken = () => Promise.reject(new Error('It broke.'));

/** It takes each request, and then drops the connection. */
async function droppingBank() {
  const taken: unknown[] = [];
  const server = createServer((request) => {
    taken.push(request.url);
    request.socket.destroy();
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return { taken, pay: () => fetch(`http://127.0.0.1:${(server.address() as any).port}/pay`, { method: 'POST' }) };
}

const retried = (run, tools, retries = 1) =>
  chain({ book: worker(run, { tools: Object.keys(tools) }) }, { retries, retryDelayMs: 0 }, { tools });

const failOnce = (attempt) => attempt > 1 || broken();

eitherWay('a throw', (open) => {
  it.each([
    ['pay', broken, 'unknown'],
    ['shred', broken, 'unknown'],
    ['pay', declined, 'error'],
    ['note', broken, 'error'],
    ['search', broken, 'error'],
  ])('from %s (case %#) reads as the tool and its word allow', async (tool, code, outcome) => {
    const gate = await open({ contract });
    await expect(gate.run((run) => run.tool(tool, code)({}))).rejects.toThrow(/broke|declined/);
    const [{ id }] = await gate.entries('action');
    expect(await gate.local.step(id)).toMatchObject({
      outcome,
      result: { message: expect.stringMatching(/broke|declined/) },
    });
  });

  it('is judged by the contract that admitted the call', async () => {
    const gate = await open({ contract });
    const pay = () => gate.local.apply(contract.replaceAll('external', 'internal')).then(broken);
    await gate.run((run) => run.tool('pay', pay)({})).catch(() => {});
    expect(await gate.entries('outcome')).toMatchObject([{ body: { status: 'unknown' } }]);
  });

  it.each([
    [broken, 'unknown'],
    [declined, 'error'],
  ])("from the committer's handler follows the same rule (case %#)", async (wire, status) => {
    const gate = await open({ contract });
    const transport = await gate.as('committer');
    const onEnded = counting();
    const committing = { handlers: { wire }, once: true, signal: new AbortController().signal, onEnded };
    const onPending = () => commit(transport, { ...committing, onWarning: expect.unreachable });
    const { outcome } = await gate.run((run) => run.propose('wire', {}, { onPending }));
    expect(outcome).toBe(status);
    await expect.poll(() => onEnded.calls).toMatchObject([{ status }]);
  });

  it('on a dropped socket makes a workflow wait for a person, and pay once', async () => {
    const gate = await open({ contract });
    const { taken, pay } = await droppingBank();
    const workflow = retried((_, { call }) => call('pay', { cents: 5 }), { pay });
    const { run, status, waitingFor } = await gate.start(workflow);
    expect([status, waitingFor[0].type, taken]).toEqual(['waiting', 'settlement', ['/pay']]);
    await gate.local.call(settleAction, { action: waitingFor[0].id, status: 'ok', as: 'carol' });
    expect([(await gate.resume(workflow, run)).status, taken]).toEqual(['succeeded', ['/pay']]);
  });

  it.each([
    ['pay', declined, 2],
    ['note', declined, 2],
    ['note', broken, 1],
    ['upsert', broken, 2],
    ['search', broken, 2],
  ])('from %s (case %#) is retried only where that can do no harm', async (tool, code, times) => {
    const gate = await open({ contract });
    let count = 0;
    const result = await gate.start(retried((_, { call }) => call(tool), { [tool]: () => ++count && code() }));
    expect([result.status, count]).toEqual(['failed', times]);
  });

  it("holds the caller's own retry for a person, and is a finding if they let it run", async () => {
    const gate = await open({ contract: `${contract}approvals: { approvers: [controller] }` });
    await gate.run(async (run) => {
      const [first, again] = [run.tool('pay', broken), run.tool('pay', counting())];
      await first({ cents: 5 }).catch(() => {});
      const { id, ended } = await hold(again, { cents: 5 }, { attempt: 2 });
      await gate.approve(id);
      expect(await ended).toEqual({ result: 'done' });
    });
    await expect
      .poll(() => gate.entries('finding'), { timeout: 20_000 })
      .toMatchObject([{ body: { type: 'duplicate-effect' } }]);
  });
});

eitherWay('the retry of a worker that failed', (open) => {
  it('reads again, and is given its earlier writes wherever they fall among the reads', async () => {
    const gate = await open({ contract });
    const [pay, search] = [counting('paid'), counting()];
    async function book(_, { call, attempt }) {
      const results: unknown[] = [];
      for (let round = 0; round < attempt; round++) {
        for (let reads = attempt; reads < 3; reads++) await call('search');
        results.push(await call('pay', { cents: 5 }));
      }
      return attempt < 3 ? broken() : results;
    }
    const workflow = retried(book, { pay, search }, 2);
    const { output } = await gate.start(workflow);
    expect([output, pay.calls.length, search.calls.length]).toEqual([['paid', 'paid', 'paid'], 3, 4]);
  });

  it('fails if it asks for a different write', async () => {
    const gate = await open({ contract });
    const pay = counting();
    const book = (_, { call, attempt }) => call('pay', { attempt }).then(() => failOnce(attempt));
    const { error } = await gate.start(retried(book, { pay }, 2));
    expect([error, pay.calls]).toEqual([expect.stringContaining('another call'), [{ attempt: 1 }]]);
  });

  it('does not try a declined write again once another has stood in for it', async () => {
    const gate = await open({ contract });
    const [tried, note] = [counting(), counting()];
    async function book(_, { call, attempt }) {
      await call('pay').catch(() => call('note'));
      return failOnce(attempt);
    }
    const { status } = await gate.start(retried(book, { pay: (args) => tried(args) && declined(), note }));
    expect([status, tried.calls.length, note.calls.length]).toEqual(['succeeded', 1, 1]);
  });
});
