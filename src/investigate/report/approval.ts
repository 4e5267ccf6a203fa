// Who approved a call. A signature is not an approval: a call may need several, and one may cease to count.
import { contractInForce, hasSameRules } from '../../authority/in-force.js';
import { shownName } from '../../authority/people.js';
import { actionOf } from '../../gate/actions.js';
import { countApprovals, quorumOfHeld } from '../../gate/approvals.js';
import { describeNeeds } from '../../gate/needs.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Action } from '../../model/action.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Signing, Step } from '../../steps/step.js';
import { stateOf } from './action-words.js';

export interface Approval {
  /** Whether the call was let through on people's signatures. */
  readonly isApproved: boolean;
  readonly words: string;
  /** Each answer that a person gave, in order. */
  readonly answers: readonly (Signing & { readonly deed: string })[];
}

const NAMES = new Intl.ListFormat('en');

export async function approvalOf(ledger: Ledger, step: Step): Promise<Approval> {
  if (step.verdict !== 'held' || step.basis !== 'enforced') {
    return { isApproved: false, words: withoutPeople(step), answers: [] };
  }
  const action = await actionOf(ledger, (await ledger.get(step.id as Id)) as Entry<'action'>);
  const signed = step.approvals ?? [];
  if (step.admitted) return admitted(ledger, action, signed);
  const answers = signed.map((signing) => ({ ...signing, deed: 'signed' }));
  if (step.rejection) {
    const words = `Rejected by ${step.rejection.person}`;
    return { isApproved: false, words, answers: [...answers, { ...step.rejection, deed: 'rejected it' }] };
  }
  if (stateOf(step) === 'waiting') return { isApproved: false, words: await awaited(ledger, action), answers };
  const words = signed.length > 0 ? 'Signed, but never let through' : 'Nobody approved it';
  return { isApproved: false, words, answers };
}

/** The step names only those whose signatures counted. A report also lists the signatures that had ceased to. */
async function admitted(ledger: Ledger, action: Action, counted: readonly Signing[]): Promise<Approval> {
  const answers = [];
  for (const { id, actor, time } of action.approvals) {
    const deed = action.admission?.causes?.includes(id) ? 'signed' : 'signed, to no effect,';
    answers.push({ person: await shownName(ledger, actor?.id as Id), time: new Date(time).toISOString(), deed });
  }
  const approvers = counted.map(({ person }) => person);
  return {
    isApproved: approvers.length > 0,
    words: approvers.length > 0 ? `Approved by ${NAMES.format(approvers)}` : 'Nobody approved it',
    answers,
  };
}

async function awaited(ledger: Ledger, action: Action): Promise<string> {
  const inForce = await contractInForce(ledger);
  if (!inForce || !(await hasSameRules(ledger, inForce, action.proposal.body.contract))) {
    return 'Not approved. The contract has changed since it was asked for';
  }
  const { unmet } = await countApprovals(ledger, action, await quorumOfHeld(ledger, inForce.contract, action.proposal));
  if (unmet.length === 0) return 'Fully signed, but not yet let through';
  return `Not yet approved. It still needs ${describeNeeds(unmet)}`;
}

function withoutPeople({ verdict, basis, checks }: Step): string {
  if (basis === 'imported') return "Not known. This call was read from another system's log, and Custody was not asked";
  if (verdict === undefined) return 'Not known. Custody was told of this call, and was not asked';
  if (basis !== 'enforced') return 'Nobody was asked, since Custody was set to stop nothing';
  if (verdict === 'denied') return 'Nobody was asked, since Custody refused it';
  return checks
    ? `No person was needed. It passed the automatic checks: ${checks.join(', ')}`
    : 'No person was needed, by the rules of the contract';
}
