import { requireContract } from '../authority/in-force.js';
import { chainOf, standingDenial } from '../authority/standing.js';
import { requireAction } from '../gate/actions.js';
import { isHeld } from '../gate/answers.js';
import { approvalsFor } from '../gate/approvals.js';
import { childOf } from '../ledger/indexing.js';
import type { View } from '../ledger/view.js';
import { type Action, outcomeOf } from '../model/action.js';
import { isKind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Denial } from '../model/reasons.js';
import { type Journal, type PlanNote, progress, type StepNote } from './journal.js';
import { endId, type Opening } from './opening.js';
import { answersTo } from './plan-approval.js';

/** The workflow's own entries, and what people and the gate have done that bears on them. */
export async function readJournal(view: View, opening: Opening): Promise<Journal> {
  const { trigger, workflow } = opening;
  const end = await view.get(endId(view, trigger.id));
  const folded = await view.fold(childOf(workflow.id), progress);
  const isOpen = (plan: PlanNote): boolean =>
    plan.verdict === 'held' && plan === folded.plans.at(-1) && plan.id !== folded.adopted;
  const plans: PlanNote[] = [];
  for (const plan of folded.plans) plans.push(isOpen(plan) ? await answered(view, opening, plan) : plan);
  const steps = { ...folded.steps };
  for (const [step, note] of Object.entries(steps)) {
    if (note.action) steps[Number(step)] = { ...note, waitsFor: await waitOf(view, note.action) };
  }
  const denial = await denialOf(view, opening);
  return {
    run: trigger.id,
    settings: workflow.body,
    plans,
    adopted: folded.adopted,
    steps,
    standing: !denial ? 'good' : isTemporary(denial) ? 'suspended' : 'lost',
    ended: isKind(end, 'run-end') ? (end.body.status === 'ok' ? 'succeeded' : 'failed') : undefined,
  };
}

/** Why nothing may be done in the run. A view that only reads knows of no unknown kind, and the lock has the last word. */
export async function denialOf(view: View, { trigger }: Pick<Opening, 'trigger'>): Promise<Denial | undefined> {
  const authority = { run: trigger, person: trigger.body.person as Id, chain: await chainOf(view, trigger.grant) };
  return standingDenial(view, authority);
}

export function isTemporary({ reason }: Pick<Denial, 'reason'>): boolean {
  return reason === 'suspended' || reason === 'stopped' || reason === 'unknown-kind';
}

async function answered(view: View, opening: Opening, plan: PlanNote): Promise<PlanNote> {
  const { approvals, rejection } = await answersTo(view, opening, plan.id);
  return { ...plan, answer: rejection ? 'rejected' : approvals.length > 0 ? 'approved' : undefined };
}

async function waitOf(view: View, id: Id): Promise<StepNote['waitsFor']> {
  const action = await requireAction(view, id);
  const outcome = outcomeOf(action, view.now);
  if (outcome === 'unknown') return 'settlement';
  if (outcome !== 'pending') return undefined;
  if (action.admission) return 'outcome';
  return (await awaitsPerson(view, action)) ? 'approval' : undefined;
}

export async function awaitsPerson(view: View, action: Action): Promise<boolean> {
  return isHeld(action, view.now) && !(await approvalsFor(view, (await requireContract(view)).contract, action));
}
