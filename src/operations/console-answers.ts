// What the console asks before it offers a person something to answer, and afterwards, to say what became of it.
import { z } from 'zod';
import { contextAround, contextDenial } from '../authority/context.js';
import type { Member } from '../authority/enrolment.js';
import { requireContract } from '../authority/in-force.js';
import { shownName } from '../authority/people.js';
import { signerOf } from '../authority/sign-in.js';
import { actionOf } from '../gate/actions.js';
import { quorumOfChange } from '../gate/answers.js';
import { countApprovals, quorumOfHeld } from '../gate/approvals.js';
import { type Eligibility, eligibilityOf } from '../gate/eligibility.js';
import { isPause } from '../gate/pauses.js';
import { settlementRefusal } from '../gate/settlement.js';
import { childOf, ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { everyEntry } from '../ledger/view.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { describeEntries } from '../steps/describe.js';
import { findEntry } from '../steps/find.js';
import type { Step } from '../steps/step.js';
import { flowOf } from '../workflow/host/flow.js';
import { quorumOfPlan } from '../workflow/plan-approval.js';
import { listApprovals } from './approvals.js';
import { reference } from './fields.js';
import { internalOperation, readers } from './operation.js';

export interface Prospect {
  /** Absent for a token that has no person. */
  readonly you?: Eligibility;
  /** Why it could not run now, however many signed. If it is a pause, signatures count once that is lifted. */
  readonly barred?: { readonly message: string; readonly isPause: boolean };
}

export const listWaiting = internalOperation({
  method: 'GET',
  path: '/v1/waiting',
  summary: "What waits for a signature, with what the caller's own would count for",
  roles: readers,
  input: z.strictObject({}),
  async handle(input, call) {
    const held = await listApprovals.handle(input, call);
    const { person, signIn } = await call.caller();
    const member = person === undefined ? undefined : await signerOf(call.ledger, person, signIn);
    const ids = [...held.actions.map(({ step }) => step), ...held.plans, ...held.changes].map(({ id }) => id);
    const prospects: Record<Id, Prospect> = {};
    for (const proposal of await call.ledger.getAll(ids)) {
      const you = member && (await eligibilityFor(call.ledger, member, proposal));
      prospects[proposal.id] = { you, barred: await barOn(call.ledger, proposal) };
    }
    const actions: (typeof held.actions)[number][] = [];
    for (const action of held.actions) actions.push({ ...action, step: await withCounted(call.ledger, action.step) });
    return { ...held, actions, prospects };
  },
});

/** Without the signatures that have ceased to count, as when their signer has lost the role. */
async function withCounted(ledger: Ledger, step: Step): Promise<Step> {
  if (!step.approvals?.length) return step;
  const action = await actionOf(ledger, (await ledger.get(step.id)) as Entry<'action'>);
  const quorum = await quorumOfHeld(ledger, (await requireContract(ledger)).contract, action.proposal);
  const { approvals } = await countApprovals(ledger, action, quorum);
  const counts = action.approvals.map((approval) => approvals.includes(approval));
  return { ...step, approvals: step.approvals.filter((_, at) => counts[at]) };
}

async function eligibilityFor(ledger: Ledger, member: Member, proposal: Entry): Promise<Eligibility> {
  const inForce = await requireContract(ledger);
  if (proposal.kind === 'contract-proposal') return eligibilityOf(ledger, member, quorumOfChange(inForce, proposal));
  if (proposal.kind !== 'action') {
    return eligibilityOf(
      ledger,
      member,
      await quorumOfPlan(ledger, await flowOf(ledger, proposal.run as Id), proposal),
    );
  }
  const quorum = await quorumOfHeld(ledger, inForce.contract, proposal);
  return eligibilityOf(ledger, member, quorum, await countApprovals(ledger, await actionOf(ledger, proposal), quorum));
}

async function barOn(ledger: Ledger, proposal: Entry): Promise<Prospect['barred']> {
  if (proposal.kind !== 'action') return undefined;
  const context = await contextAround(ledger, proposal);
  const denial = await contextDenial(ledger, context);
  return denial && { message: denial.message, isPause: await isPause(ledger, context, denial) };
}

export interface Fate {
  readonly approvedBy: readonly string[];
  readonly rejectedBy?: string;
  /** Of an action. */
  readonly step?: Pick<Step, 'outcome' | 'admitted' | 'reason' | 'message' | 'settlement'>;
}

export const getFate = internalOperation({
  method: 'GET',
  path: '/v1/approvals/{proposal}/fate',
  summary: 'Who answered an action, a plan or a change to the contract, and how an action ended',
  roles: readers,
  input: z.strictObject({ proposal: reference }),
  async handle(input, { ledger }): Promise<Fate> {
    const proposal = await findEntry(ledger, input.proposal, 'proposal', ['action', 'plan', 'contract-proposal']);
    const children = await ledger.under([childOf(proposal.id)]);
    const signers = (kind: string): Id[] => children.flatMap((each) => (each.kind === kind && each.actor?.id) || []);
    const approvers =
      proposal.kind === 'contract-proposal' ? await countersigners(ledger, proposal.id) : signers('approval');
    const named = (people: Id[]): Promise<string[]> => Promise.all(people.map((id) => shownName(ledger, id)));
    const answers = { approvedBy: await named(approvers), rejectedBy: (await named(signers('rejection')))[0] };
    if (proposal.kind !== 'action') return answers;
    const { outcome, admitted, reason, message, settlement } = (await describeEntries(ledger, [proposal]))[0] as Step;
    return { ...answers, step: { outcome, admitted, reason, message, settlement } };
  },
});

async function countersigners(ledger: Ledger, proposal: Id): Promise<Id[]> {
  const contracts = (await ledger.fold(ofKind('contract'), everyEntry)) as Entry<'contract'>[];
  return contracts.flatMap(({ body }) => (body.proposal === proposal && body.signer) || []);
}

export const previewSettlement = internalOperation({
  method: 'GET',
  path: '/v1/actions/{id}/settlement-preview',
  summary: 'Why the caller cannot settle this action, if they cannot',
  roles: ['approver', 'admin'],
  input: z.strictObject({ id: reference }),
  async handle({ id }, call): Promise<{ bar?: string }> {
    const caller = await call.caller();
    if (caller.person === undefined) return { bar: 'Only a person can settle it, and this token was issued to none.' };
    const action = await actionOf(call.ledger, await findEntry(call.ledger, id, 'action', ['action']));
    return { bar: (await settlementRefusal(call.ledger, caller, caller.person, action))?.message };
  },
});
