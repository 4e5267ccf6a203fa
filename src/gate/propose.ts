import { contextAround, contextDenial, contextOf, earlierCopy, type RunContext } from '../authority/context.js';
import type { InForce } from '../authority/in-force.js';
import { hasEnded } from '../authority/standing.js';
import type { Caller } from '../authority/tokens.js';
import { type Contract, READ } from '../contract/contract.js';
import { undeclared } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { redact } from '../ledger/redact.js';
import type { Transaction } from '../ledger/transaction.js';
import { latestEntry, type View } from '../ledger/view.js';
import { isWaiting, outcomeOf } from '../model/action.js';
import { type Entry, isKind } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { exactJson, type Json } from '../model/json.js';
import { actionOf, type Progress, progressOf } from './actions.js';
import { admittedAgain } from './admit.js';
import { type Auditor, auditProposal, hasSayIn } from './checks.js';
import { hasArguments } from './credentials.js';
import { decide } from './decide.js';
import { currentFacts } from './facts.js';
import { sameCall } from './index-gate.js';
import { callKey, type Proposal, recordProposal, recordUnjudged } from './record.js';
import { type SlowFacts, withSlowFacts } from './slow-facts.js';

/** What the gate needs of the operation that calls it. */
interface GateRequest {
  readonly ledger: Ledger;
  readonly auditor: Auditor;
  caller(): Promise<Caller>;
  transact<T>(work: (transaction: Transaction, caller: Caller) => Promise<T>, ids: (Id | undefined)[]): Promise<T>;
}

/** Copies the arguments and runs the user's checks, and only then takes the lock. */
export async function putToGate(
  request: GateRequest,
  input: Omit<Proposal, 'arguments' | 'redacted'> & { readonly arguments: unknown },
): Promise<Progress> {
  const { ledger, auditor } = request;
  const copied = Object.assign({}, input, await copyArguments(input.arguments));
  const audit = hasSayIn(auditor, input.tool)
    ? await auditProposal(ledger, auditor, await request.caller(), copied)
    : undefined;
  const proposal = Object.assign(copied, { audit });
  return withSlowFacts(ledger, (slow) =>
    request.transact((transaction, caller) => propose(transaction, slow, caller, proposal), [input.id, input.run]),
  );
}

/** The gate's one copy of a call's arguments, which is then judged, stored and signed. */
export async function copyArguments(given: unknown): Promise<Pick<Proposal, 'arguments' | 'redacted'>> {
  const args = exactJson(given, 'arguments');
  return { arguments: args, redacted: await redact(args) };
}

/** Records a call with the verdict on it, and admits it if nothing need be waited for. */
export async function propose(
  transaction: Transaction,
  slow: SlowFacts,
  caller: Caller,
  proposal: Proposal,
): Promise<Progress> {
  const found = await contextOf(transaction, caller, proposal);
  const isExempt = proposal.isResourceRead && found.inForce && !judgesReads(found.inForce.contract);
  const context = isExempt ? { ...found, inForce: undefined } : found;
  const { inForce } = context;
  const earlier = (await repeated(transaction, context, proposal)) ?? (await rejoined(transaction, context, proposal));
  if (earlier) return earlier;
  refuseWrongExecutor(inForce, proposal);
  if (!inForce) return recordUnjudged(transaction, context, proposal, await contextDenial(transaction, context));

  const facts = await currentFacts(transaction, slow, context, inForce, proposal);
  const decision = decide(inForce.contract, facts);
  return recordProposal(transaction, context, proposal, facts, decision);
}

/** A resource may be the very file or record that the contract keeps a tool from, so such a contract judges reads too. */
function judgesReads({ tools }: Contract): boolean {
  return (
    tools.has(READ) ||
    [...tools.values()].some(
      ({ paths, dataClasses, effect }) => effect === 'read' && paths.length + dataClasses.length > 0,
    )
  );
}

/** Whether a recorded action, with its stored arguments, is this very call. */
export async function isSameCall(
  view: View,
  proposal: Entry<'action'>,
  stored: Json,
  call: Pick<Proposal, 'tool' | 'arguments' | 'redacted'>,
): Promise<boolean> {
  const isSameTool = [call.tool, undeclared(call.tool, view.digest)].includes(proposal.body.tool);
  return isSameTool && hasArguments(view, proposal, stored, call);
}

/** A lost reply is given again, but an admission only while it is unused and its authority stands. */
async function repeated(view: View, context: RunContext, proposal: Proposal): Promise<Progress | undefined> {
  const copy = await earlierCopy(view, proposal.id, ['action'], context.links);
  if (!copy) return undefined;
  const { arguments: stored = null } = await view.payloadsOf(copy, ['arguments']);
  if (!(await isSameCall(view, copy, stored, proposal))) {
    throw new CustodyError('conflict', `The id ${copy.id} was used for another call. Give each call its own.`);
  }
  const action = await actionOf(view, copy);
  const wasAdmitted = copy.body.expires === undefined && (action.admission || copy.basis === 'reported');
  return wasAdmitted ? admittedAgain(view, context, action) : progressOf(view, action);
}

/** A held call that the committer has taken counts until its end is known, so that asking again cannot double its effect. */
async function rejoined(view: View, context: RunContext, proposal: Proposal): Promise<Progress | undefined> {
  const held = proposal.rejoin ? await view.fold(sameCall(callKey(view, context, proposal)), latestEntry) : undefined;
  if (!isKind(held, 'action') || (await contextDenial(view, context))) return undefined;
  const action = await actionOf(view, held);
  if (isWaiting(action) && (await hasEnded(view, await contextAround(view, held)))) return undefined;
  const isOpen = ['pending', 'unknown'].includes(outcomeOf(action, view.now));
  return isOpen && (isWaiting(action) || held.body.executor === 'committer') ? progressOf(view, action) : undefined;
}

function refuseWrongExecutor(inForce: InForce | undefined, { tool, committerOnly }: Proposal): void {
  const executor = inForce?.contract.tools.get(tool)?.executor;
  // An enforced contract denies an undeclared tool, and that denial belongs in the record.
  if (!committerOnly || (executor ? executor === 'committer' : inForce?.contract.mode === 'enforce')) return;
  throw new CustodyError(
    'invalid-input',
    `Nothing would run "${tool}". Give it "executor: committer" in the contract, or call it with its code.`,
  );
}
