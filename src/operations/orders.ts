import { z } from 'zod';
import * as restrictions from '../authority/restrictions.js';
import { dispatchedUnder } from '../investigate/exposure/dispatched.js';
import { prepareQuarantine } from '../investigate/exposure/quarantine.js';
import { recordable } from '../ledger/content.js';
import type { Transaction } from '../ledger/transaction.js';
import type { Entry } from '../model/entry.js';
import { describeEntries } from '../steps/describe.js';
import { step } from '../steps/step.js';
import { refuseUnaccountable } from '../workflow/halts.js';
import { actingPerson, actorOf, as } from './acting.js';
import { id } from './fields.js';
import { type Call, operation } from './operation.js';
import { subjectOf, subjects } from './subject.js';

const order = subjects.extend({ reason: z.string().optional(), as });

const given = z
  .object({
    id,
    subject: z.object({ type: z.string(), id: z.string().optional() }),
    dispatched: z
      .array(step)
      .describe('Actions that were admitted before the order and have not ended. It cannot call them back.'),
    quarantined: z.array(id).optional().describe('The facts that this request withdrew, if it asked for that.'),
  })
  .meta({ id: 'Order' });

type Order = z.output<typeof order> & { readonly quarantine?: boolean };

export const revoke = operation({
  method: 'POST',
  path: '/v1/revocations',
  summary: 'Revoke a grant, run, agent or token, or disable a person',
  roles: ['admin'],
  input: order.omit({ all: true }).extend({
    quarantine: z
      .boolean()
      .optional()
      .describe('Also withdraw the facts written under it, and those derived from them.'),
  }),
  output: given,
  handle: (input, call) =>
    give(call, input, (transaction, order) => restrictions.restrict(transaction, 'revocation', order)),
});

export const suspend = operation({
  method: 'POST',
  path: '/v1/suspensions',
  summary: 'Suspend a grant, run or agent, or stop everything, until a person resumes it',
  roles: ['admin'],
  input: order.omit({ token: true, person: true }),
  output: given,
  handle: (input, call) =>
    give(call, input, (transaction, order) => restrictions.restrict(transaction, 'suspension', order)),
});

export const resume = operation({
  method: 'POST',
  path: '/v1/resumptions',
  summary: 'Lift a suspension or a stop, or let a revoked agent be given new grants',
  roles: ['admin'],
  input: order.omit({ token: true, person: true }),
  output: given,
  handle: (input, call) =>
    give(call, input, async (transaction, order) => {
      await refuseUnaccountable(transaction, order);
      return restrictions.resume(transaction, order);
    }),
});

async function give(
  call: Call,
  input: Order,
  record: (transaction: Transaction, order: restrictions.Order) => Promise<Entry>,
): Promise<z.output<typeof given>> {
  const { ledger } = call;
  await call.caller();
  const subject = await subjectOf(ledger, input);
  const { reason } = await recordable({ reason: input.reason });
  const quarantine = input.quarantine ? await prepareQuarantine(ledger, subject) : undefined;
  const { id, kind, quarantined } = await call.transact(async (transaction, caller) => {
    const actor = actorOf(await actingPerson(transaction, caller, input.as));
    const { id, kind } = await record(transaction, { subject, reason, actor });
    return { id, kind, quarantined: await quarantine?.(transaction, { actor, parent: id }) };
  });
  const dispatched = kind === 'resumption' ? [] : await describeEntries(ledger, await dispatchedUnder(ledger, subject));
  return { id, subject, dispatched, quarantined };
}
