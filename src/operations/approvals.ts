import { z } from 'zod';
import { memberOf } from '../authority/enrolment.js';
import { contractAt, contractInForce, type InForce, requireContract } from '../authority/in-force.js';
import { shownName } from '../authority/people.js';
import { statementOf } from '../authority/signatures.js';
import { statement } from '../authority/statement.js';
import type { Caller } from '../authority/tokens.js';
import { actionOf } from '../gate/actions.js';
import { answer, isHeld, quorumOfChange, refuseUnlessHeld } from '../gate/answers.js';
import { countApprovals, quorumOfHeld } from '../gate/approvals.js';
import { deniedBy, openProposals } from '../gate/contract-changes.js';
import { describeNeeds, rolesIn } from '../gate/needs.js';
import { settle } from '../gate/settlement.js';
import { recentlyHeld } from '../gate/waiting.js';
import { provenance, provenanceOf } from '../investigate/provenance.js';
import { recordable } from '../ledger/content.js';
import type { Ledger } from '../ledger/ledger.js';
import type { View } from '../ledger/view.js';
import type { Action } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { digest, signature } from '../model/kinds/fields.js';
import { describeEntries } from '../steps/describe.js';
import { findEntry } from '../steps/find.js';
import type { Step } from '../steps/step.js';
import { step } from '../steps/step.js';
import { answerPlan, heldPlans } from '../workflow/held-plans.js';
import { heldPlan } from '../workflow/report.js';
import { actingPerson, as } from './acting.js';
import { id, recorded, reference } from './fields.js';
import { operation, readers } from './operation.js';

const signing = {
  roles: z.array(z.string()).readonly().describe('A signer must hold one of these.'),
  missing: z.int().describe('How many more people must sign.'),
  needs: z.string().describe('The same in words, with the role that each signer must hold.'),
  otherKeys: z
    .array(z.string())
    .readonly()
    .describe("The keys of those who have signed, or of a change's author. The next signer should hold none of them."),
  statement,
};

const values = z.array(provenance).optional().describe('Where each destination and amount came from.');

const heldAction = z.object({ step, blastRadius: z.string(), values, ...signing }).meta({ id: 'HeldAction' });

const heldChange = z
  .object({
    id,
    author: z.string(),
    time: z.iso.datetime(),
    diff: z.string(),
    denies: z.array(id).describe('The waiting actions that it would deny.'),
    ...signing,
  })
  .meta({ id: 'ProposedContract' });

async function describeHeld(
  ledger: Ledger,
  { contract }: InForce,
  action: Action,
  step: Step,
  withValues = false,
): Promise<z.output<typeof heldAction>> {
  const quorum = await quorumOfHeld(ledger, contract, action.proposal);
  const { approvals, missing, unmet } = await countApprovals(ledger, action, quorum);
  return {
    step,
    blastRadius: contract.tools.get(action.proposal.body.tool)?.blastRadius ?? '',
    values: withValues ? await provenanceOf(ledger, contract, action.proposal) : undefined,
    roles: rolesIn(quorum.needs),
    missing,
    needs: describeNeeds(unmet),
    otherKeys: approvals.map(({ body }) => body.key),
    statement: statementOf(ledger.genesis.origin, action.proposal),
  };
}

async function describeChange(
  ledger: Ledger,
  inForce: InForce,
  proposal: Entry<'contract-proposal'>,
): Promise<z.output<typeof heldChange>> {
  const { needs } = quorumOfChange(inForce, proposal);
  const author = await memberOf(ledger, proposal.actor?.id as Id);
  return {
    id: proposal.id,
    author: await shownName(ledger, proposal.actor?.id as Id),
    time: new Date(proposal.time).toISOString(),
    diff: String((await ledger.payloadsOf(proposal, ['diff'])).diff ?? ''),
    denies: (await deniedBy(ledger, inForce, await contractAt(ledger, proposal))).map(({ id }) => id),
    roles: rolesIn(needs),
    missing: 1,
    needs: describeNeeds(needs),
    otherKeys: author.keys,
    statement: statementOf(ledger.genesis.origin, proposal),
  };
}

