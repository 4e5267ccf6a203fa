// Drives one run, and kills itself with SIGKILL at the first point that no earlier process has died at.
import { appendFileSync, readFileSync } from 'node:fs';
import { z } from 'zod';
import { oneAtATime } from '../../dist/model/one-at-a-time.js';

const { module, location, points, world, isKilling } = JSON.parse(process.argv[2]);
const { defineWorker, openCustody, resumeWorkflow, runWorkflow, unfinishedRuns } = await import(module);
const passed = new Set(readFileSync(points, 'utf8').split('\n'));

function reach(...labels) {
  const fresh = labels.filter((label) => !passed.has(label));
  if (!isKilling || fresh.length === 0) return;
  appendFileSync(points, `${fresh.join('\n')}\n`);
  process.kill(process.pid, 'SIGKILL');
}

/** Steps run side by side. A kill for one must not come between another's commit and the noting of its point. */
const inTurn = oneAtATime();

const effect = (tool) => (args, action) =>
  inTurn(() => {
    appendFileSync(world, `${JSON.stringify({ tool, args, key: action.id })}\n`);
    // The others are killed here, with their effect made and no outcome. This one is killed just after its outcome.
    if (tool !== 'mail') reach(`effect ${tool}`);
    return `${tool} done`;
  });

const worker = (tools, run) =>
  defineWorker({ agent: 'clerk', version: '1', input: z.any(), output: z.any(), tools, run });

const workflow = {
  name: 'close',
  tools: { post: effect('post'), mail: effect('mail'), upsert: effect('upsert') },
  workers: {
    book: worker(['mail', 'post'], async (n, context) => {
      const mailed = await context.call('mail', { n });
      await context.call('post', { n });
      return { mailed, n };
    }),
    flaky: worker([], (n, { attempt }) => (attempt === 1 ? Promise.reject(new Error('Not yet.')) : n + 1)),
    total: worker(['upsert'], async ({ a, b }, context) => [await context.call('upsert', { sum: a.n + b }), a.mailed]),
  },
  planner: {
    steps: [
      { id: 'a', worker: 'book' },
      { id: 'b', worker: 'flaky', retries: 1, retryDelayMs: 0 },
      { id: 'c', worker: 'total', input: { a: 'a', b: 'b' } },
    ],
  },
};

const custody = await openCustody(location);
const { ledger } = custody.session.transport.host;
const transact = ledger.transact.bind(ledger);
const start = await ledger.size();

async function labelOf({ kind, body, parent }) {
  if (kind === 'transition') return `step ${body.step} ${body.state}`;
  if (kind === 'delegation') return `delegation ${(await ledger.get(body.grant)).body.tools}`;
  if (kind === 'admission' || kind === 'outcome')
    return `${kind} ${(await ledger.get(parent)).body.tool} ${body.status ?? ''}`.trim();
  return kind;
}

ledger.transact = (...args) =>
  inTurn(async () => {
    const result = await transact(...args);
    const entries = (await ledger.between(start, await ledger.size())).filter(({ run }) => run);
    const labels = await Promise.all(
      entries.map(
        async (entry) => `${await labelOf(entry)}${entry.kind === 'transition' && entry.attempt ? ' again' : ''}`,
      ),
    );
    reach(...new Set(labels));
    return result;
  });

const [run = process.argv[3]] = await unfinishedRuns(custody, workflow);
const result = run
  ? await resumeWorkflow(custody, workflow, run)
  : await runWorkflow(custody, workflow, { person: 'alice', agent: 'planner', trigger: { content: 20 } });
await custody.close();
console.log(JSON.stringify(result));
