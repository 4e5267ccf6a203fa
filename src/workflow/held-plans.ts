import { statementOf } from '../authority/signatures.js';
import { type Answered, type Answering, appendAnswer, checkSigner } from '../gate/answers.js';
import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { type Flow, flowOf, needed } from './host/flow.js';
import { needOfPlan, quorumOfPlan } from './plan-approval.js';
import { summarise } from './record.js';
import type { HeldPlan, StoredPlan } from './report.js';

/** Those made within `sinceMs`, which is as long as a plan may wait. */
export async function heldPlans(ledger: Ledger, sinceMs: number): Promise<HeldPlan[]> {
  const held: HeldPlan[] = [];
  for await (const page of ledger.scan(ofKind('plan'), { since: ledger.now - sinceMs })) {
    for (const plan of (page as Entry<'plan'>[]).filter(({ body }) => body.verdict === 'held')) {
      const flow = await flowOf(ledger, plan.run as Id);
      // One whose content has been erased cannot be shown, and must not hide the others.
      const isShown = isHeld(flow, plan, ledger.now) && (await ledger.payloadsOf(plan)).plan !== undefined;
      if (isShown) held.push(await describe(ledger, flow, plan));
    }
  }
  return held;
}

export async function heldPlan(ledger: Ledger, plan: Entry<'plan'>): Promise<HeldPlan> {
  return describe(ledger, await flowHeldAt(ledger, plan), plan);
}

/** The answer is an entry, so it counts whenever a driver next looks, and whether or not one is running. */
export async function answerPlan(
  transaction: Transaction,
  plan: Entry<'plan'>,
  answering: Answering,
): Promise<Answered> {
  const flow = await flowHeldAt(transaction, plan);
  await checkSigner(transaction, plan, await quorumOfPlan(transaction, flow, plan), answering);
  appendAnswer(transaction, plan, answering);
  return { id: plan.id, status: answering.answer === 'approval' ? 'approved' : 'rejected', missing: 0 };
}

async function flowHeldAt(view: View, plan: Entry<'plan'>): Promise<Flow> {
  const flow = await flowOf(view, plan.run as Id);
  if (isHeld(flow, plan, view.now)) return flow;
  throw new CustodyError('conflict', `That plan is not waiting for a person. See \`custody plans ${plan.id}\`.`);
}

function isHeld({ journal }: Flow, { id, body }: Entry<'plan'>, now: number): boolean {
  const latest = journal.plans.at(-1);
  const isOpen = !journal.ended && journal.standing !== 'lost' && journal.adopted !== id;
  return isOpen && latest?.id === id && !latest.answer && now < (body.expires ?? 0);
}

async function describe(ledger: Ledger, flow: Flow, plan: Entry<'plan'>): Promise<HeldPlan> {
  const { run, workflow, person } = await summarise(ledger, flow, flow.journal);
  return {
    ...{ id: plan.id, run, workflow, person, version: plan.body.version, agent: plan.actor?.id as string },
    time: new Date(plan.time).toISOString(),
    expires: new Date(plan.body.expires as number).toISOString(),
    plan: (await needed(ledger, plan.id, 'plan')) as unknown as StoredPlan,
    roles: needOfPlan(flow).roles,
    statement: statementOf(ledger.genesis.origin, plan),
  };
}
