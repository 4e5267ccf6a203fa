// A person says what became of an action whose outcome is unknown.
import { contractInForce } from '../authority/in-force.js';
import { signerOf } from '../authority/sign-in.js';
import type { Caller } from '../authority/tokens.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import { type Action, outcomeOf } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { about, requireAction } from './actions.js';
import { type Ending, type Recorded, reachesOutside } from './outcomes.js';

export async function settle(
  transaction: Transaction,
  caller: Caller,
  person: Id,
  { action: id, status, payloads }: Ending,
): Promise<Recorded> {
  const action = await requireAction(transaction, id);
  const refusal = await settlementRefusal(transaction, caller, person, action);
  if (refusal) throw refusal;
  const links = about(action.proposal, { type: 'person', id: person });
  return { status: 'recorded', id: transaction.append({ ...links, kind: 'outcome', body: { status }, payloads }).id };
}

/**
 * Why this person cannot settle the action. An approver needs one of the tool's roles. "It had no effect" lets a call be
 * made again, so the run's own person cannot say it of one that has approvers or reaches outside.
 */
export async function settlementRefusal(
  view: View,
  caller: Caller,
  person: Id,
  action: Action,
): Promise<CustodyError | undefined> {
  const { proposal } = action;
  const outcome = outcomeOf(action, view.now);
  if (outcome !== 'unknown') {
    return new CustodyError('conflict', `Only an unknown outcome can be settled, and this one is "${outcome}".`);
  }
  const contract = (await contractInForce(view))?.contract;
  const approvers = [
    ...(contract?.tools.get(proposal.body.tool)?.approvers ?? []),
    ...(proposal.body.needs ?? []).flatMap(({ roles }) => roles),
  ];
  const allowed = [...new Set([...approvers, ...(contract?.approvals.escalateTo ?? [])])];
  const { ids, roles, isDisabled } = await signerOf(view, person, caller.signIn);
  if (isDisabled) return new CustodyError('forbidden', 'That person is disabled.');
  if (caller.role === 'approver' && !roles.some((role) => allowed.includes(role))) {
    const who = ['an admin', ...allowed.map((role) => `the role ${role}`)].join(' or ');
    return new CustodyError('forbidden', `Only ${who} can settle this tool's actions.`);
  }
  if (!contract || contract.approvals.allowOwn || proposal.run === undefined) return undefined;
  const trigger = (await view.get(proposal.run)) as Entry<'trigger'> | undefined;
  const isOwn = ids.includes(trigger?.body.person as Id);
  if (!isOwn || !(approvers.length > 0 || (await reachesOutside(view, proposal)))) return undefined;
  return new CustodyError('forbidden', "This call was made in that person's own run, so someone else must settle it.");
}
