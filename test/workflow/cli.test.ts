import { expect, it } from 'vitest';
import * as library from '../../src/index.js';
import { custody, json } from '../support/cli.js';
import { freshSqlite } from '../support/stores.js';
import { chain, crew, worker } from './crew.js';

it('shows, rejects and approves plans, and resumes a halted run', async () => {
  const gate = await crew(library as any, await freshSqlite());
  const { location } = gate;
  const fixed = chain(
    { sum: worker(() => 1, { check: () => 'Off by \x1b[31mone.' }) },
    {},
    { approvers: ['controller'] },
  );
  const workflow = { ...fixed, planner: () => fixed.planner };
  const { run } = await gate.start(workflow);

  expect((await custody(location, 'status')).stdout).toMatch(/waiting +1 plan: see/);
  const [first] = await json(location, 'approvals');
  expect(first).toMatchObject({ kind: 'plan', run, workflow: 'close', plan: { steps: [{ id: 'sum' }] } });
  expect(await json(location, 'reject', first.id, '--as', 'carol', '--reason', 'Too broad.')).toMatchObject([
    { status: 'rejected' },
  ]);
  const [second] = (await gate.resume(workflow, run)).waitingFor;
  expect((await custody(location, 'approve', first.id, '--as', 'carol')).status).toBe(1);
  expect((await custody(location, 'approve', second.id, '--as', 'carol')).stdout).toContain(
    'Approved. The run may now follow it.',
  );

  await gate.resume(workflow, run);
  expect(await json(location, 'plans', '--unfinished')).toMatchObject([{ run, person: 'alice', state: 'halted' }]);
  const { stdout } = await custody(location, 'plans', run);
  for (const text of [
    'A person rejected it: Too broad.',
    "signed by the ledger's key, approved by carol",
    'Off by \\u001b[31mone.',
  ])
    expect(stdout).toContain(text);

  expect((await custody(location, 'resume', run, '--as', 'carol')).stderr).toContain('--reason');
  await json(location, 'resume', run, '--as', 'carol', '--reason', 'Within tolerance.');
  expect((await gate.resume(workflow, run)).status).toBe('succeeded');
});
