import { contextAround, contextDenial } from '../authority/context.js';
import { type Member, rolesSince } from '../authority/enrolment.js';
import { type InForce, requireContract } from '../authority/in-force.js';
import { signerOf } from '../authority/sign-in.js';
import { type AnswerKind, isSigned, type Signable, type Signed } from '../authority/signatures.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import { type Action, isWaiting, outcomeOf } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import { about, actionOf, needsApproval } from './actions.js';
import { barTo, countApprovals, type Quorum, quorumOfHeld, statementFor } from './approvals.js';
import { countersign, openProposals } from './contract-changes.js';
import { isPause } from './pauses.js';
import { deny } from './record.js';

export interface Answering extends Signed {
  readonly answer: AnswerKind;
  /** The held action or plan, or the proposed contract. */
  readonly proposal: Id;
  readonly person: Id;
  /** The caller's company sign-in, if their token came from one. */
  readonly signIn?: Id;
  readonly reason?: Json;
}

export interface Answered {
  readonly id: Id;
  /** `pending` needs more signatures. An approved action runs when its executor next asks, if all still holds. */
  readonly status: 'approved' | 'pending' | 'rejected';
  readonly missing: number;
}

export async function answer(transaction: Transaction, answering: Answering): Promise<Answered> {
  const inForce = await requireContract(transaction);
  const proposal = await transaction.get(answering.proposal);
  if (proposal?.kind === 'contract-proposal') return answerChange(transaction, inForce, proposal, answering);
  if (proposal?.kind === 'action')
    return answerAction(transaction, inForce, await actionOf(transaction, proposal), answering);
  throw new CustodyError('not-found', `No proposal has the id ${answering.proposal}.`);
}

export function isHeld(action: Action, now: number): boolean {
  return needsApproval(action.proposal) && isWaiting(action) && outcomeOf(action, now) === 'pending';
}

export function refuseUnlessHeld(action: Action, now: number): void {
  if (isHeld(action, now)) return;
  const state = action.admission ? 'it has been admitted' : `its outcome is "${outcomeOf(action, now)}"`;
  throw new CustodyError('conflict', `That action is not waiting for a person: ${state}.`);
}

export function quorumOfChange({ contract }: InForce, { actor, seq }: Entry<'contract-proposal'>): Quorum {
  return { needs: [{ roles: contract.changes?.approvers ?? [], count: 1 }], excluded: actor?.id, proposedAt: seq };
}

async function answerAction(
  transaction: Transaction,
  inForce: InForce,
  action: Action,
  answering: Answering,
): Promise<Answered> {
  const { proposal } = action;
  const { id } = proposal;
  refuseUnlessHeld(action, transaction.now);
  const quorum = await quorumOfHeld(transaction, inForce.contract, proposal);
  const signer = await checkSigner(transaction, proposal, quorum, answering);
  if (answering.answer === 'rejection') {
    appendAnswer(transaction, proposal, answering);
    const because = answering.reason === undefined ? '.' : `: ${answering.reason}`;
    deny(transaction, proposal, { reason: 'rejected', message: `A person rejected it${because}` });
    return { id, status: 'rejected', missing: 0 };
  }

  const context = await contextAround(transaction, proposal);
  const barred = await contextDenial(transaction, context);
  if (barred && !(await isPause(transaction, context, barred))) {
    throw new CustodyError('conflict', `That action cannot run. ${barred.message}`);
  }
  const { approvals } = await countApprovals(transaction, action, quorum);
  if (!approvals.some(({ actor }) => signer.ids.includes(actor?.id as Id)))
    appendAnswer(transaction, proposal, answering);
  const { missing } = await countApprovals(transaction, await actionOf(transaction, proposal), quorum);
  return { id, status: missing > 0 ? 'pending' : 'approved', missing };
}

async function answerChange(
  transaction: Transaction,
  inForce: InForce,
  proposal: Entry<'contract-proposal'>,
  answering: Answering,
): Promise<Answered> {
  const { id } = proposal;
  if (!(await openProposals(transaction, inForce)).some((open) => open.id === id)) {
    throw new CustodyError(
      'conflict',
      'That change is closed: it was answered, its author was disabled, its token was revoked, or the contract has changed since.',
    );
  }
  await checkSigner(transaction, proposal, quorumOfChange(inForce, proposal), answering);
  if (answering.answer === 'rejection') appendAnswer(transaction, proposal, answering);
  else await countersign(transaction, inForce, proposal, answering.person, answering);
  return { id, status: answering.answer === 'rejection' ? 'rejected' : 'approved', missing: 0 };
}

export async function checkSigner(
  view: View,
  proposal: Signable,
  quorum: Quorum,
  answering: Answering,
): Promise<Member> {
  const member = await signerOf(view, answering.person, answering.signIn);
  const bar = barTo(member, quorum);
  if (bar) throw new CustodyError('forbidden', `That person cannot answer this proposal: ${bar}.`);
  if (!member.keys.includes(answering.key))
    throw new CustodyError('forbidden', 'That key is not enrolled for that person.');
  const roles = await rolesSince(view, member, answering.key, quorum.proposedAt);
  if (!roles || barTo({ ...member, roles }, quorum)) {
    throw new CustodyError(
      'forbidden',
      `That person was given their ${roles ? 'role' : 'key'} after this was proposed, so it does not count here. ` +
        'Have someone else answer, or have it proposed again.',
    );
  }
  if (isSigned(answering.answer, await statementFor(view, proposal), answering)) return member;
  throw new CustodyError('forbidden', 'The signature is not over this proposal.');
}

export function appendAnswer(
  transaction: Transaction,
  proposal: Entry,
  { answer: kind, person, key, signature, signIn, reason }: Answering,
): void {
  transaction.append({
    ...about(proposal, { type: 'person', id: person }),
    kind,
    body: { key, signature, signIn },
    payloads: { reason },
  });
}
