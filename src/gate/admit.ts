import type { InForce } from '../authority/in-force.js';
import { standingDenial } from '../authority/standing.js';
import { actorFor, type Caller } from '../authority/tokens.js';
import type { Contract } from '../contract/contract.js';
import type { Transaction } from '../ledger/transaction.js';
import { type Action, isWaiting, outcomeOf } from '../model/action.js';
import type { Actor, Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { limits } from '../model/limits.js';
import type { Denial } from '../model/reasons.js';
import { about, deny, type Progress, progressOf, requireAction } from './actions.js';
import type { Cost } from './argument-keys.js';
import { chargesFor } from './budgets.js';
import { clear } from './clearance.js';
import { type Context, contextAround } from './context.js';
import { CONTRACT_CHANGED, recordLapse } from './lapses.js';
import { quorumFor, validApprovals } from './signers.js';

/** For a tool that an observing contract does not declare. */
const UNDECLARED_TIMEOUT_MS = 300_000;

export interface Claim {
  /** The admission's id, if there is to be one. Asking again with the same id repeats a lost answer. */
  readonly id: Id;
  readonly action: Id;
}

/**
 * Asks to run an action that waited. An agent asks for its own; if the committer is to run it, the agent only learns
 * how it stands. Every check is made again here, in the transaction that uses the approvals up.
 */
export async function claim(
  transaction: Transaction,
  caller: Caller,
  { id, action: actionId }: Claim,
): Promise<Progress> {
  const action = await recordLapse(transaction, await requireAction(transaction, actionId));
  const { proposal, admission } = action;
  const isExecutor = isExecutorOf(proposal, caller);
  if (!isExecutor && proposal.grant !== caller.grant?.id)
    throw new CustodyError('forbidden', "That action is not this token's to run.");
  const context = await contextAround(transaction, proposal);
  if (isExecutor && admission?.id === id) return admittedAgain(transaction, context, action);

  const isRetry = isExecutor && mayRetry(action, context.inForce?.contract, transaction.now);
  if (!isWaiting(action) && !isRetry) return progressOf(transaction, action);
  const ready = await readiness(transaction, context, action, isRetry);
  // A retry that is refused stays unknown: the first attempt may have had its effect.
  if ('reason' in ready) return isRetry ? progressOf(transaction, action) : deny(transaction, proposal, ready);
  if (!ready.approvals || !isExecutor) return progressOf(transaction, action);

  await transaction.get(id);
  const attempt = admission && (admission.attempt ?? 1) + 1;
  appendAdmission(transaction, context, proposal, { ...ready, id, attempt, actor: actorFor(caller) });
  return { status: 'admitted', id: actionId };
}

export function isExecutorOf({ grant, body }: Entry<'action'>, caller: Caller): boolean {
  if (body.executor === 'committer') return caller.role === 'committer' || caller.role === 'local';
  return caller.role !== 'committer' && grant === caller.grant?.id;
}

export function mayRetry(action: Action, contract: Contract | undefined, now: number): boolean {
  const { proposal, admission } = action;
  if (proposal.body.executor !== 'committer' || outcomeOf(action, now) !== 'unknown') return false;
  return contract?.tools.get(proposal.body.tool)?.idempotent === true && (admission?.attempt ?? 1) < limits.attempts;
}

interface Ready {
  readonly costs: readonly Cost[];
  /** Absent while there are not enough. */
  readonly approvals?: readonly Id[];
}

async function readiness(
  transaction: Transaction,
  context: Context,
  action: Action,
  isRetry: boolean,
): Promise<Ready | Denial> {
  const { proposal } = action;
  const { entry, contract } = context.inForce as InForce;
  if (entry.id !== proposal.body.contract) return CONTRACT_CHANGED;
  const fallen = await standingDenial(transaction, context);
  if (fallen) return fallen;

  const { arguments: args } = await transaction.payloadsOf(proposal, ['arguments']);
  if (args === undefined) return { reason: 'invalid-arguments', message: 'Its arguments have been erased.' };
  const cleared = await clear(transaction, contract, context, { tool: proposal.body.tool, arguments: args, isRetry });
  const costs = 'reason' in cleared || isRetry ? [] : cleared.costs;
  if (contract.mode === 'observe') return { costs, approvals: [] };
  if ('reason' in cleared) return cleared;
  if (proposal.body.verdict === 'allowed') return { costs, approvals: [] };

  const quorum = quorumFor(contract, cleared.tool, context.person, transaction.now - proposal.time);
  const approvals = await validApprovals(transaction, action, quorum);
  return { costs, approvals: approvals.length >= quorum.count ? approvals.map(({ id }) => id) : undefined };
}

/** The answer for an executor that lost the first. If its authority has ended since, the tool must not start now. */
export async function admittedAgain(transaction: Transaction, context: Context, action: Action): Promise<Progress> {
  const { id } = action.proposal;
  if (outcomeOf(action, transaction.now) !== 'pending') {
    return {
      status: 'denied',
      id,
      reason: 'already-admitted',
      message: 'This action has run, or its time to run has passed.',
    };
  }
  const fallen = await standingDenial(transaction, context);
  return fallen ? { status: 'denied', id, ...fallen } : { status: 'admitted', id };
}

interface Admitting extends Ready {
  readonly actor: Actor;
  readonly id?: Id;
  readonly attempt?: number;
}

export function appendAdmission(
  transaction: Transaction,
  { chain, inForce }: Context,
  proposal: Entry<'action'>,
  { id, actor, attempt, approvals, costs }: Admitting,
): void {
  const timeoutMs = inForce?.contract.tools.get(proposal.body.tool)?.timeoutMs ?? UNDECLARED_TIMEOUT_MS;
  const { charges, keys } = chargesFor(transaction, chain, costs);
  transaction.append({
    ...{ ...about(proposal, actor), kind: 'admission', id, attempt, causes: approvals },
    body: { deadline: transaction.now + timeoutMs, charges },
    payloads: { keys: keys && { charges: keys } },
  });
}
