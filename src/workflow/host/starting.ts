import { requireContract } from '../../authority/in-force.js';
import { actorFor, type Caller } from '../../authority/tokens.js';
import { ableToSign } from '../../gate/approvals.js';
import type { Transaction } from '../../ledger/transaction.js';
import { type Body, isKind, type Payloads } from '../../model/entry.js';
import { CustodyError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import { findOpening, type Opening, workflowId } from '../opening.js';
import { needOfPlan, quorumOfPlan } from '../plan-approval.js';
import { mayDrive } from './flow.js';

export interface Starting {
  readonly run: Id;
  /** With its name in the clear. */
  readonly settings: Body<'workflow'>;
  /** `workers`, and the `tools` for which the workflow has code. */
  readonly crew: Payloads;
}

/** A run's settings are those that it was first given. */
export async function start(
  transaction: Transaction,
  caller: Caller,
  { run, settings, crew }: Starting,
): Promise<void> {
  await requireContract(transaction);
  const trigger = await transaction.get(run);
  if (!isKind(trigger, 'trigger')) throw new CustodyError('not-found', `No run with the id ${run} was opened here.`);
  if (!trigger.grant || !mayDrive(caller, trigger))
    throw new CustodyError('forbidden', `This token opened no run ${run} under a contract.`);
  if (await findOpening(transaction, run)) return;
  const workflow = transaction.append({
    ...{ kind: 'workflow', id: workflowId(transaction, run), run, parent: run, basis: 'enforced' },
    actor: actorFor(caller),
    body: { ...settings, name: transaction.name(settings.name, 'reported') },
    payloads: crew,
  });
  await requireApprover(transaction, { trigger, workflow });
}

async function requireApprover(transaction: Transaction, opening: Opening): Promise<void> {
  if (!opening.workflow.body.approvers) return;
  const need = needOfPlan(opening);
  const { excluded } = await quorumOfPlan(transaction, opening, opening.workflow);
  if ((await ableToSign(transaction, need, excluded)).length > 0) return;
  throw new CustodyError(
    'invalid-input',
    `Nobody could approve this workflow's plan. Run \`custody person add NAME --role ${need.roles[0]}\`. ` +
      "The run's own person counts only with approvals.allowOwn.",
  );
}
