import type { Caller } from '../../authority/tokens.js';
import type { Transaction } from '../../ledger/transaction.js';
import type { View } from '../../ledger/view.js';
import { type Actor, type Body, type Entry, type Payloads, SYSTEM } from '../../model/entry.js';
import { CustodyError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { adoptedPlan, type Journal, type PlanNote, type StepNote } from '../journal.js';
import { keyOf, type Move, next } from '../next.js';
import { type Opening, requireOpening } from '../opening.js';
import { readJournal } from '../read-journal.js';
import type { PlannedStep, StoredPlan } from '../report.js';

/** A run as one request finds it. */
export interface Flow extends Opening {
  readonly journal: Journal;
}

export interface Driven extends Flow {
  /** The caller, as the run's first agent. */
  readonly root: Caller;
}

export async function flowOf(view: View, run: Id): Promise<Flow> {
  const opening = await requireOpening(view, run);
  return { ...opening, journal: await readJournal(view, opening) };
}

/**
 * A run is driven with the token that opened it, or by whoever could open a run for anyone. So no token need outlive a
 * crash, and a worker's token can drive nothing.
 */
export async function driven(view: View, caller: Caller, run: Id): Promise<Driven> {
  const flow = await flowOf(view, run);
  const grant = (await view.get(flow.trigger.grant as Id)) as Entry<'grant'>;
  if (mayDrive(caller, flow.trigger))
    return { ...flow, root: { role: 'agent', credential: caller.credential, grant, issuer: caller.issuer } };
  throw new CustodyError('forbidden', `This token did not open the run ${run}.`);
}

export function mayDrive({ role, grant, run }: Caller, trigger: Entry<'trigger'>): boolean {
  if (role === 'local' || role === 'admin') return true;
  return grant !== undefined && grant.id === trigger.grant && (run ?? trigger.id) === trigger.id;
}

/** The move as the state machine gives it now. Undefined means that another driver came first. */
export function due({ journal }: Flow, now: number, move: Move, abandoned: readonly Id[] = []): Move | undefined {
  return next(journal, now, abandoned).moves.find((each) => keyOf(each) === keyOf(move));
}

/** The number of the step that runs under this lease, unless it has been taken from its driver. */
export function leasedStep({ journal }: Flow, lease: Id): number | undefined {
  const found = Object.entries(journal.steps).find(([, { last, state }]) => last === lease && state === 'running');
  return found && !journal.ended ? Number(found[0]) : undefined;
}

export function within({ trigger, workflow }: Opening, actor: Actor = SYSTEM) {
  return { run: trigger.id, parent: workflow.id, basis: 'enforced', actor } as const;
}

/** The steps of a plan that passed its checks, by number. */
export async function stepsOf(view: View, plan: PlanNote | undefined): Promise<Map<number, PlannedStep>> {
  if (!plan?.steps) return new Map();
  const { steps } = (await needed(view, plan.id, 'plan')) as unknown as StoredPlan;
  return new Map(plan.steps.map(({ step }, at) => [step, steps[at] as PlannedStep]));
}

export async function plannedStep(view: View, { journal }: Flow, step: number): Promise<PlannedStep> {
  return (await stepsOf(view, adoptedPlan(journal))).get(step) as PlannedStep;
}

/** A payload that the run cannot go on without. One that was never given is null. */
export async function needed(view: View, id: Id, name: string): Promise<Json> {
  const entry = (await view.get(id)) as Entry;
  const value = entry.payloads?.[name] ? (await view.payloadsOf(entry, [name]))[name] : null;
  if (value !== undefined) return value;
  throw new CustodyError('not-found', `The ${name} of ${id} has been erased, so the run cannot go on. Revoke it.`);
}

/** The outputs of the steps that have succeeded, by id: all of them, or only those named. */
export async function outputsOf(view: View, { journal }: Flow, only?: readonly string[]): Promise<Map<string, Json>> {
  const outputs = new Map<string, Json>();
  for (const [step, { id }] of await stepsOf(view, adoptedPlan(journal))) {
    const note = journal.steps[step];
    if (note?.state === 'succeeded' && (only?.includes(id) ?? true))
      outputs.set(id, await needed(view, note.reply as Id, 'content'));
  }
  return outputs;
}

type Change = Omit<Body<'transition'>, 'plan' | 'version' | 'delegation'> & {
  readonly id?: Id;
  readonly actor?: Actor;
  readonly payloads?: Payloads;
  /** Set for an attempt's first transition. */
  readonly of?: Pick<StepNote, 'delegation' | 'attempt'>;
};

export function appendTransition(transaction: Transaction, flow: Flow, change: Change): Entry<'transition'> {
  const { id, actor, payloads, of, ...body } = change;
  const { delegation, attempt } = of ?? (flow.journal.steps[body.step] as StepNote);
  const { id: plan, version } = adoptedPlan(flow.journal) as PlanNote;
  return transaction.append({
    ...{ ...within(flow, actor), kind: 'transition', id, payloads, attempt: attempt > 1 ? attempt : undefined },
    body: { ...body, plan, version, delegation },
  });
}
