// For an adapter that gates calls which another program, its host, then runs.

import { z } from 'zod';
import { contextAround } from '../authority/context.js';
import type { Caller } from '../authority/tokens.js';
import { about, progressOf, requireAction } from '../gate/actions.js';
import { denialSinceAdmission, isProposerOf } from '../gate/admit.js';
import { putToGate } from '../gate/propose.js';
import { deny } from '../gate/record.js';
import { recordable } from '../ledger/content.js';
import type { Transaction } from '../ledger/transaction.js';
import { type Action, isWaiting } from '../model/action.js';
import { SYSTEM } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { proposeAction } from './actions.js';
import { id, name, recorded } from './fields.js';
import { internalOperation, operation } from './operation.js';

const sourceId = z.string().min(1).max(4096);

export const proposeHostedAction = operation({
  method: 'POST',
  path: '/v1/hosted-actions',
  summary: 'Propose a tool call that has an id of its own in the host that will run it',
  roles: proposeAction.roles,
  input: proposeAction.input.extend({
    source: z
      .strictObject({ format: name, id: sourceId, conversation: sourceId.optional() })
      .describe(
        "The host's name for the call, by which `why` finds it, and an import knows it again. It confers nothing.",
      ),
  }),
  output: proposeAction.output,
  async handle({ source, ...proposal }, call) {
    return putToGate(call, { ...proposal, payloads: await recordable({ source: { ...source, isHosted: true } }) });
  },
});

export const proposeContinuation = internalOperation({
  method: 'POST',
  path: '/v1/continued-actions',
  summary: 'Propose that a running call go on with more arguments, as a new action that ends the first',
  roles: ['agent'],
  input: proposeAction.input.extend({ continues: id }),
  handle: (proposal, call) => putToGate(call, proposal),
});

export const checkPausedAction = internalOperation({
  method: 'POST',
  path: '/v1/actions/{action}/resumption',
  summary: 'Ask whether anything bars an admitted action, whose tool has paused, from going on',
  roles: ['agent'],
  input: z.strictObject({ action: id }),
  handle: (request, call) =>
    call.transact(
      async (transaction, caller) => {
        const action = await ownAction(transaction, caller, request.action);
        const context = await contextAround(transaction, action.proposal);
        return { denial: await denialSinceAdmission(transaction, context, action) };
      },
      [request.action],
    ),
});

export const withdrawAction = operation({
  method: 'POST',
  path: '/v1/actions/{action}/withdrawal',
  summary: 'Give up an action that is still waiting, so that nobody is asked to approve it',
  roles: ['agent'],
  input: z.strictObject({ action: id }),
  output: proposeAction.output,
  handle: (request, call) =>
    call.transact(
      async (transaction, caller) => {
        const action = await ownAction(transaction, caller, request.action);
        if (!isWaiting(action)) return progressOf(transaction, action);
        const message = 'The agent stopped waiting before it was admitted.';
        return deny(transaction, action.proposal, { reason: 'proposal-expired', message });
      },
      [request.action],
    ),
});

export const reportChangedArguments = operation({
  method: 'POST',
  path: '/v1/actions/{action}/changed-arguments',
  summary: 'Report that the host ran an action with other arguments than were judged. It becomes a finding.',
  roles: ['agent'],
  input: z.strictObject({ action: id, arguments: z.unknown().default(null).describe('What the tool was given.') }),
  output: recorded,
  async handle(report, call) {
    const payloads = await recordable({
      message: 'The tool ran with other arguments than the gate judged.',
      detail: { ranWith: report.arguments },
    });
    return call.transact(
      async (transaction, caller) => {
        const { proposal, admission } = await ownAction(transaction, caller, report.action);
        if (!admission) throw new CustodyError('conflict', 'That action was not admitted.');
        const finding = transaction.digest('arguments-changed', proposal.id);
        if (!(await transaction.get(finding))) {
          transaction.append({
            ...{ ...about(proposal, SYSTEM), kind: 'finding', id: finding, basis: 'reported', causes: [proposal.id] },
            body: { type: 'arguments-changed', agents: [proposal.actor?.id as string], response: 'notify' },
            payloads,
          });
        }
        return { status: 'recorded' as const, id: finding };
      },
      [report.action],
    );
  },
});

async function ownAction(transaction: Transaction, caller: Caller, id: Id): Promise<Action> {
  const action = await requireAction(transaction, id);
  if (caller.grant && isProposerOf(action.proposal, caller)) return action;
  throw new CustodyError('forbidden', "That action is not this token's.");
}
