import { memberOf } from '../../authority/enrolment.js';
import { requireContract } from '../../authority/in-force.js';
import { classBeyond, narrow } from '../../authority/narrowing.js';
import { chainOf } from '../../authority/standing.js';
import { actorFor } from '../../authority/tokens.js';
import type { Contract } from '../../contract/contract.js';
import { keyChainOf } from '../../ledger/key-chain.js';
import type { LedgerKeys } from '../../ledger/keys.js';
import type { Transaction } from '../../ledger/transaction.js';
import type { View } from '../../ledger/view.js';
import { SYSTEM } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { type Bounds, checkPlan } from '../check-plan.js';
import { adoptedPlan, type PlanNote, type StepTerms, triesSinceAdoption } from '../journal.js';
import type { Plan, PlanRequest, WorkerDescription } from '../plan.js';
import { answersTo, isByNamedPlanner, rejectionReason } from '../plan-approval.js';
import { signPlan } from '../plan-signature.js';
import type { StoredPlan } from '../report.js';
import { needsOf } from '../wiring.js';
import { type Driven, type Flow, needed, outputsOf, stepsOf, within } from './flow.js';

const DEFAULT_TIMEOUT_MS = 300_000;

/** What the planner gave: a plan, or the error with which it failed. */
export interface Proposed {
  readonly plan?: Json;
  readonly error?: Json;
  /** The planner's decisions. */
  readonly causes?: readonly Id[];
}

export async function planRequest(view: View, flow: Flow): Promise<PlanRequest> {
  const rejected: PlanRequest['rejected'][number][] = [];
  for (const { id } of triesSinceAdoption(flow.journal))
    rejected.push({ plan: await needed(view, id, 'plan'), reasons: await reasonsAgainst(view, flow, id) });
  return {
    trigger: await needed(view, flow.trigger.id, 'content'),
    workers: await workersOf(view, flow),
    rejected,
    amending: flow.journal.adopted ? await amendment(view, flow) : undefined,
  };
}

export async function reasonsAgainst(view: View, flow: Flow, plan: Id): Promise<string[]> {
  const { rejection } = await answersTo(view, flow, plan);
  return rejection
    ? [await rejectionReason(view, rejection)]
    : (((await needed(view, plan, 'reasons')) ?? []) as string[]);
}

async function amendment(view: View, flow: Flow): Promise<PlanRequest['amending']> {
  const { journal } = flow;
  const { output } = (await needed(view, journal.adopted as Id, 'plan')) as unknown as Plan;
  const steps = await stepsOf(view, adoptedPlan(journal));
  const needs: { step: string; request: Json }[] = [];
  for (const [step, { id }] of steps) {
    const note = journal.steps[step];
    if (note?.state === 'returned') needs.push({ step: id, request: await needed(view, note.last, 'message') });
  }
  // As a planner would write it, so that it can hand the steps back with its changes.
  const written = [...steps.values()].map(({ agent: _, version: __, outputSchema: ___, ...step }) => step);
  return { plan: { steps: written, output }, finished: Object.fromEntries(await outputsOf(view, flow)), needs };
}

/** Keeps the planner's try whatever the verdict, and signs one that passes. */
export async function recordPlan(
  transaction: Transaction,
  flow: Driven,
  keys: LedgerKeys,
  { plan: proposed, error, causes }: Proposed,
): Promise<void> {
  const { entry: inForce, contract } = await requireContract(transaction);
  const checked =
    error === undefined
      ? checkPlan(proposed ?? null, await boundsOf(transaction, flow))
      : { reasons: [`The planner failed: ${error}`] };
  const fields = { ...within(flow, actorFor(flow.root)), kind: 'plan', grant: flow.trigger.grant, causes } as const;
  const facts = { version: (adoptedPlan(flow.journal)?.version ?? 0) + 1, contract: inForce.id };
  if ('reasons' in checked) {
    transaction.append({
      ...fields,
      body: { ...facts, verdict: 'rejected' },
      payloads: { plan: proposed, ...checked },
    });
    return;
  }
  const expires = flow.workflow.body.approvers && transaction.now + contract.approvals.expireAfterMs;
  const steps = await numbered(transaction, flow, checked.plan);
  const plan = transaction.append({
    ...fields,
    body: { ...facts, verdict: expires ? 'held' : 'accepted', expires, steps },
    payloads: { plan: checked.plan as unknown as Json },
  });
  const body = { signature: signPlan(keys, (await keyChainOf(transaction, keys.genesis)).current, plan) };
  transaction.append({ ...within(flow, SYSTEM), kind: 'plan-signature', parent: plan.id, body });
}

