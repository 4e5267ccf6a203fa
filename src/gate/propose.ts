import { basisUnder, contextDenial, contextOf, earlierCopy, type RunContext } from '../authority/context.js';
import type { InForce } from '../authority/in-force.js';
import { restrict } from '../authority/restrictions.js';
import type { Caller } from '../authority/tokens.js';
import { undeclared } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import { everyEntry, latestEntry, type View } from '../ledger/view.js';
import { isWaiting, outcomeOf } from '../model/action.js';
import { type Entry, isKind, SYSTEM } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { canonicalJson } from '../model/json.js';
import type { Denial } from '../model/reasons.js';
import { about, actionOf, type Progress, progressOf } from './actions.js';
import { admittedAgain, appendAdmission } from './admit.js';
import { noApprover } from './approvals.js';
import type { Cost } from './argument-keys.js';
import { clear } from './clearance.js';
import { sameBusinessKey, sameCall } from './index-gate.js';
import { appendAction, type Proposal } from './proposal.js';
import { type Verdict, weigh } from './verdict.js';

/** Records a call with the verdict on it, and admits it if nothing need be waited for. */
export async function propose(transaction: Transaction, caller: Caller, proposal: Proposal): Promise<Progress> {
  const context = await contextOf(transaction, caller, proposal);
  const { inForce, links } = context;
  const copy = await earlierCopy(transaction, proposal.id, ['action'], links);
  if (copy) return repeat(transaction, context, copy, proposal);
  refuseWrongExecutor(inForce, proposal);

  const fallen = await contextDenial(transaction, context);
  if (fallen) return denyOutright(transaction, context, proposal, fallen);
  if (!inForce) return report(transaction, context, proposal);
  const held = proposal.rejoin ? await identicalHeld(transaction, context, proposal) : undefined;
  return held ?? judge(transaction, context, inForce, proposal);
}

async function judge(
  transaction: Transaction,
  context: RunContext,
  inForce: InForce,
  proposal: Proposal,
): Promise<Progress> {
  const { contract } = inForce;
  const { id } = proposal;
  const { verdict, costs, business } = await reachVerdict(transaction, context, inForce, proposal);

  const isEnforced = contract.mode === 'enforce';
  const isStopped = isEnforced && verdict.verdict === 'denied';
  const isHeld = isEnforced && verdict.verdict === 'held';
  const tool = contract.tools.get(proposal.tool);
  const executor = tool?.executor === 'committer' ? tool.executor : undefined;
  const waits = !isStopped && (isHeld || executor !== undefined);
  const keys = {
    business: isStopped ? undefined : business,
    call: isHeld ? callKey(transaction, context, proposal) : undefined,
  };
  const entry = appendAction(transaction, context, proposal, {
    basis: basisUnder(inForce),
    verdict,
    executor,
    expires: waits ? transaction.now + contract.approvals.expireAfterMs : undefined,
    keys: keys.business || keys.call ? keys : undefined,
  });

  if (isStopped) {
    if (verdict.suspends) await suspend(transaction, context, inForce, id);
    return { status: 'denied', id, reason: verdict.reason, rule: verdict.rule, message: verdict.message };
  }
  if (verdict.verdict !== 'denied' && proposal.audit.passed.length > 0) {
    const checks = proposal.audit.passed.map((check) => transaction.name(check, 'reported'));
    transaction.append({ ...about(entry), kind: 'confirmation', body: { checks } });
  }
  if (waits) return progressOf(transaction, { proposal: entry, approvals: [] });
  appendAdmission(transaction, context, entry, { actor: context.links.actor, costs });
  return { status: 'admitted', id };
}

async function reachVerdict(
  view: View,
  context: RunContext,
  { contract }: InForce,
  proposal: Proposal,
): Promise<{ verdict: Verdict; costs: readonly Cost[]; business?: Id }> {
  const cleared = await clear(view, contract, context, proposal);
  if ('reason' in cleared) return { verdict: { verdict: 'denied', ...cleared }, costs: [] };
  const { tool, permit, costs, businessKey } = cleared;
  const business = businessKey && view.digest('business', tool.name, ...businessKey);
  const verdict = weigh(contract, tool, permit, { ...proposal, isDuplicate: await isDuplicate(view, business) });
  if (verdict.verdict !== 'held') return { verdict, costs, business };
  const denial = await noApprover(view, contract, tool, context.person);
  if (!denial) return { verdict, costs, business };
  const message = `${verdict.message} ${denial.message}`;
  return { verdict: { ...denial, verdict: 'denied', risk: verdict.risk, message }, costs, business };
}

