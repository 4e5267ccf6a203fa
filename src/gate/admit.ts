import { contextAround, contextDenial, type RunContext } from '../authority/context.js';
import type { InForce } from '../authority/in-force.js';
import { actorFor, type Caller } from '../authority/tokens.js';
import type { Contract } from '../contract/contract.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import { type Action, isWaiting, outcomeOf } from '../model/action.js';
import type { Actor, Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { limits } from '../model/limits.js';
import type { Denial } from '../model/reasons.js';
import { about, deny, type Progress, progressOf, requireAction } from './actions.js';
import { approvalsFor } from './approvals.js';
import type { Cost } from './argument-keys.js';
import { chargesFor } from './budgets.js';
import { type Clearance, clear } from './clearance.js';
import { CONTRACT_CHANGED, recordLapse } from './lapses.js';

/** For a tool that an observing contract does not declare. */
const UNDECLARED_TIMEOUT_MS = 300_000;

const ARGUMENTS_ERASED: Denial = { reason: 'invalid-arguments', message: 'Its arguments have been erased.' };

export interface Claim {
  /** The admission's id, if there is to be one. Asking again with the same id repeats a lost answer. */
  readonly id: Id;
  readonly action: Id;
  /** What a fresh search of the run found, if the policies ask. */
  readonly untrustedDestination?: boolean;
}

/**
 * Asks to run an action that waited. An agent asks for its own; if the committer is to run it, the agent only learns
 * how it stands. Every check is made again here, in the transaction that uses the approvals up.
 */
export async function claim(
  transaction: Transaction,
  caller: Caller,
  { id, action: actionId, untrustedDestination }: Claim,
): Promise<Progress> {
  const found = await requireAction(transaction, actionId);
  const { proposal, admission } = found;
  const isExecutor = isExecutorOf(proposal, caller);
  const isProposer = caller.grant !== undefined && caller.grant.id === proposal.grant;
  if (!isExecutor && !isProposer) throw new CustodyError('forbidden', "That action is not this token's to run.");
  const action = await recordLapse(transaction, found);
  const context = await contextAround(transaction, proposal);
  if (isExecutor && admission?.id === id) return admittedAgain(transaction, context, action);

  const isRetry = isExecutor && mayRetry(action, context.inForce?.contract, transaction.now);
  if (!isWaiting(action) && !isRetry) return progressOf(transaction, action);
  const ready =
    (await lostFooting(transaction, context, proposal)) ??
    (isExecutor ? await readiness(transaction, context, action, untrustedDestination) : undefined);
  // A retry that is refused stays unknown: the first attempt may have had its effect.
  if (!ready || ('reason' in ready && isRetry)) return progressOf(transaction, action);
  if ('reason' in ready) return deny(transaction, proposal, ready);

  if (await transaction.get(id)) {
    throw new CustodyError('conflict', `The id ${id} belongs to another request. Give each request its own.`);
  }
  const attempt = admission && (admission.attempt ?? 1) + 1;
  appendAdmission(transaction, context, proposal, { ...ready, id, attempt, actor: actorFor(caller) });
  return { status: 'admitted', id: actionId };
}

export function isExecutorOf({ grant, body }: Entry<'action'>, caller: Caller): boolean {
  if (body.executor === 'committer') return caller.role === 'committer' || caller.role === 'local';
  return caller.role !== 'committer' && grant === caller.grant?.id;
}

/** A retry rests on the first attempt's approvals, so it too must come before the expiry that they signed. */
export function mayRetry(action: Action, contract: Contract | undefined, now: number): boolean {
  const { proposal, admission } = action;
  const { executor, tool, expires = 0 } = proposal.body;
  if (executor !== 'committer' || now >= expires || outcomeOf(action, now) !== 'unknown') return false;
  return contract?.tools.get(tool)?.idempotent === true && (admission?.attempt ?? 1) < limits.attempts;
}

interface Ready {
  readonly costs: readonly Cost[];
  readonly approvals?: readonly Id[];
}

async function lostFooting(
  transaction: Transaction,
  context: RunContext,
  proposal: Entry<'action'>,
): Promise<Denial | undefined> {
  return context.inForce?.entry.id === proposal.body.contract ? contextDenial(transaction, context) : CONTRACT_CHANGED;
}

/** Undefined while approvals are missing. Budgets and policies wait for them: what counts is the moment of admission. */
async function readiness(
  view: View,
  context: RunContext,
  action: Action,
  untrustedDestination: boolean | undefined,
): Promise<Ready | Denial | undefined> {
  const { proposal } = action;
  const { contract } = context.inForce as InForce;
  const isEnforced = contract.mode === 'enforce';
  const approvals = isEnforced && proposal.body.verdict === 'held' ? await approvalsFor(view, contract, action) : [];
  if (!approvals) return undefined;

  const { arguments: args } = await view.payloadsOf(proposal, ['arguments']);
  if (args === undefined) return ARGUMENTS_ERASED;
  const isRetry = action.admission !== undefined;
  const call = { tool: proposal.body.tool, arguments: args, isRetry, untrustedDestination };
  const cleared = await clear(view, contract, context, call);
  if ('reason' in cleared && isEnforced) return cleared;
  const outgrown = isEnforced && untrustedDestination && 'permit' in cleared && outgrownBy(cleared, contract, proposal);
  if (outgrown) return outgrown;
  return { costs: 'reason' in cleared || isRetry ? [] : cleared.costs, approvals };
}

/** A call that was let through unseen must not run once a policy rates it high enough to be looked at. */
function outgrownBy({ permit }: Clearance, { thresholds }: Contract, { body }: Entry<'action'>): Denial | undefined {
  const { risk = 0, rule } = permit;
  const bar = body.reason === 'confirmed' ? thresholds.approve : thresholds.confirm;
  if (body.verdict !== 'allowed' || risk < bar) return undefined;
  return { reason: 'policy', rule, message: `Policy "${rule}" now gives it a risk of ${risk}. Propose it again.` };
}

/** The answer for an executor that lost the first. If its authority has ended since, the tool must not start now. */
export async function admittedAgain(transaction: Transaction, context: RunContext, action: Action): Promise<Progress> {
  const { id } = action.proposal;
  if (outcomeOf(action, transaction.now) !== 'pending') {
    return {
      status: 'denied',
      id,
      reason: 'already-admitted',
      message: 'This action has run, or its time to run has passed.',
    };
  }
  const fallen = (await contextDenial(transaction, context)) ?? (await lostArguments(transaction, action.proposal));
  return fallen ? { status: 'denied', id, ...fallen } : { status: 'admitted', id };
}

/** An agent holds its own arguments. The committer has only the ledger's. */
async function lostArguments(view: View, proposal: Entry<'action'>): Promise<Denial | undefined> {
  if (proposal.body.executor !== 'committer') return undefined;
  return (await view.payloadsOf(proposal, ['arguments'])).arguments === undefined ? ARGUMENTS_ERASED : undefined;
}

interface Admitting extends Ready {
  readonly actor: Actor;
  readonly id?: Id;
  readonly attempt?: number;
}

export function appendAdmission(
  transaction: Transaction,
  { chain, inForce }: RunContext,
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
