import { contextAround, contextDenial, contextOf, type RunContext } from '../authority/context.js';
import { hasSameRules } from '../authority/in-force.js';
import { chainOf, standingDenial } from '../authority/standing.js';
import { actorFor, type Caller } from '../authority/tokens.js';
import type { Contract } from '../contract/contract.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import { type Action, isWaiting, outcomeOf } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { limits } from '../model/limits.js';
import type { Denial } from '../model/reasons.js';
import { needsApproval, type Progress, progressOf, requireAction } from './actions.js';
import { approvalsFor } from './approvals.js';
import { type Auditor, recheck } from './checks.js';
import { exactArguments } from './credentials.js';
import { decide } from './decide.js';
import { currentFacts } from './facts.js';
import { CONTRACT_CHANGED, recordLapse } from './lapses.js';
import { isPause } from './pauses.js';
import { deny, recordAdmission } from './record.js';
import type { SlowFacts } from './slow-facts.js';

const ARGUMENTS_ERASED: Denial = {
  reason: 'invalid-arguments',
  message: 'Its arguments have been erased, or its credentials were left out of a restore.',
};

const RULES_CHANGED: Denial = {
  reason: 'contract-changed',
  message: 'The contract has changed since this call was admitted.',
};

/**
 * Asks to run an action that waited. It is judged again, in the transaction that uses its approvals up. If the committer
 * is to run it, its agent only learns how it stands. `id` is for the admission: asking again with it repeats a lost answer.
 */
export async function admit(
  transaction: Transaction,
  { slow, auditor }: { readonly slow: SlowFacts; readonly auditor: Auditor },
  caller: Caller,
  request: { readonly id: Id; readonly action: Id },
): Promise<Progress> {
  const found = await requireAction(transaction, request.action);
  const { proposal, admission } = found;
  const isExecutor = isExecutorOf(proposal, caller);
  const isProposer = caller.grant !== undefined && isProposerOf(proposal, caller);
  if (!isExecutor && !isProposer) throw new CustodyError('forbidden', "That action is not this token's to run.");
  const action = await recordLapse(transaction, found);
  if (caller.run !== undefined && caller.run !== proposal.run) {
    // It rejoined the call from a later run, which must stand too. The call itself goes on waiting.
    const own = await contextOf(transaction, caller, {});
    const denial = await contextDenial(transaction, own);
    if (denial && (await isPause(transaction, own, denial))) return progressOf(transaction, action);
    if (denial) return { status: 'denied', id: proposal.id, ...denial };
  }
  const context = await contextAround(transaction, proposal);
  const { inForce } = context;
  if (isExecutor && admission?.id === request.id) return admittedAgain(transaction, context, action);
  const isRetry = isExecutor && mayRetry(action, inForce?.contract, transaction.now);
  if (!isWaiting(action) && !isRetry) return progressOf(transaction, action);

  const refuse = async (denial: Denial): Promise<Progress> => {
    // A retry that is refused stays unknown: the first attempt may have had its effect.
    if (isRetry) return progressOf(transaction, action);
    if (!(await isPause(transaction, context, denial))) return deny(transaction, proposal, denial);
    return { ...(await progressOf(transaction, action)), message: `It goes on waiting. ${denial.message}` } as Progress;
  };
  if (!inForce || !(await hasSameRules(transaction, inForce, proposal.body.contract))) return refuse(CONTRACT_CHANGED);
  const approvals = needsApproval(proposal) ? await approvalsFor(transaction, inForce.contract, action) : [];
  if (!isExecutor || !approvals) {
    // Budgets and policies count at the moment of admission. Until then, only its standing can end the wait.
    const denial = await contextDenial(transaction, context);
    return denial ? refuse(denial) : progressOf(transaction, action);
  }
  const args = await exactArguments(transaction, proposal);
  if (args === undefined) return refuse((await contextDenial(transaction, context)) ?? ARGUMENTS_ERASED);

  const call = { id: proposal.id, tool: proposal.body.tool, arguments: args, action };
  const facts = await currentFacts(transaction, slow, context, inForce, call);
  const decision = decide(inForce.contract, facts);
  if (decision.binds && decision.verdict.verdict === 'denied') return refuse(decision.verdict);
  const failure = decision.binds && (await recheck(slow, auditor, context, call));
  if (failure) return refuse(failure);
  if (await transaction.get(request.id)) {
    throw new CustodyError('conflict', `The id ${request.id} belongs to another request. Give each request its own.`);
  }
  const attempt = admission && (admission.attempt ?? 1) + 1;
  const fields = { id: request.id, attempt, actor: actorFor(caller), causes: approvals };
  return recordAdmission(transaction, context, proposal, facts, decision, fields);
}

