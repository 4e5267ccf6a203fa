import { z } from 'zod';
import { recordable } from '../ledger/content.js';
import { CustodyError } from '../model/errors.js';
import { limits } from '../model/limits.js';
import { findEntry } from '../steps/find.js';
import { heldPlan } from '../workflow/held-plans.js';
import { driven, mayDrive } from '../workflow/host/flow.js';
import { start } from '../workflow/host/starting.js';
import { listRuns } from '../workflow/list-runs.js';
import { readWorkflow } from '../workflow/record.js';
import * as report from '../workflow/report.js';
import { declaredName, id, name, reference } from './fields.js';
import { internalOperation, operation, readers } from './operation.js';

const jsonSchema = z.record(z.string(), z.unknown()).optional();

const worker = z.strictObject({
  name,
  agent: name,
  version: name,
  description: z.string().optional(),
  tools: z.array(name).readonly(),
  inputSchema: jsonSchema,
  outputSchema: jsonSchema,
});

export const startWorkflow = internalOperation({
  method: 'POST',
  path: '/v1/workflows/{run}',
  summary: 'Make a run that has just been opened follow a plan',
  roles: ['agent', 'admin'],
  input: z.strictObject({
    run: id,
    name,
    workers: z.array(worker).min(1).readonly(),
    tools: z.array(name).readonly().describe('Those for which the workflow has code.'),
    halting: z.boolean().default(true),
    approvers: z.array(declaredName).min(1).readonly().optional(),
    tries: z.int().min(1).max(limits.planTries).default(3),
    amendments: z.int().min(0).max(limits.planAmendments).default(2),
    concurrency: z.int().min(1).max(limits.planSteps).default(8),
  }),
  async handle({ run, workers, tools, approvers, ...rest }, call) {
    const settings = { ...rest, approvers: approvers && [...approvers] };
    const crew = await recordable({ workers, tools });
    await call.transact((transaction, caller) => start(transaction, caller, { run, settings, crew }), [run]);
    return {};
  },
});

export const listWorkflows = operation({
  method: 'GET',
  path: '/v1/workflows',
  summary: "The latest runs that follow a plan, newest first. An agent's token sees those that it opened",
  roles: ['agent', 'viewer', 'approver', 'admin'],
  input: z.strictObject({
    workflow: name.optional(),
    only: z.literal('unfinished').optional(),
    limit: z.int().min(1).max(10_000).default(100),
  }),
  output: z.object({ runs: z.array(report.runSummary) }),
  async handle({ workflow, only, limit }, call) {
    const caller = await call.caller();
    return {
      runs: await listRuns(call.ledger, {
        ...{ workflow, limit, unfinished: only === 'unfinished' },
        allows: (trigger) => caller.role !== 'agent' || mayDrive(caller, trigger),
      }),
    };
  },
});

export const getWorkflow = operation({
  method: 'GET',
  path: '/v1/workflows/{run}',
  summary:
    "A run's plans, rejected ones included, with its steps, their attempts and the violations that its checks found",
  roles: ['agent', 'viewer', 'approver', 'admin'],
  input: z.strictObject({ run: reference.describe("The run's id, or a plan's.") }),
  output: report.workflowRecord,
  async handle(input, call) {
    const { ledger } = call;
    const caller = await call.caller();
    // An agent gets no search by prefix, which would show it the ids of others' runs.
    const { run = '' } =
      caller.role === 'agent'
        ? (await driven(ledger, caller, input.run)).trigger
        : await findEntry(ledger, input.run, 'run', ['trigger', 'plan']);
    const record = await readWorkflow(ledger, run);
    if (record) return record;
    throw new CustodyError('not-found', `The run ${run} followed no plan. \`custody plans\` lists those that did.`);
  },
});

export const getHeldPlan = operation({
  method: 'GET',
  path: '/v1/held-plans/{plan}',
  summary: 'A plan that waits for a signature, with the statement to sign. It is answered like a held action',
  roles: readers,
  input: z.strictObject({ plan: reference }),
  output: report.heldPlan,
  handle: async ({ plan }, { ledger }) => heldPlan(ledger, await findEntry(ledger, plan, 'plan', ['plan'])),
});