export async function adopt(transaction: Transaction, flow: Flow): Promise<void> {
  const { id, version } = flow.journal.plans.at(-1) as PlanNote;
  const causes = (await answersTo(transaction, flow, id)).approvals.map((approval) => approval.id);
  transaction.append({ ...within(flow), kind: 'adoption', causes, body: { plan: id, version } });
}

async function workersOf(view: View, { workflow }: Flow): Promise<WorkerDescription[]> {
  return (await needed(view, workflow.id, 'workers')) as unknown as WorkerDescription[];
}

async function boundsOf(view: View, flow: Flow): Promise<Bounds> {
  const { contract } = await requireContract(view);
  const chain = (await chainOf(view, flow.trigger.grant)).map(({ body }) => body);
  const { roles } = await memberOf(view, flow.trigger.body.person as Id);
  const coded = (await needed(view, flow.workflow.id, 'tools')) as string[];
  const steps = [...(await stepsOf(view, adoptedPlan(flow.journal)))];
  return {
    workers: await workersOf(view, flow),
    finished: steps.filter(([step]) => flow.journal.steps[step]?.state === 'succeeded').map(([, planned]) => planned),
    bars(agent, tools) {
      const { terms, denial } = narrow(contract, { chain, roles }, { agent, tools }, view.now);
      if (denial) return [denial.message];
      return tools.flatMap((name) => {
        const { dataClasses = [], executor } = contract.tools.get(name) ?? {};
        const beyond = classBeyond(contract, { chain: [...chain, terms], roles }, dataClasses);
        if (beyond) return [`"${name}" touches "${beyond}" data, which is beyond the person's roles or the grant.`];
        return executor === 'committer' || coded.includes(name) ? [] : [`the workflow has no code for "${name}".`];
      });
    },
    defaultTimeoutMs(tools) {
      const isHeld = tools.some((name) => mayWait(contract, flow, name));
      return DEFAULT_TIMEOUT_MS + (isHeld ? contract.approvals.expireAfterMs : 0);
    },
  };
}

/** Whether a step that lists the tool must allow time for people to sign. */
function mayWait(contract: Contract, flow: Flow, name: string): boolean {
  const { risk = 0, approvers = [] } = contract.tools.get(name) ?? {};
  const { confirm, approve } = contract.thresholds;
  if (risk >= approve || contract.policies.demandsOn(name).length > 0) return true;
  return risk >= confirm && approvers.length > 0 && !isByNamedPlanner(contract, flow);
}

async function numbered(view: View, { journal }: Flow, { steps }: StoredPlan): Promise<StepTerms[]> {
  const numbers = new Map([...(await stepsOf(view, adoptedPlan(journal)))].map(([step, { id }]) => [id, step]));
  let last = journal.plans.flatMap((plan) => plan.steps ?? []).reduce((most, { step }) => Math.max(most, step), -1);
  for (const { id } of steps) if (!numbers.has(id)) numbers.set(id, ++last);
  const numberOf = (id: string): number => numbers.get(id) as number;
  return steps.map((step) => {
    const { id, timeoutMs, retries, retryDelayMs } = step;
    return { step: numberOf(id), needs: needsOf(step).map(numberOf), timeoutMs, retries, retryDelayMs };
  });
}
