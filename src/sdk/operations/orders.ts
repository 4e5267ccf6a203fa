import { z } from 'zod';
import { wasEverDeclared } from '../../authority/in-force.js';
import { requirePerson } from '../../authority/people.js';
import * as restrictions from '../../authority/restrictions.js';
import { describeEntries } from '../../explain/describe.js';
import { findEntry, findRun } from '../../explain/find.js';
import { dispatchedUnder } from '../../gate/dispatched.js';
import { recordable } from '../../ledger/content.js';
import { undeclared } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Transaction } from '../../ledger/transaction.js';
import type { Entry } from '../../model/entry.js';
import { CustodyError } from '../../model/errors.js';
import { idOfName } from '../../model/names.js';
import { type Call, operation } from '../operation.js';
import { actingPerson, actorOf, as } from './acting.js';
import { id, name, reference, step } from './fields.js';

const order = z.strictObject({
  grant: reference.optional().describe('With all that was delegated beneath it.'),
  run: reference.optional(),
  agent: name.optional().describe('Everywhere, with all that it delegated.'),
  person: name.optional(),
  token: reference.optional(),
  all: z.literal(true).optional().describe('The whole tenant.'),
  reason: z.string().optional(),
  as,
});

const given = z
  .object({
    id,
    subject: z.object({ type: z.string(), id: z.string().optional() }),
    dispatched: z
      .array(step)
      .describe('Actions that were admitted before the order and have not ended. It cannot call them back.'),
  })
  .meta({ id: 'Order' });

type Order = z.output<typeof order>;

export const revoke = operation({
  method: 'POST',
  path: '/v1/revocations',
  summary: 'Revoke a grant, run, agent or token, or disable a person',
  roles: ['admin'],
  input: order.omit({ all: true }),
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
  handle: (input, call) => give(call, input, restrictions.resume),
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
  const { id, kind } = await call.transact(async (transaction, caller) =>
    record(transaction, { subject, reason, actor: actorOf(await actingPerson(transaction, caller, input.as)) }),
  );
  const dispatched = kind === 'resumption' ? [] : await describeEntries(ledger, await dispatchedUnder(ledger, subject));
  return { id, subject, dispatched };
}

async function subjectOf(
  ledger: Ledger,
  { grant, run, agent, person, token, all }: Order,
): Promise<restrictions.Subject> {
  if ([grant, run, agent, person, token, all].filter((named) => named !== undefined).length !== 1) {
    throw new CustodyError('invalid-input', 'Name exactly one thing for the order to apply to.');
  }
  if (grant !== undefined) return { type: 'grant', id: (await findEntry(ledger, grant, 'grant', ['grant'])).id };
  if (token !== undefined)
    return { type: 'token', id: (await findEntry(ledger, token, 'token', ['token', 'grant'])).id };
  if (run !== undefined) return { type: 'run', id: await findRun(ledger, run) };
  if (person !== undefined) return { type: 'person', id: await requirePerson(ledger, person) };
  return agent === undefined ? restrictions.TENANT : { type: 'agent', id: await agentNamed(ledger, agent) };
}

/** A misspelt name must not pass for a revocation that stopped something. */
async function agentNamed(ledger: Ledger, agent: string): Promise<string> {
  if (await wasEverDeclared(ledger, agent)) return agent;
  const opaque = undeclared(agent, ledger.digest);
  if (await ledger.get(idOfName(opaque))) return opaque;
  throw new CustodyError('not-found', `The contract declares no agent named "${agent}", and none has been recorded.`);
}
