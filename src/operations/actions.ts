import { z } from 'zod';
import { admit, ownCommit } from '../gate/admit.js';
import { exactArguments } from '../gate/credentials.js';
import { recordOutcome } from '../gate/outcomes.js';
import { putToGate } from '../gate/propose.js';
import { withSlowFacts } from '../gate/slow-facts.js';
import { recordable } from '../ledger/content.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { causes, content, denied, id, name, recorded, requestId, whereabouts } from './fields.js';
import { operation } from './operation.js';

const progress = z
  .union([
    z.object({
      status: z.literal('admitted').describe('Run it now, then report the outcome.'),
      id,
      call: z
        .object({ tool: z.string(), arguments: z.unknown(), timeoutMs: z.number() })
        .optional()
        .describe('For the committer: what to run.'),
    }),
    z.object({
      status: z.literal('pending').describe('Ask for its admission until the answer changes.'),
      id,
      waitsFor: z
        .enum(['approval', 'committer'])
        .describe(
          "`approval` from when it is held for a person until it is admitted. Otherwise it is the committer's turn.",
        ),
      message: z.string(),
      deadline: z.iso.datetime().describe('When it expires or, once the committer has it, when it times out.'),
      executor: z.literal('committer').optional().describe('Set if it will run whether or not you go on asking.'),
    }),
    z.object({
      status: z.enum(['ok', 'error', 'unknown']).describe('The committer ran it.'),
      id,
      result: z.unknown().optional(),
    }),
    denied,
  ])
  .meta({ id: 'Progress' });

export const proposeAction = operation({
  method: 'POST',
  path: '/v1/actions',
  summary: 'Propose a tool call, and get the verdict',
  roles: ['agent', 'admin'],
  input: z.strictObject({
    id: requestId,
    ...whereabouts,
    tool: name,
    arguments: z.unknown().default(null).describe('Any JSON: exactly what the tool will be given.'),
    confidence: z
      .number()
      .min(0)
      .max(1)
      .optional()
      .describe('It can raise the risk, to 1 minus itself, and never lowers it.'),
    causes,
    attempt: z.int().positive().optional(),
    rejoin: z.boolean().optional().describe("Pick up this grant's identical call, if one is still held."),
    committerOnly: z.boolean().optional().describe('Refuse, unless the committer runs this tool.'),
  }),
  output: progress,
  handle: (input, call) => putToGate(call, input),
});

export const admitAction = operation({
  method: 'POST',
  path: '/v1/actions/{action}/admission',
  summary: 'Ask to run an action that was pending, or learn how it stands',
  roles: ['agent', 'committer'],
  input: z.strictObject({ id: requestId, action: id }),
  output: progress,
  handle: (request, call) =>
    withSlowFacts(call.ledger, (slow) =>
      call.transact(
        async (transaction, caller) => {
          const answer = await admit(transaction, { slow, auditor: call.auditor }, caller, request);
          if (answer.status !== 'admitted' || caller.role === 'agent') return answer;
          const proposal = (await transaction.get(request.action)) as Entry<'action'>;
          const admission = (await transaction.get(request.id)) as Entry<'admission'>;
          const args = await exactArguments(transaction, proposal);
          if (args === undefined) throw new CustodyError('conflict', "That action's arguments are no longer kept.");
          const timeoutMs = admission.body.deadline - transaction.now;
          return { ...answer, call: { tool: proposal.body.tool, arguments: args, timeoutMs } };
        },
        [request.id, request.action],
      ),
    ),
});

export const getCommit = operation({
  method: 'GET',
  path: '/v1/commits/{action}',
  summary: "How one of this agent's actions stands with the committer, or how it ended, with its result",
  roles: ['agent'],
  input: z.strictObject({ action: id }),
  output: progress,
  handle: async ({ action }, call) => ownCommit(call.ledger, await call.caller(), action),
});

export const endAction = operation({
  method: 'POST',
  path: '/v1/actions/{action}/outcome',
  summary: 'Report how an admitted action ended',
  roles: ['agent', 'committer', 'admin'],
  input: z.strictObject({
    action: id,
    status: z.enum(['ok', 'error', 'unknown']),
    noEffect: z
      .boolean()
      .optional()
      .describe(
        'Of an error: the tool said that it changed nothing, or was never started. Without it, the error of an external or irreversible write is recorded as `unknown`.',
      ),
    result: content,
    admission: id
      .optional()
      .describe('The id of the request that was admitted. A retry of an idempotent tool needs it.'),
  }),
  output: z.object({
    ...recorded.shape,
    outcome: z.enum(['ok', 'error', 'unknown']).describe('How the action now reads.'),
  }),
  recordedOnly: ['result'],
  async handle({ result, ...ended }, call) {
    if (ended.noEffect && ended.status !== 'error') {
      throw new CustodyError('invalid-input', '"noEffect" goes only with the status "error".');
    }
    const ending = { payloads: await recordable({ result }), ...ended };
    return call.transact((transaction, caller) => recordOutcome(transaction, caller, ending), [ended.action]);
  },
});

export const listCommits = operation({
  method: 'POST',
  path: '/v1/commits/ready',
  summary: 'The actions for these tools that the committer may ask to run',
  roles: ['committer'],
  input: z.strictObject({ tools: z.array(name).readonly() }),
  output: z.object({ actions: z.array(id) }),
  async handle({ tools }, call) {
    await call.caller();
    await call.waiting.sweep();
    return { actions: (await call.waiting.readyToCommit(tools)).map((proposal) => proposal.id) };
  },
});
