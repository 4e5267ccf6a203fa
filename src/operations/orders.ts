import { z } from 'zod';
import * as restrictions from '../authority/restrictions.js';
import { dispatchedUnder } from '../investigate/exposure/dispatched.js';
import { prepareQuarantine } from '../investigate/exposure/quarantine.js';
import { recordable } from '../ledger/content.js';
import type { Transaction } from '../ledger/transaction.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { describeEntries } from '../steps/describe.js';
import { step } from '../steps/step.js';
import { refuseUnaccountable } from '../workflow/halts.js';
import { actingPerson, actorOf, as } from './acting.js';
import { id } from './fields.js';
import { isPastResuming, subject as shownSubject } from './halts.js';
import { type Call, operation } from './operation.js';
import { subjectOf, subjects } from './subject.js';

const order = subjects.extend({ reason: z.string().optional(), as });

const given = z
  .object({
    id,
    subject: shownSubject,
    earlier: z
      .literal(true)
      .optional()
      .describe('The same order was in force already. `id` is that one, and no new reason was recorded.'),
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
  isUrgent: true,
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
  isUrgent: true,
  input: order.omit({ token: true, person: true }),
  output: given,
  handle: (input, call) =>
    give(call, input, async (transaction, order) => {
      await refuseEnded(transaction, order.subject);
      return restrictions.restrict(transaction, 'suspension', order);
    }),
});

export const resume = operation({
  method: 'POST',
  path: '/v1/resumptions',
  summary: 'Lift a suspension or a stop, or let a revoked agent be given new grants',
  roles: ['admin'],
  isUrgent: true,
  input: order.omit({ token: true, person: true }),
  output: given,
  handle: (input, call) =>
    give(call, input, async (transaction, order) => {
      await refuseUnaccountable(transaction, order);
      return restrictions.resume(transaction, order);
    }),
});

/** To report a suspension would say that the subject can be resumed. */
async function refuseEnded(transaction: Transaction, subject: restrictions.Subject): Promise<void> {
  const { block } = await restrictions.restrictionOn(transaction, subject);
  if (block?.kind !== 'revocation' && !(await isPastResuming(transaction, subject))) return;
  const why = block?.kind === 'revocation' ? 'was revoked' : 'has expired, or rests on something that was revoked';
  throw new CustodyError('conflict', `That ${subject.type} ${why}, so there is nothing to suspend.`);
}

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
  const { id, kind, earlier, quarantined } = await call.transact(async (transaction, caller) => {
    const actor = actorOf(await actingPerson(transaction, caller, input.as));
    const { block } = await restrictions.restrictionOn(transaction, subject);
    const { id, kind } = await record(transaction, { subject, reason, actor });
    const earlier = block?.id === id || undefined;
    return { id, kind, earlier, quarantined: await quarantine?.(transaction, { actor, parent: id }) };
  });
  const dispatched =
    kind === 'resumption' ? [] : await describeEntries(ledger, await dispatchedUnder(ledger, call.waiting, subject));
  return { id, subject, earlier, dispatched, quarantined };
}
