import { pass } from '../../authority/delegating.js';
import type { Granted } from '../../authority/granting.js';
import { issueToken } from '../../authority/tokens.js';
import type { Transaction } from '../../ledger/transaction.js';
import type { View } from '../../ledger/view.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { seedOf } from '../calls.js';
import { adoptedPlan, type StepNote } from '../journal.js';
import type { PlannedStep } from '../report.js';
import { feedersOf, resolveInput } from '../wiring.js';
import { endRun } from './ending.js';
import {
  appendTransition,
  type Driven,
  due,
  type Flow,
  flowOf,
  leasedStep,
  needed,
  outputsOf,
  plannedStep,
  stepsOf,
  within,
} from './flow.js';

/** A process, as another on the same machine can look for it. */
export type DriverProcess = { readonly machine: string; readonly pid: number; readonly started: number };

export interface Lease {
  readonly lease: Id;
  readonly holder: DriverProcess;
}

export interface Taking {
  /** Becomes the id of the transition, which is the lease. */
  readonly id: Id;
  readonly step: number;
  readonly after?: Id;
  /** The leases whose processes the driver has seen to be dead. */
  readonly abandoned?: readonly Id[];
  readonly holder: DriverProcess;
  readonly leaseMs: number;
  /** Of the workers' code, by name. */
  readonly versions: Readonly<Record<string, string>>;
}

/** All that a driver needs to run one attempt. */
export interface Taken {
  readonly lease: Id;
  readonly worker: string;
  readonly agent: string;
  readonly input: Json;
  readonly delegation: Id;
  readonly grant: Id;
  readonly token: string;
  readonly attempt: number;
  readonly seed: number;
  readonly remainingMs: number;
}

type Attempt = Pick<StepNote, 'delegation' | 'attempt' | 'deadline'> & { readonly token?: string };

/** Gives a step to one driver: its attempt so far, if that still has time, and otherwise a new one. */
export async function take(transaction: Transaction, flow: Driven, taking: Taking): Promise<Taken | undefined> {
  const { id, step, after, abandoned, holder, leaseMs, versions } = taking;
  if (leasedStep(flow, id) === step) return handOver(transaction, flow, step);
  if (!due(flow, transaction.now, { type: 'work', step, after }, abandoned)) return undefined;
  const planned = await plannedStep(transaction, flow, step);
  const attempt = (await carriedOn(transaction, flow, step)) ?? (await delegate(transaction, flow, step, planned));
  if (!attempt) return undefined;

  await transaction.get(id);
  appendTransition(transaction, flow, {
    ...{ id, step, state: 'running', of: attempt, deadline: attempt.deadline, until: transaction.now + leaseMs },
    code: transaction.name(versions[planned.worker] ?? planned.version, 'reported'),
    payloads: { holder },
  });
  return handOver(transaction, { ...flow, ...(await flowOf(transaction, flow.trigger.id)) }, step, attempt.token);
}

export async function holdersOf(view: View, { journal }: Flow): Promise<Lease[]> {
  const leases: Lease[] = [];
  for (const { state, last } of Object.values(journal.steps)) {
    const entry = state === 'running' ? await view.get(last) : undefined;
    const holder = entry && (await view.payloadsOf(entry, ['holder'])).holder;
    if (holder) leases.push({ lease: last, holder: holder as DriverProcess });
  }
  return leases;
}

/** False means that the step has been taken from this driver. */
export function renew(transaction: Transaction, flow: Flow, lease: Id, leaseMs: number): boolean {
  const step = leasedStep(flow, lease);
  if (step === undefined) return false;
  transaction.append({ ...within(flow), kind: 'lease', body: { step, until: transaction.now + leaseMs } });
  return true;
}

async function carriedOn(transaction: Transaction, flow: Flow, step: number): Promise<Attempt | undefined> {
  const note = flow.journal.steps[step];
  if (note?.state !== 'running' && note?.state !== 'paused') return undefined;
  if (transaction.now < note.deadline) return note;
  appendTransition(transaction, flow, { step, state: 'interrupted' });
  return undefined;
}

/** A delegation that the gate refuses ends the run, since no other step could stand in for this one. */
async function delegate(
  transaction: Transaction,
  flow: Driven,
  step: number,
  planned: PlannedStep,
): Promise<Attempt | undefined> {
  const { agent, tools, timeoutMs } = planned;
  const { task, causes } = await inputOf(transaction, flow, planned);
  const attempt = (flow.journal.steps[step]?.attempt ?? 0) + 1;
  const passed = await pass(transaction, flow.root, {
    ...{ kind: 'delegation', id: transaction.newId(), run: flow.trigger.id, continues: true, causes },
    to: { agent, tools, expiresInMs: timeoutMs },
    attempt: attempt > 1 ? attempt : undefined,
    payloads: { task },
  });
  if (passed.status === 'denied') {
    await endRun(transaction, flow, `The step "${planned.id}" could not be started. ${passed.message}`);
    return undefined;
  }
  const { expires, token } = passed.grant as Granted;
  return { delegation: passed.id, attempt, deadline: Date.parse(expires), token };
}

/** From the record and never from a driver's memory, so that a resumed run feeds its steps what an unbroken one does. */
async function inputOf(
  transaction: Transaction,
  flow: Flow,
  planned: PlannedStep,
): Promise<{ task: Json; causes: Id[] }> {
  const feeders = feedersOf(planned);
  const steps = [...(await stepsOf(transaction, adoptedPlan(flow.journal)))];
  const trigger = await needed(transaction, flow.trigger.id, 'content');
  return {
    task: resolveInput(planned, trigger, await outputsOf(transaction, flow, feeders)),
    causes: steps.filter(([, { id }]) => feeders.includes(id)).map(([step]) => flow.journal.steps[step]?.reply as Id),
  };
}

async function handOver(transaction: Transaction, flow: Driven, step: number, token?: string): Promise<Taken> {
  const { last, delegation, attempt, series, deadline } = flow.journal.steps[step] as StepNote;
  const { worker, agent } = await plannedStep(transaction, flow, step);
  const grant = ((await transaction.get(delegation)) as Entry<'delegation'>).body.grant as Id;
  return {
    ...{ lease: last, worker, agent, delegation, grant, attempt },
    input: await needed(transaction, delegation, 'task'),
    token: token ?? issueToken(transaction, { role: 'agent', grant }, flow.root).token,
    seed: seedOf(transaction, series),
    remainingMs: deadline - transaction.now,
  };
}