/** An earlier call that failed counts too, since it may have had its effect. */
async function isDuplicate(view: View, business: Id | undefined): Promise<boolean> {
  if (business === undefined) return false;
  for (const earlier of await view.fold(sameBusinessKey(business), everyEntry)) {
    if (outcomeOf(await actionOf(view, earlier as Entry<'action'>), view.now) !== 'denied') return true;
  }
  return false;
}

function callKey(view: View, { links }: RunContext, proposal: Proposal): Id {
  return view.digest('call', links.grant ?? '', proposal.tool, canonicalJson(proposal.arguments));
}

/** One that the committer has taken counts until its end is known, so that asking again cannot bring a second effect. */
async function identicalHeld(view: View, context: RunContext, proposal: Proposal): Promise<Progress | undefined> {
  const earlier = await view.fold(sameCall(callKey(view, context, proposal)), latestEntry);
  if (!isKind(earlier, 'action')) return undefined;
  const action = await actionOf(view, earlier);
  const isOpen = ['pending', 'unknown'].includes(outcomeOf(action, view.now));
  return isOpen && (isWaiting(action) || earlier.body.executor === 'committer') ? progressOf(view, action) : undefined;
}

function suspend(transaction: Transaction, { links }: RunContext, { contract }: InForce, action: Id): Promise<Entry> {
  const subject =
    contract.onViolation === 'suspend-agent' ? links.actor : ({ type: 'grant', id: links.grant } as const);
  return restrict(transaction, 'suspension', { subject, actor: SYSTEM, causes: [action] });
}

function denyOutright(transaction: Transaction, context: RunContext, proposal: Proposal, denial: Denial): Progress {
  appendAction(transaction, context, proposal, { basis: 'enforced', verdict: { verdict: 'denied', ...denial } });
  return { status: 'denied', id: proposal.id, ...denial };
}

/** Without a contract there is nothing to judge by, and the call is only recorded. */
function report(transaction: Transaction, context: RunContext, proposal: Proposal): Progress {
  appendAction(transaction, context, proposal, { basis: 'reported' });
  return { status: 'admitted', id: proposal.id };
}

function refuseWrongExecutor(inForce: InForce | undefined, { tool, committerOnly }: Proposal): void {
  if (!committerOnly) return;
  // An enforced contract denies an undeclared tool, and that denial belongs in the record.
  const executor =
    inForce?.contract.tools.get(tool)?.executor ?? (basisUnder(inForce) === 'enforced' ? 'committer' : 'caller');
  if (executor === 'committer') return;
  throw new CustodyError(
    'invalid-input',
    `Nothing would run "${tool}". Give it "executor: committer" in the contract, or call it with its code.`,
  );
}

/** A lost reply is given again, but an admission only while it is unused and its authority stands. */
async function repeat(
  transaction: Transaction,
  context: RunContext,
  copy: Entry<'action'>,
  proposal: Proposal,
): Promise<Progress> {
  const { arguments: stored = null } = await transaction.payloadsOf(copy, ['arguments']);
  const isSameTool = [proposal.tool, undeclared(proposal.tool, transaction.digest)].includes(copy.body.tool);
  if (
    !isSameTool ||
    canonicalJson(stored) !== canonicalJson(copy.body.expires ? proposal.arguments : proposal.redacted)
  ) {
    throw new CustodyError('conflict', `The id ${copy.id} was used for another call. Give each call its own.`);
  }
  const action = await actionOf(transaction, copy);
  const wasAdmitted = copy.body.expires === undefined && (action.admission || copy.basis === 'reported');
  if (!wasAdmitted) return progressOf(transaction, action);
  return admittedAgain(transaction, context, action);
}
