// What a workflow's driver asks. Each move is checked under the lock against the run's state machine.

import { z } from 'zod';
import { copyArguments } from '../gate/propose.js';
import { withSlowFacts } from '../gate/slow-facts.js';
import { recordable } from '../ledger/content.js';
import { CustodyError } from '../model/errors.js';
import { auditStep, finishedStep, type Review } from '../workflow/host/auditing.js';
import * as calling from '../workflow/host/calling.js';
import { cutShort, end } from '../workflow/host/ending.js';
import { driven, due, flowOf } from '../workflow/host/flow.js';
import { leave } from '../workflow/host/leaving.js';
import { adopt, planRequest, recordPlan } from '../workflow/host/planning.js';
import { holdersOf, renew, take } from '../workflow/host/taking.js';
import { agentRoles as roles } from './agent-request.js';
import { causes, content, id, name, requestId } from './fields.js';
import { internalOperation } from './operation.js';
import { decide } from './runs.js';

const step = z.int().nonnegative().describe("The step's number in the journal.");
const after = id.optional().describe('The plan or transition from which the move follows.');
const abandoned = z.array(id).readonly().optional().describe('The leases whose processes are known to be dead.');
const leaseMs = z.int().min(100).max(86_400_000);
const lease = id.describe('The id with which the step was taken.');

export const getJournal = internalOperation({
  method: 'GET',
  path: '/v1/workflows/{run}/journal',
  summary: "The ids and states from which a run's next moves follow",
  roles,
  input: z.strictObject({ run: id, also: z.literal('held-calls').optional() }),
  // Under the lock the journal is of one moment, and is kept up to date instead of being read from its start.
  handle: ({ run, also }, call) =>
    call.transact(async (transaction, caller) => {
      const flow = await driven(transaction, caller, run);
      const heldCalls = also && (await calling.heldCalls(transaction, flow));
      return { journal: flow.journal, now: transaction.now, leases: await holdersOf(transaction, flow), heldCalls };
    }),
});

export const getPlanRequest = internalOperation({
  method: 'GET',
  path: '/v1/workflows/{run}/plan-request',
  summary: 'What the planner is to be given',
  roles,
  input: z.strictObject({ run: id }),
  handle: async ({ run }, call) => planRequest(call.ledger, await driven(call.ledger, await call.caller(), run)),
});

export const decideAsPlanner = internalOperation({
  method: 'POST',
  path: '/v1/workflows/{run}/decisions',
  summary: "Record a choice of the planner's",
  roles,
  input: decide.input.extend({ run: id }),
  handle: (input, call) =>
    decide.handle(input, {
      ...call,
      caller: async () => (await driven(call.ledger, await call.caller(), input.run)).root,
      transact: (work, ids) =>
        call.transact(
          async (transaction, caller) => work(transaction, (await driven(transaction, caller, input.run)).root),
          ids,
        ),
    }),
});

export const getFinishedStep = internalOperation({
  method: 'POST',
  path: '/v1/workflows/{run}/finished-step',
  summary: "What the workflow's checks and invariants are to be given",
  roles,
  input: z.strictObject({ run: id, step, withOthers: z.boolean().default(false) }),
  handle: ({ run, step, withOthers }, call) =>
    call.transact(async (transaction, caller) => {
      const flow = await driven(transaction, caller, run);
      if (flow.journal.steps[step]?.reply) return finishedStep(transaction, flow, step, withOthers);
      throw new CustodyError('conflict', 'That step has not replied.');
    }),
});

