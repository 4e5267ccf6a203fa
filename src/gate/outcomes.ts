import { memberOf } from '../authority/enrolment.js';
import { requireContract } from '../authority/in-force.js';
import { actorFor, type Caller } from '../authority/tokens.js';
import type { Transaction } from '../ledger/transaction.js';
import { outcomeOf } from '../model/action.js';
import type { Payloads } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { about, requireAction } from './actions.js';
import { isExecutorOf } from './admit.js';
import type { Recorded } from './reporting.js';

export interface Ending {
  readonly action: Id;
  /** An executor says `unknown` when it cannot tell whether the effect happened. */
  readonly status: 'ok' | 'error' | 'unknown';
  readonly payloads: Payloads;
}

/** The executor's word on how it went. It is taken after a revocation too, and after the deadline. */
export async function recordOutcome(transaction: Transaction, caller: Caller, ended: Ending): Promise<Recorded> {
  const { proposal, admission, ending } = await requireAction(transaction, ended.action);
  if (!isExecutorOf(proposal, caller)) throw new CustodyError('forbidden', "That action was not this token's to run.");
  if (!admission && proposal.basis !== 'reported') throw new CustodyError('conflict', 'That action was not admitted.');
  const { status, payloads } = ended;
  if (ending?.body.status === status) return { status: 'recorded', id: ending.id };
  // A person's settlement is a belief, and the executor knows better. The record keeps both.
  if (ending && ending.body.status !== 'unknown' && ending.actor?.type !== 'person') {
    throw new CustodyError('conflict', `That action already ended as "${ending.body.status}".`);
  }
  const links = about(proposal, caller.role === 'agent' || admission ? actorFor(caller) : proposal.actor);
  const { id } = transaction.append({
    ...links,
    kind: 'outcome',
    attempt: admission?.attempt,
    body: { status },
    payloads,
  });
  return { status: 'recorded', id };
}

/** A person says what became of an action whose outcome is unknown. An approver needs one of the tool's roles. */
export async function settle(
  transaction: Transaction,
  caller: Caller,
  person: Id,
  { action: id, status, payloads }: Ending,
): Promise<Recorded> {
  const action = await requireAction(transaction, id);
  const outcome = outcomeOf(action, transaction.now);
  if (outcome !== 'unknown')
    throw new CustodyError('conflict', `Only an unknown outcome can be settled, and this one is "${outcome}".`);
  const { tools, approvals } = (await requireContract(transaction)).contract;
  const allowed = [...(tools.get(action.proposal.body.tool)?.approvers ?? []), ...approvals.escalateTo];
  const { roles, isDisabled } = await memberOf(transaction, person);
  if (isDisabled || (caller.role === 'approver' && !roles.some((role) => allowed.includes(role)))) {
    throw new CustodyError('forbidden', "That person is disabled, or holds none of the tool's approver roles.");
  }
  const links = about(action.proposal, { type: 'person', id: person });
  return { status: 'recorded', id: transaction.append({ ...links, kind: 'outcome', body: { status }, payloads }).id };
}