/** A token that is bound to one run reaches into another only for a held call of its grant, which it may rejoin. */
export function isProposerOf(proposal: Entry<'action'>, caller: Caller): boolean {
  return proposal.grant === caller.grant?.id && isWithinReach(proposal, caller);
}

function isWithinReach(proposal: Entry<'action'>, { run = proposal.run }: Caller): boolean {
  return run === proposal.run || needsApproval(proposal);
}

export function isExecutorOf(proposal: Entry<'action'>, caller: Caller): boolean {
  if (proposal.body.executor === 'committer') return caller.role === 'committer' || caller.role === 'local';
  return caller.role !== 'committer' && isProposerOf(proposal, caller);
}

/** A retry rests on the first attempt's approvals, so it too must come before the expiry that they signed. */
export function mayRetry(action: Action, contract: Contract | undefined, now: number): boolean {
  const { proposal, admission } = action;
  const { executor, tool, expires = 0 } = proposal.body;
  if (executor !== 'committer' || now >= expires || outcomeOf(action, now) !== 'unknown') return false;
  return contract?.tools.get(tool)?.idempotent === true && (admission?.attempt ?? 1) < limits.attempts;
}

/** The answer for an executor that lost the first. If its authority or its rules have ended since, the tool must not start now. */
export async function admittedAgain(view: View, context: RunContext, action: Action): Promise<Progress> {
  const { id, body } = action.proposal;
  if (outcomeOf(action, view.now) !== 'pending') {
    const message = 'This action has run, or its time to run has passed.';
    return { status: 'denied', id, reason: 'already-admitted', message };
  }
  // An agent holds its own arguments. The committer has only the ledger's.
  const isErased =
    body.executor === 'committer' && (await view.payloadsOf(action.proposal, ['arguments'])).arguments === undefined;
  const denial = (await denialSinceAdmission(view, context, action)) ?? (isErased && ARGUMENTS_ERASED);
  return denial ? { status: 'denied', id, ...denial } : { status: 'admitted', id };
}

/** Why an admitted tool may not start now, or go on after a pause. A contract that only observes stops nothing. */
export async function denialSinceAdmission(
  view: View,
  context: RunContext,
  { proposal }: Action,
): Promise<Denial | undefined> {
  const { inForce } = context;
  const judgedBy = proposal.body.contract;
  const denial = await contextDenial(view, context);
  if (denial || judgedBy === undefined || inForce?.contract.mode !== 'enforce') return denial;
  return (await hasSameRules(view, inForce, judgedBy)) ? undefined : RULES_CHANGED;
}

/** How an action stands, for the agent that proposed it, which may have restarted since. It changes nothing. */
export async function ownCommit(view: View, caller: Caller, id: Id): Promise<Progress> {
  const { grant } = caller;
  const action = await requireAction(view, id);
  const { proposal } = action;
  if (grant) {
    const chain = await chainOf(view, proposal.grant);
    const depth = chain.findIndex(({ id }) => id === grant.id);
    if (depth < 0 || grant.body.agent !== proposal.actor?.id || !isWithinReach(proposal, caller)) {
      throw new CustodyError('forbidden', "That action is not this agent's own.");
    }
    // The grant must still stand, since revoking it is the answer to a leaked token.
    // A run's own token goes with the one that opened the run, though it may still ask once the run has ended.
    const run = caller.run === grant.run ? undefined : ((await view.get(caller.run as Id)) as Entry<'trigger'>);
    const authority = {
      person: grant.body.person,
      chain: chain.slice(0, depth + 1),
      run,
      proposed: Number.POSITIVE_INFINITY,
    };
    const denial = await standingDenial(view, authority);
    if (denial) throw new CustodyError('forbidden', denial.message);
  }
  if (proposal.body.executor === 'committer') return progressOf(view, action);
  const status = outcomeOf(action, view.now);
  if (status === 'denied') return progressOf(view, action);
  if (status === 'pending')
    throw new CustodyError('conflict', `Action ${id} is its caller's to run, and has not ended.`);
  return { status, id, result: action.ending && (await view.payloadsOf(action.ending, ['result'])).result };
}
