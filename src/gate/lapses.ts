import { contractInForce } from '../authority/in-force.js';
import type { Contract } from '../contract/contract.js';
import type { Transaction } from '../ledger/transaction.js';
import { type Action, isWaiting, outcomeOf } from '../model/action.js';
import type { Denial } from '../model/reasons.js';
import { about, actionOf, EXPIRED, needsApproval } from './actions.js';
import { approvalsFor } from './approvals.js';
import { deny } from './record.js';

export const CONTRACT_CHANGED: Denial = {
  reason: 'contract-changed',
  message: 'The contract changed while it waited. Propose it again.',
};

/** The deadline that an action has passed, if the ledger does not yet say so. An approved action is not escalated. */
export function lapseOf(
  action: Action,
  contract: Contract | undefined,
  now: number,
): 'expiry' | 'unknown' | 'escalation' | undefined {
  const { proposal, escalation, ending } = action;
  const outcome = outcomeOf(action, now);
  if (!isWaiting(action)) return !ending && outcome === 'unknown' ? 'unknown' : undefined;
  if (outcome === 'denied') return 'expiry';
  if (!contract || escalation || !needsApproval(proposal)) return undefined;
  return now - proposal.time >= contract.approvals.escalateAfterMs ? 'escalation' : undefined;
}

/** Gives the action as it stands afterwards. */
export async function recordLapse(transaction: Transaction, action: Action): Promise<Action> {
  const { proposal, admission } = action;
  const contract = (await contractInForce(transaction))?.contract;
  switch (lapseOf(action, contract, transaction.now)) {
    case undefined:
      return action;
    case 'expiry':
      deny(transaction, proposal, EXPIRED);
      break;
    case 'unknown':
      transaction.append({
        ...about(proposal),
        kind: 'outcome',
        attempt: admission?.attempt,
        body: { status: 'unknown' },
      });
      break;
    case 'escalation':
      if (await approvalsFor(transaction, contract as Contract, action)) return action;
      transaction.append({
        ...about(proposal),
        kind: 'escalation',
        body: { roles: [...(contract?.approvals.escalateTo ?? [])] },
      });
  }
  return actionOf(transaction, proposal);
}