export const makeMove = internalOperation({
  method: 'POST',
  path: '/v1/workflows/{run}/moves',
  summary: 'Make a move, if it is due',
  roles,
  input: z.strictObject({
    id: id.optional().describe('Only so that a client may repeat the request: a move is due once.'),
    run: id,
    type: z.enum(['plan', 'adopt', 'time-out', 'audit', 'end']),
    step: step.optional(),
    after,
    abandoned,
    proposed: z.strictObject({ plan: content, error: content, causes }).optional(),
    review: z
      .strictObject({
        claims: z.record(z.string(), z.unknown()).optional(),
        failures: z.array(z.strictObject({ type: z.enum(['check', 'invariant']), message: z.string() })).readonly(),
      })
      .optional(),
  }),
  async handle({ run, abandoned, proposed, review, ...asked }, call) {
    const { plan, error, claims, failures = [] } = await recordable({ ...proposed, ...review });
    return call.transact(async (transaction, caller) => {
      const flow = await driven(transaction, caller, run);
      const move = due(flow, transaction.now, asked, abandoned);
      const step = move?.step as number;
      if (move?.type === 'plan') await recordPlan(transaction, flow, call.ledger.keys, { ...proposed, plan, error });
      if (move?.type === 'adopt') await adopt(transaction, flow);
      if (move?.type === 'time-out') await cutShort(transaction, flow, step, 'timed-out');
      if (move?.type === 'audit') await auditStep(transaction, flow, step, { claims, failures } as unknown as Review);
      if (move?.type === 'end') await end(transaction, flow, move);
      return { made: move !== undefined };
    });
  },
});

export const takeStep = internalOperation({
  method: 'POST',
  path: '/v1/workflows/{run}/leases',
  summary: 'Take a step to work on, if that is due',
  roles,
  input: z.strictObject({
    ...{ id: requestId, run: id, step, after, abandoned, leaseMs },
    driver: z.strictObject({ machine: name, pid: z.int().positive(), started: z.number() }),
    versions: z.record(z.string(), name).describe("Of the workers' code, by name."),
  }),
  handle: ({ run, driver: holder, ...taking }, call) =>
    call.transact(async (transaction, caller) => ({
      taken: await take(transaction, await driven(transaction, caller, run), { ...taking, holder }),
    })),
});

export const renewLease = internalOperation({
  method: 'POST',
  path: '/v1/workflows/{run}/leases/renewal',
  summary: 'Keep a step for longer',
  roles,
  input: z.strictObject({ run: id, id: lease, leaseMs }),
  handle: ({ run, id, leaseMs }, call) =>
    call.transact(async (transaction, caller) => ({
      held: renew(transaction, await driven(transaction, caller, run), id, leaseMs),
    })),
});

export const leaveStep = internalOperation({
  method: 'POST',
  path: '/v1/workflows/{run}/leases/end',
  summary: 'Say how the work on a step ended',
  roles,
  input: z.strictObject({
    ...{ run: id, id: lease, content },
    state: z.enum(['replied', 'returned', 'failed', 'timed-out', 'paused']),
    final: z.boolean().optional().describe('Of a failure: no retry could help.'),
    forCall: z.boolean().optional().describe("Of a pause: it is for the step's latest call."),
  }),
  async handle({ run, id, ...given }, call) {
    const leaving = { ...given, content: (await recordable({ content: given.content })).content };
    await call.transact(async (transaction, caller) =>
      leave(transaction, await driven(transaction, caller, run), id, leaving),
    );
    return {};
  },
});

export const callInStep = internalOperation({
  method: 'POST',
  path: '/v1/workflows/{run}/calls',
  summary: "Make a worker's call, with the step's token. One that was made before is answered from the record",
  roles: ['agent'],
  input: z.strictObject({
    ...{ id: requestId, run: id, lease, tool: name },
    order: z.int().nonnegative().describe('How many calls the worker made before this one, apart from those carried.'),
    carried: z.int().nonnegative().default(0).describe('How many of its answers had `isCarried`.'),
    arguments: z.unknown().default(null),
  }),
  async handle({ run, ...input }, call) {
    const asked = { ...input, auditor: call.auditor, ...(await copyArguments(input.arguments)) };
    return withSlowFacts(call.ledger, (slow) =>
      call.transact(async (transaction, caller) =>
        calling.call(transaction, caller, await flowOf(transaction, run), { ...asked, slow }),
      ),
    );
  },
});
