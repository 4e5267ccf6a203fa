import { requireContract } from '../../authority/in-force.js';
import { restrict } from '../../authority/restrictions.js';
import { childOf } from '../../ledger/indexing.js';
import type { Transaction } from '../../ledger/transaction.js';
import { everyEntry, type View } from '../../ledger/view.js';
import { type Entry, SYSTEM } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { canonicalJson, type Json, type JsonObject } from '../../model/json.js';
import { adoptedPlan, type StepNote } from '../journal.js';
import type { PlannedStep, Violation } from '../report.js';
import type { FinishedStep } from '../workflow.js';
import { appendTransition, type Flow, needed, outputsOf, plannedStep, stepsOf, within } from './flow.js';

interface Found extends Pick<Violation, 'type' | 'message'> {
  readonly causes: readonly Id[];
}

/** What the user's own code made of an output, before the lock was taken. */
export interface Review {
  readonly claims?: JsonObject;
  readonly failures: readonly { readonly type: 'check' | 'invariant'; readonly message: string }[];
}

/** What that code is shown. Only invariants need the other outputs. */
export async function finishedStep(view: View, flow: Flow, step: number, withOthers: boolean): Promise<FinishedStep> {
  const { id, worker } = await plannedStep(view, flow, step);
  const { delegation, reply } = flow.journal.steps[step] as StepNote;
  const [input, output] = [await needed(view, delegation, 'task'), await needed(view, reply as Id, 'content')];
  const outputs = Object.fromEntries([...(withOthers ? await outputsOf(view, flow) : []), [id, output]]);
  const trigger = withOthers ? await needed(view, flow.trigger.id, 'content') : null;
  return { step: id, worker, input, output, outputs, trigger };
}

export async function auditCall(
  transaction: Transaction,
  flow: Flow,
  step: number,
  { id, body }: Entry<'action'>,
  isPlanned: boolean,
): Promise<void> {
  const tool = (await requireContract(transaction)).contract.tools.get(body.tool);
  const found: Found[] = [];
  if (body.reason === 'data-class')
    found.push({ type: 'data-class', message: String(await needed(transaction, id, 'message')), causes: [id] });
  if (!isPlanned && tool?.effect === 'write')
    found.push({
      type: 'outside-plan',
      message: `It called "${tool.name}", a write that its step does not list.`,
      causes: [id],
    });
  await report(transaction, flow, step, found);
}

/** The last word on a step that has replied. */
export async function auditStep(transaction: Transaction, flow: Flow, step: number, review: Review): Promise<void> {
  const note = flow.journal.steps[step] as StepNote;
  const reply = note.reply as Id;
  const done = await doneBy(transaction, note);
  const unsourced = unsurfacedFacts(done, reply, await needed(transaction, reply, 'content'));
  const found = [
    ...refusedData(done),
    ...(await strayWrites(transaction, done, await plannedStep(transaction, flow, step))),
    ...(await contradictions(transaction, flow, reply, review.claims ?? {})),
    ...review.failures.map((failure) => ({ ...failure, causes: [reply] })),
  ];
  // A fact without its source fails the plan, so there is nothing to halt.
  await report(transaction, flow, step, [...found, ...(unsourced ? [unsourced] : [])], !unsourced);
  const verdict = unsourced
    ? ({ state: 'failed', final: true, payloads: { message: unsourced.message } } as const)
    : ({ state: 'succeeded', payloads: { claims: review.claims } } as const);
  appendTransition(transaction, flow, { step, ...verdict });
}

/** What was recorded beneath the attempts that led to this output. */
async function doneBy(view: View, { series }: StepNote): Promise<Entry[]> {
  const done: Entry[][] = [];
  for (const delegation of series) done.push(await view.fold(childOf(delegation), everyEntry));
  return done.flat();
}

function refusedData(done: readonly Entry[]): Found[] {
  return done
    .filter((entry) => entry.kind === 'access-refusal' && entry.body.reason === 'data-class')
    .map(({ id }) => ({
      type: 'data-class',
      message: 'It asked for data of a class that is beyond it.',
      causes: [id],
    }));
}

async function strayWrites(view: View, done: readonly Entry[], { tools }: PlannedStep): Promise<Found[]> {
  const { contract } = await requireContract(view);
  const causes = done.filter(({ kind }) => kind === 'state-write').map(({ id }) => id);
  if (causes.length === 0 || tools.some((tool) => contract.tools.get(tool)?.effect === 'write')) return [];
  return [{ type: 'outside-plan', message: 'It wrote shared state, and its step lists no tool that writes.', causes }];
}

function unsurfacedFacts(done: readonly Entry[], reply: Id, output: Json): Found | undefined {
  const recalled = new Set(done.flatMap((entry) => (entry.kind === 'recall' ? entry.body.facts : [])));
  const cited = new Set(recalled.size > 0 ? canonicalJson(output).match(/[0-9a-z]+/g) : []);
  const missing = [...recalled].filter((fact) => !cited.has(fact));
  if (missing.length === 0) return undefined;
  const message = `It was given facts from memory whose ids its output does not show: ${missing.join(', ')}.`;
  return { type: 'provenance', message, causes: [reply, ...missing] };
}

async function contradictions(view: View, { journal }: Flow, reply: Id, claims: JsonObject): Promise<Found[]> {
  const found: Found[] = [];
  if (Object.keys(claims).length === 0) return found;
  for (const [step, { id }] of await stepsOf(view, adoptedPlan(journal))) {
    const note = journal.steps[step];
    if (note?.state !== 'succeeded') continue;
    for (const [key, value] of Object.entries((await needed(view, note.last, 'claims')) ?? {})) {
      const [was, is] = [value, Object.hasOwn(claims, key) ? claims[key] : value].map(canonicalJson);
      const message = `It says that "${key}" is ${is}, and the step "${id}" said ${was}.`;
      if (was !== is) found.push({ type: 'contradiction', message, causes: [note.reply as Id, reply] });
    }
  }
  return found;
}

async function report(
  transaction: Transaction,
  flow: Flow,
  step: number,
  found: readonly Found[],
  mayHalt = true,
): Promise<void> {
  if (found.length === 0) return;
  const { delegation } = flow.journal.steps[step] as StepNote;
  const { id } = await plannedStep(transaction, flow, step);
  const violations = found.map(({ type, message, causes }) =>
    transaction.append({
      ...{ ...within(flow), kind: 'violation', causes, payloads: { step: id, message } },
      body: { type, plan: flow.journal.adopted as Id, step, delegation },
    }),
  );
  if (!mayHalt || !flow.workflow.body.halting) return;
  await restrict(transaction, 'suspension', {
    subject: { type: 'run', id: flow.trigger.id },
    actor: SYSTEM,
    reason: `A failed check halted the run at the step "${id}". ${found[0]?.message}`,
    causes: violations.map((violation) => violation.id),
  });
}
