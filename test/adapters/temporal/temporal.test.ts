import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { withFaults } from '../../../dist/examples/month-end-close/trial/faults.js';
import { CONTRACT, drawPairs } from '../../../dist/examples/month-end-close/trial/trial.js';
import * as library from '../../../src/index.js';
import { CustodyError } from '../../../src/model/errors.js';
import { resume } from '../../../src/operations/orders.js';
import { custody as cli, json } from '../../support/cli.js';
import { counting } from '../../support/governed.js';
import { serveHere } from '../../support/server.js';
import { freshSqlite } from '../../support/stores.js';
import { chain, crew, worker } from '../../workflow/crew.js';
import { peer, peers, useTemporal, withTemporal } from './support.js';

const PATIENTLY = { timeout: 100_000 };
const opening = { person: 'alice', agent: 'planner', trigger: { content: 1 } };

withTemporal('Temporal', () => {
  const temporal = useTemporal();
  const open = async () => crew(library as any, await freshSqlite());

  /** Of the run's latest execution, and of those from which it was continued. */
  async function historyOf(run, runId?) {
    const { events } = await temporal.execution(run, runId).fetchHistory();
    const earlier = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
    return [...(earlier ? await historyOf(run, earlier) : []), ...events];
  }

  const leavesOf = (value): unknown[] =>
    value && typeof value === 'object' && !(value instanceof Uint8Array)
      ? Object.entries(value).flat().flatMap(leavesOf)
      : [value instanceof Uint8Array ? Buffer.from(value).toString() : value];

  it('keeps no payload, name, token or error text in its history', async () => {
    const gate = await open();
    await gate.enrol('secret person');
    const { token } = await gate.grant('planner', { person: 'secret person' });
    const fail = (message) => Promise.reject(new Error(message));
    const book = worker(
      async (_, context) => {
        await context.decide({ reasoning: 'secret reasoning' });
        const rows = await context.call('read', 'secret arguments');
        return context.attempt === 1 ? context.call('read', 'again').then(() => fail('secret error')) : rows;
      },
      { tools: ['read'], version: 'secret version', check: () => 'secret violation' },
    );
    const read = (args) => (args === 'again' ? fail('secret tool error') : 'secret result');
    const fixed = chain({ secret_step: book, secret_last: worker(String) }, { retries: 1, retryDelayMs: 0 });
    const planner = ({ rejected }) => (rejected.length === 0 ? fail('secret planner error') : fixed.planner);
    const workflow = { ...fixed, name: 'secret workflow', planner, tools: { read } };

    const driver = temporal.deploy(gate.custody, workflow);
    const trigger = { content: 'secret trigger' };
    const { run, status } = await driver.runWorkflow(gate.custody, workflow, { token, trigger });
    const events = await historyOf(run);
    await gate.call(resume, { run, as: 'carol', reason: 'secret reason' });

    temporal.deploy(gate.custody, { ...workflow, workers: { secret_step: book } });
    await expect(driver.resumeWorkflow(gate.custody, workflow, run)).rejects.toMatchObject({ code: 'invalid-input' });
    expect(gate.warnings).toContainEqual(expect.stringContaining('needs the worker "secret_last"'));
    events.push(...(await historyOf(run)));

    temporal.deploy(gate.custody, workflow);
    expect([status, (await driver.resumeWorkflow(gate.custody, workflow, run)).output]).toEqual([
      'halted',
      'secret result',
    ]);
    events.push(...(await historyOf(run)));

    const text = leavesOf(events).join('\n');
    expect(text).not.toMatch(/secret/i);
    expect(text).not.toContain(token);
    // So the search does see inside arguments, results and failures.
    for (const part of [`"run":"${run}"`, '"moves":[{"type":"audit"', 'invalid-input', 'continuedExecutionRunId'])
      expect(text).toContain(part);
  });

  it('sees a submitted run through a wait for a person, with no caller and no step held', async () => {
    const gate = await open();
    const pay = counting('paid');
    const workflow = chain(
      { a: worker((_, context) => context.call('pay'), { tools: ['pay'] }) },
      {},
      { tools: { pay } },
    );
    const driver = temporal.deploy(gate.custody, workflow);
    const run = await driver.submitWorkflow(gate.custody, workflow, opening);
    const { waitingFor } = await driver.resumeWorkflow(gate.custody, workflow, run);
    const stop = new AbortController();
    const leaving = { wait: true, signal: stop.signal, onWaiting: () => setTimeout(() => stop.abort('left'), 100) };
    await expect(driver.resumeWorkflow(gate.custody, workflow, run, leaving)).rejects.toBe('left');

    await gate.approve(waitingFor[0].id);
    await temporal.execution(run).result();
    expect([(await gate.record(run)).output, pay.calls.length]).toEqual(['paid', 1]);
    expect(await gate.states()).toEqual(['running', 'paused', 'running', 'replied', 'succeeded']);
  });

  it('keeps a run that is resubmitted while a caller drives it', async () => {
    const gate = await open();
    let run;
    const workflow: any = { ...chain({ a: worker(counting()) }), approvers: ['controller'] };
    const plan = workflow.planner;
    workflow.planner = () => driver.resubmitWorkflow(gate.custody, workflow, run).then(() => plan);
    const driver = temporal.deploy(gate.custody, workflow);
    const { status } = await driver.runWorkflow(gate.custody, workflow, { ...opening, onStart: (id) => (run = id) });
    await gate.answerPlan('approval');
    await temporal.execution(run).result();
    expect([status, (await gate.record(run)).state]).toEqual(['waiting', 'succeeded']);
  });

  it('waits out a ledger that is away', async () => {
    const gate = await open();
    const { transport } = gate.custody.session;
    const call = transport.call;
    const away = new Set(['/v1/workflows/{run}/moves', '/v1/workflows/{run}/leases']);
    vi.spyOn(transport, 'call').mockImplementation((operation, ...rest) =>
      away.delete(operation.path) ? Promise.reject(new CustodyError('unavailable', 'Away.')) : call(operation, ...rest),
    );
    const workflow = chain({ a: worker(counting()) });
    const { output } = await temporal.deploy(gate.custody, workflow).runWorkflow(gate.custody, workflow, opening);
    expect([output, gate.warnings.length]).toEqual(['done', 2]);
  });

  it('continues as new for as long as the ledger is away, and then finishes', async () => {
    const gate = await open();
    const work = counting();
    const workflow = chain({ a: worker(work) });
    const driver = temporal.deploy(gate.custody, workflow);
    let away;
    const onStart = () => {
      away = vi
        .spyOn(gate.custody.session.transport, 'call')
        .mockRejectedValue(new CustodyError('unavailable', 'Away.'));
    };
    const run = await driver.submitWorkflow(gate.custody, workflow, { ...opening, onStart });
    const executions = new Map();
    await vi.waitUntil(
      async () => {
        const { runId, historyLength } = await temporal.execution(run).describe();
        return executions.set(runId, historyLength).size > 2;
      },
      { ...PATIENTLY, interval: 200 },
    );
    expect([Math.max(...executions.values()) < 50, work.calls.length]).toEqual([true, 0]);

    away.mockRestore();
    await temporal.execution(run).result();
    expect([(await gate.record(run)).state, work.calls.length]).toEqual(['succeeded', 1]);
  });

  // Version 0.1.0 wrote these: a run that met an outage and ended, one still in an outage, and one that failed.
  it('replays the histories of the released version', async () => {
    const histories = readFileSync(new URL('histories-0.1.0.jsonl', import.meta.url), 'utf8')
      .trim()
      .split('\n');
    const workflowBundle = { code: readFileSync(join(temporal.project, 'bundle.txt'), 'utf8') };
    const given = histories.map((line, at) => ({ workflowId: `custody-${at}`, history: JSON.parse(line) }));
    const errors = [];
    for await (const { error } of peer('worker').Worker.runReplayHistories({ workflowBundle }, given))
      errors.push(error);
    expect(errors).toEqual([undefined, undefined, undefined]);
  });

  it('says which workflow a worker lacks, or has twice', async () => {
    const gate = await open();
    const workflow = chain({ a: worker(counting()) });
    expect(() => temporal.deploy(gate.custody, workflow, workflow)).toThrow('Two workflows are named "close"');
    await expect(temporal.deploy(gate.custody).runWorkflow(gate.custody, workflow, opening)).rejects.toThrow('resumed');
    expect(gate.warnings).toEqual([expect.stringContaining('This worker has no workflow "close"')]);
  });

  it('closes the month with a worker killed midway, to the same package and the same blame', async () => {
    const place = await freshSqlite();
    const custody = await library.openCustody({ ...place, contract: CONTRACT });
    onTestFinished(() => custody.close());
    const { books, faults } = drawPairs(7, true).find((pair) => pair.faults.length > 0);
    const workflow = { ...withFaults(faults), halting: false };
    const options = { person: 'accounts', agent: 'closer', trigger: { content: books } };
    const embedded = await library.runWorkflow(custody, workflow, options);

    const { url, token } = await serveHere(place);
    const settings = { url, token: await token('admin'), taskQueue: 'close', faults };
    const startWorker = (more) => temporal.start('close-worker.js', JSON.stringify({ ...settings, ...more }));
    const first = startWorker({ machine: 'one', stuckAt: 'explain' });
    const closing = temporal.driver('close').runWorkflow(custody, workflow, { ...options, leaseMs: 5000 });
    await vi.waitUntil(() => first.seen.stdout.includes('explain'), PATIENTLY);
    first.child.kill('SIGKILL');
    const second = startWorker({ machine: 'two' });
    const closed = await closing;

    await vi.waitUntil(() => second.seen.stdout.includes('route'), PATIENTLY);
    expect([first.seen.stdout, second.seen.stdout]).toEqual(['extract\nmatch\nexplain\n', 'explain\nroute\n']);
    const outcomeOf = async ({ run, status, output, violations }: any) => ({
      ...{ status, output, violations: violations.map(({ step, message }) => [step, message]) },
      causes: (await json(place, 'blame', run))[0].causes.map(({ agent, step, share }) => ({ agent, step, share })),
    });
    const outcome = await outcomeOf(closed);
    expect(outcome).toEqual(await outcomeOf(embedded));
    expect(outcome.causes.map(({ step }) => step).sort()).toEqual(faults.map(({ step }) => step).sort());
    expect((await cli(place, 'verify')).status).toBe(0);
  });

  it('runs the programs in docs/temporal.md, and stops the worker on SIGTERM', async () => {
    const blocks = (page, language) =>
      readFileSync(`docs/${page}.md`, 'utf8')
        .split(`\`\`\`${language}\n`)
        .slice(1)
        .map((rest) => rest.split('```')[0]);
    const [definition] = blocks('workflows', 'js')[0].split('const custody');
    const [working, starting] = blocks('temporal', 'js');
    const files = {
      'custody.yaml': blocks('workflows', 'yaml')[0],
      'accrual.js': `${definition}export { accrual };`,
      'work.js': working,
      'start.js': starting,
    };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(temporal.project, name), text);
    const work = temporal.start('work.js');
    await vi.waitUntil(() => work.seen.stderr.includes('RUNNING'), PATIENTLY);
    const start = temporal.start('start.js');
    expect([await start.exited, start.seen.stdout]).toEqual([[0, null], expect.stringContaining("{ entry: 'JE-1' }")]);
    work.child.kill('SIGTERM');
    expect(await work.exited).toEqual([0, null]);
  });

  it("fits the SDK's own types", () => {
    const tsc = spawnSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', peers], { encoding: 'utf8' });
    expect([tsc.status, tsc.stdout]).toEqual([0, '']);
  });
});
