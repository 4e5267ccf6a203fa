import { requireContract } from '../../authority/in-force.js';
import type { Denied } from '../../authority/refusals.js';
import type { Caller } from '../../authority/tokens.js';
import type { Tool } from '../../contract/contract.js';
import { about, progressOf, requireAction } from '../../gate/actions.js';
import { admit } from '../../gate/admit.js';
import { type Auditor, auditProposal, hasSayIn } from '../../gate/checks.js';
import { isSameCall, propose } from '../../gate/propose.js';
import { deny, type Proposal } from '../../gate/record.js';
import type { SlowFacts } from '../../gate/slow-facts.js';
import type { Transaction } from '../../ledger/transaction.js';
import type { View } from '../../ledger/view.js';
import { type Action, isWaiting, outcomeOf } from '../../model/action.js';
import { CustodyError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { limits } from '../../model/limits.js';
import { callsOf, proposalsOf } from '../calls.js';
import type { StepNote } from '../journal.js';
import { confirmsCalls } from '../plan-approval.js';
import { awaitsPerson, isTemporary } from '../read-journal.js';
import { canDouble, earlierWrites } from '../retries.js';
import { auditCall } from './auditing.js';
import { type Flow, leasedStep, needed, plannedStep } from './flow.js';

/** The check that a confirmation names for a call that lies within its step. */
const WITHIN_PLAN = 'within-plan';

export interface Calling extends Pick<Proposal, 'tool' | 'arguments' | 'redacted'> {
  /** The admission's id, if a call that waited is now admitted. */
  readonly id: Id;
  readonly lease: Id;
  /** How many calls the worker made before this one, apart from those in `carried`. */
  readonly order: number;
  /** How many of its calls were answered with the writes of an attempt that failed. */
  readonly carried: number;
  readonly auditor: Auditor;
  readonly slow: SlowFacts;
}

export type CallAnswer = Answer & { readonly isCarried?: true };

type Answer =
  | Denied
  /** Run it, and report the outcome. `key` is the same whenever an idempotent call is repeated. */
  | { readonly status: 'admitted'; readonly id: Id; readonly key: Id; readonly writes: boolean }
  | { readonly status: 'ok' | 'error'; readonly id: Id; readonly result?: Json }
  /** Ask again: it waits for a person, or for the committer. */
  | { readonly status: 'held' | 'pending'; readonly id: Id }
  /** Leave the step: its call's outcome is unknown, the run is halted, its time is up, or another driver has it. */
  | { readonly status: 'unknown' | 'halted' | 'late' | 'lost' }
  | { readonly status: 'diverged'; readonly message: string };

/** A worker's call is answered from the record if it has been made before, and is otherwise put to the gate. */
export async function call(
  transaction: Transaction,
  caller: Caller,
  flow: Flow,
  calling: Calling,
): Promise<CallAnswer> {
  const step = leasedStep(flow, calling.lease);
  if (step === undefined) return { status: 'lost' };
  const note = flow.journal.steps[step] as StepNote;
  if (caller.grant?.parent !== note.delegation) throw new CustodyError('forbidden', "That step is not this token's.");
  if (flow.journal.standing !== 'good') return { status: 'halted' };
  if (transaction.now >= note.deadline) return { status: 'late' };

  const { tools } = (await requireContract(transaction)).contract;
  const written = canDouble(tools.get(calling.tool)) && (await earlierWrites(transaction, note))[calling.carried];
  if (written) return carryOver(transaction, calling, written);

  const { made, free } = await proposalsOf(transaction, note.series, calling.order);
  const last = made.at(-1) && (await requireAction(transaction, made.at(-1)?.id as Id));
  const terms = { key: made[0]?.id ?? free, writes: tools.get(calling.tool)?.effect !== 'read' };
  const recalled =
    last && (await recall(transaction, caller, { ...calling, note, terms, proposals: made.length }, last));
  if (recalled) return recalled;

  const { tool, arguments: args, redacted, auditor, slow } = calling;
  const attempt = note.attempt > 1 ? note.attempt : undefined;
  const proposal = { id: free, run: flow.trigger.id, tool, arguments: args, redacted, attempt };
  const checked = hasSayIn(auditor, tool)
    ? slow.get(`audit of ${free}`, (ledger) => auditProposal(ledger, auditor, caller, proposal))
    : undefined;
  const isPlanned = (await plannedStep(transaction, flow, step)).tools.includes(tool);
  const confirms = isPlanned && (await confirmsCalls(transaction, flow, flow.journal.adopted as Id, tool));
  const audit = { ...checked, passed: [...(checked?.passed ?? []), ...(confirms ? [WITHIN_PLAN] : [])] };
  const { status } = await propose(transaction, slow, caller, { ...proposal, audit });
  const action = await requireAction(transaction, free);
  await auditCall(transaction, flow, step, action.proposal, isPlanned);
  return status === 'admitted' ? { status, id: free, ...terms } : answerOf(transaction, action);
}

/** The journal shows such a wait only once the step has been set aside for it. */
export async function heldCalls(view: View, { journal }: Flow): Promise<Id[]> {
  const held: Id[] = [];
  for (const { state, series } of Object.values(journal.steps)) {
    const last = state === 'running' ? (await callsOf(view, series)).at(-1) : undefined;
    if (last && (await awaitsPerson(view, await requireAction(view, last.id)))) held.push(last.id);
  }
  return held;
}

/** Answers a retry's write with the one that a failed attempt made in its place. */
async function carryOver(view: View, calling: Calling, action: Action): Promise<CallAnswer> {
  const { proposal } = action;
  if (!(await isSameCall(view, proposal, await needed(view, proposal.id, 'arguments'), calling)))
    return diverged(proposal.id);
  const answer = await answerOf(view, action);
  if (['ok', 'error', 'denied'].includes(answer.status)) return { ...answer, isCarried: true };
  return { status: 'diverged', message: `Nobody knows how the earlier attempt's call ${proposal.id} ended.` };
}

function diverged(recorded: Id): CallAnswer {
  const message = `Run again, the worker made another call than the recorded ${recorded}, so an effect could be repeated.`;
  return { status: 'diverged', message };
}

interface Recalling extends Calling {
  readonly note: StepNote;
  /** Of an admission. */
  readonly terms: { readonly key: Id; readonly writes: boolean };
  readonly proposals: number;
}

/** Undefined means that the call is to be proposed afresh. */
async function recall(
  transaction: Transaction,
  caller: Caller,
  recalling: Recalling,
  action: Action,
): Promise<CallAnswer | undefined> {
  const { proposal, admission, ending } = action;
  const { tools } = (await requireContract(transaction)).contract;
  const tool = tools.get(proposal.body.tool);
  if (!(await isSameCall(transaction, proposal, await needed(transaction, proposal.id, 'arguments'), recalling))) {
    if (tool?.effect === 'read' && !recalling.terms.writes && !isWaiting(action)) return undefined;
    return diverged(proposal.id);
  }
  if (isWaiting(action) && proposal.grant !== caller.grant?.id) {
    deny(transaction, proposal, { reason: 'grant-expired', message: 'Its attempt ended before it was admitted.' });
    return undefined;
  }
  if (isWaiting(action)) {
    const { status } = await admit(transaction, recalling, caller, { id: recalling.id, action: proposal.id });
    if (status === 'admitted') return { status, id: proposal.id, ...recalling.terms };
    return answerOf(transaction, await requireAction(transaction, proposal.id));
  }
  const outcome = outcomeOf(action, transaction.now);
  if (outcome === 'pending' && proposal.body.executor === 'committer') return { status: 'pending', id: proposal.id };
  // Admitted under this very lease, and asked for again: the answer was lost on its way.
  if (outcome === 'pending' && (admission?.seq ?? 0) > recalling.note.seq)
    return { status: 'admitted', id: proposal.id, ...recalling.terms };
  if (outcome === 'pending' || outcome === 'unknown') return unsure(transaction, action, tool, recalling.proposals);
  // A person has said that it had no effect.
  if (outcome === 'error' && ending?.actor?.type === 'person') return undefined;
  const answer = await answerOf(transaction, action);
  const isOld = (ending ?? proposal).seq < recalling.note.seq;
  const isLapsed = answer.status === 'denied' && (isTemporary(answer) || LAPSES.includes(answer.reason));
  return isOld && isLapsed ? undefined : answer;
}

/** These denials say nothing against the call itself, so a later attempt may propose it again. */
const LAPSES: readonly string[] = ['grant-expired', 'proposal-expired', 'contract-changed'];

/** Whoever was admitted has gone, and has not said how it ended. Only a call that cannot double an effect is repeated. */
function unsure(
  transaction: Transaction,
  action: Action,
  tool: Tool | undefined,
  proposals: number,
): CallAnswer | undefined {
  const { proposal, ending } = action;
  if (!ending) transaction.append({ ...about(proposal), kind: 'outcome', body: { status: 'unknown' } });
  // The committer repeats its own, under the action's own id.
  const isSafe = tool?.effect === 'read' || (tool?.idempotent && tool.executor === 'caller');
  // A tool that keeps reporting an unknown outcome gets a limited number of tries. Crashes need no limit: each takes a restart.
  const isSpent = ending?.actor?.type === 'agent' && proposals >= limits.attempts;
  return isSafe && !isSpent ? undefined : { status: 'unknown' };
}

async function answerOf(view: View, action: Action): Promise<CallAnswer> {
  const { proposal, ending } = action;
  const { id } = proposal;
  const status = outcomeOf(action, view.now);
  if (status === 'denied') return (await progressOf(view, action)) as Denied;
  if (status === 'pending') return { status: (await awaitsPerson(view, action)) ? 'held' : 'pending', id };
  if (status === 'unknown' || !ending) return { status: 'unknown' };
  // A settlement holds the person's reason, and no result.
  return { status, id, result: ending.actor?.type === 'person' ? null : await needed(view, ending.id, 'result') };
}