export const listApprovals = operation({
  method: 'GET',
  path: '/v1/approvals',
  summary: 'The actions, plans and changes to the contract that wait for a signature',
  roles: readers,
  input: z.strictObject({
    values: z.boolean().optional().describe("Adds each action's `values`, which takes a search of its run."),
  }),
  output: z.object({ actions: z.array(heldAction), changes: z.array(heldChange), plans: z.array(heldPlan) }),
  async handle(input, { ledger }) {
    const inForce = await contractInForce(ledger);
    if (!inForce) return { actions: [], changes: [], plans: [] };
    const held = (await recentlyHeld(ledger, inForce)).filter((action) => isHeld(action, ledger.now));
    const proposals = held.map(({ proposal }) => proposal);
    const actions = [];
    for (const [at, step] of (await describeEntries(ledger, proposals)).entries()) {
      actions.push(await describeHeld(ledger, inForce, held[at] as Action, step, input.values));
    }
    const changes = await openProposals(ledger, inForce);
    return {
      actions: actions.filter(({ missing }) => missing > 0),
      changes: await Promise.all(changes.map((proposal) => describeChange(ledger, inForce, proposal))),
      plans: await heldPlans(ledger, inForce.contract.approvals.expireAfterMs),
    };
  },
});

export const getApproval = operation({
  method: 'GET',
  path: '/v1/approvals/{proposal}',
  summary: 'One held action or proposed contract, with the statement to sign',
  roles: readers,
  input: z.strictObject({ proposal: reference }),
  output: z.union([heldAction, heldChange]),
  async handle(input, { ledger }) {
    const inForce = await requireContract(ledger);
    const proposal = await findEntry(ledger, input.proposal, 'proposal', ['action', 'contract-proposal']);
    if (proposal.kind === 'contract-proposal') return describeChange(ledger, inForce, proposal);
    const action = await actionOf(ledger, proposal);
    refuseUnlessHeld(action, ledger.now);
    return describeHeld(ledger, inForce, action, (await describeEntries(ledger, [proposal]))[0] as Step, true);
  },
});

export const answerProposal = operation({
  method: 'POST',
  path: '/v1/approvals/{proposal}',
  summary: "Approve or reject, with the person's own signature",
  roles: ['approver', 'admin'],
  input: z.strictObject({
    proposal: id,
    answer: z.enum(['approval', 'rejection']),
    key: digest.describe('The enrolled Ed25519 public key, in base64url.'),
    signature: signature.describe(
      'Over `custody-approval-v1` or `custody-rejection-v1`, a newline, and the statement as canonical JSON.',
    ),
    reason: z.string().optional(),
    as,
  }),
  output: z.object({ id, status: z.enum(['approved', 'pending', 'rejected']), missing: z.int() }),
  async handle({ as, ...answering }, call) {
    const { reason } = await recordable({ reason: answering.reason });
    return call.transact(async (transaction, caller) => {
      const person = await requireActing(transaction, caller, as);
      const given = { ...answering, reason, person, signIn: caller.signIn };
      const proposal = await transaction.get(given.proposal);
      return proposal?.kind === 'plan' ? answerPlan(transaction, proposal, given) : answer(transaction, given);
    });
  },
});

export const settleAction = operation({
  method: 'POST',
  path: '/v1/actions/{action}/settlement',
  summary: 'Say what became of an action whose outcome is unknown',
  roles: ['approver', 'admin'],
  input: z.strictObject({ action: reference, status: z.enum(['ok', 'error']), reason: z.string().optional(), as }),
  output: recorded,
  async handle({ action, status, reason, as }, call) {
    await call.caller();
    const { id } = await findEntry(call.ledger, action, 'action', ['action']);
    const ending = { action: id, status, payloads: await recordable({ result: reason }) };
    return call.transact(async (transaction, caller) =>
      settle(transaction, caller, await requireActing(transaction, caller, as), ending),
    );
  },
});

async function requireActing(view: View, caller: Caller, named: string | undefined): Promise<Id> {
  const person = await actingPerson(view, caller, named);
  if (person) return person;
  throw new CustodyError('forbidden', 'Only a person can do this. Pass --as, or use a token that was issued to one.');
}
