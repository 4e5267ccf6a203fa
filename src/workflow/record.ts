import { shownName } from '../authority/people.js';
import { childOf } from '../ledger/indexing.js';
import { keyChainOf } from '../ledger/key-chain.js';
import type { Ledger } from '../ledger/ledger.js';
import { everyEntry } from '../ledger/view.js';
import { type Entry, isKind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import { ERASED } from '../model/names.js';
import { formatVerifierKey } from '../proof/note.js';
import { callsOf, seedOf } from './calls.js';
import { type Journal, progress, type StepNote } from './journal.js';
import { next } from './next.js';
import { endId, findOpening, type Opening } from './opening.js';
import { rejectionReason } from './plan-approval.js';
import { isPlanSigned } from './plan-signature.js';
import { readJournal } from './read-journal.js';
import type {
  AttemptRecord,
  PlanRecord,
  RunSummary,
  StepRecord,
  StoredPlan,
  Violation,
  WorkflowRecord,
} from './report.js';
import { earlierWrites } from './retries.js';

/** Undefined for a run that followed no plan. */
export async function readWorkflow(ledger: Ledger, run: Id): Promise<WorkflowRecord | undefined> {
  const opening = await findOpening(ledger, run);
  if (!opening) return undefined;
  const journal = await readJournal(ledger, opening);
  const entries = await ledger.fold(childOf(opening.workflow.id), everyEntry);
  const plans = await plansOf(ledger, journal, entries);
  const plan = plans.find(({ id }) => id === journal.adopted)?.plan as StoredPlan | undefined;
  const numbers = journal.plans.find(({ id }) => id === journal.adopted)?.steps?.map(({ step }) => step) ?? [];
  const attempts = await attemptsOf(ledger, entries);
  const steps = (plan?.steps ?? []).map((step, at): StepRecord => {
    const number = numbers[at] as number;
    return { ...step, state: journal.steps[number]?.state ?? 'pending', attempts: attempts.get(number) ?? [] };
  });
  const payload = async (id: Id | undefined, name: string): Promise<Json | undefined> => {
    const entry = id && (await ledger.get(id));
    return entry ? (await ledger.payloadsOf(entry, [name]))[name] : undefined;
  };
  const last = journal.ended === 'succeeded' ? steps.find(({ id }) => id === plan?.output) : undefined;
  return {
    ...(await summarise(ledger, opening, journal)),
    ...{ trigger: await payload(run, 'content'), plans, plan, steps, violations: await violationsOf(ledger, entries) },
    output: await payload(last?.attempts.at(-1)?.reply, 'content'),
    error: (await payload(endId(ledger, run), 'error')) as string | undefined,
  };
}

export async function summarise(ledger: Ledger, { trigger, workflow }: Opening, journal: Journal): Promise<RunSummary> {
  const { state, waitingFor } = next(journal, ledger.now);
  return {
    run: trigger.id,
    workflow: (await ledger.spell([workflow.body.name])).get(workflow.body.name) ?? ERASED,
    person: await shownName(ledger, trigger.body.person as Id),
    time: new Date(trigger.time).toISOString(),
    state,
    waitingFor,
  };
}

async function plansOf(ledger: Ledger, journal: Journal, entries: readonly Entry[]): Promise<PlanRecord[]> {
  const adoptions = entries.filter((entry) => entry.kind === 'adoption');
  const keys = await keyChainOf(ledger, ledger.genesis);
  const records: PlanRecord[] = [];
  for (const entry of entries.filter((entry) => entry.kind === 'plan')) {
    const { id, body } = entry;
    const children = await ledger.fold(childOf(id), everyEntry);
    const { plan, reasons = [] } = await ledger.payloadsOf(entry);
    const adoption = adoptions.find((each) => each.body.plan === id);
    const rejection = children.find(({ kind }) => kind === 'rejection');
    const signature = children.find((child) => child.kind === 'plan-signature');
    const signer = { origin: ledger.genesis.origin, key: formatVerifierKey(keys.at(entry.seq)) };
    const approvals = children.filter((child) => adoption?.causes?.includes(child.id));
    const undecided = rejection || body.verdict === 'rejected' ? 'rejected' : 'held';
    records.push({
      ...{ id, version: body.version, plan },
      status: id === journal.adopted ? 'adopted' : adoption ? 'superseded' : undecided,
      reasons: rejection ? [await rejectionReason(ledger, rejection)] : (reasons as string[]),
      signed: signature !== undefined && isPlanSigned(signer, entry, signature.body.signature),
      approvedBy: await Promise.all(approvals.map(({ actor }) => shownName(ledger, actor?.id as Id))),
      rejectedBy: rejection && (await shownName(ledger, rejection.actor?.id as Id)),
      amendedFor: body.version > 1 ? await requestsBefore(ledger, entry, entries) : undefined,
    });
  }
  return records;
}

async function requestsBefore(
  ledger: Ledger,
  amendment: Entry<'plan'>,
  entries: readonly Entry[],
): Promise<PlanRecord['amendedFor']> {
  const returned = entries
    .filter((entry) => entry.kind === 'transition')
    .filter(({ seq, body }) => seq < amendment.seq && body.state === 'returned')
    .filter(({ body }) => body.version === amendment.body.version - 1);
  const amended = entries.find(({ id }) => id === returned[0]?.body.plan);
  if (!isKind(amended, 'plan')) return [];
  const plan = (await ledger.payloadsOf(amended, ['plan'])).plan as StoredPlan | undefined;
  const names = new Map(amended.body.steps?.map(({ step }, at) => [step, plan?.steps[at]?.id]));
  const messages = await ledger.payloads(returned, ['message']);
  return returned.map(({ seq, body: { step, delegation } }) => ({
    step: names.get(step) ?? ERASED,
    delegation,
    request: messages.get(seq)?.message ?? ERASED,
  }));
}

async function attemptsOf(ledger: Ledger, entries: readonly Entry[]): Promise<Map<number, AttemptRecord[]>> {
  const transitions = entries.filter((entry) => entry.kind === 'transition');
  const versions = await ledger.spell(transitions.flatMap(({ body }) => body.code ?? []));
  const messages = await ledger.payloads(transitions, ['message']);
  const attempts = new Map<number, AttemptRecord[]>();
  let state = progress.initial();
  for (const entry of entries) {
    state = progress.apply(state, entry);
    if (!isKind(entry, 'transition')) continue;
    const { step, delegation, code } = entry.body;
    const note = state.steps[step] as StepNote;
    const { attempt, series, reply } = note;
    const all = attempts.get(step) ?? [];
    const before = all.find((each) => each.delegation === delegation);
    const record: AttemptRecord = {
      ...{ delegation, attempt, reply, state: entry.body.state, seed: seedOf(ledger, series) },
      version: versions.get(code ?? '') ?? before?.version ?? ERASED,
      calls: before?.calls ?? (await callsAnswered(ledger, note)),
      message: messages.get(entry.seq)?.message,
    };
    attempts.set(step, [...all.filter((each) => each !== before), record]);
  }
  return attempts;
}

/** A retry is answered with the earlier attempts' writes too, so a replay of it needs them. */
async function callsAnswered(ledger: Ledger, note: StepNote): Promise<string[]> {
  const carried = (await earlierWrites(ledger, note)).map(({ proposal }) => proposal);
  return [...carried, ...(await callsOf(ledger, note.series))].map(({ id }) => id);
}

async function violationsOf(ledger: Ledger, entries: readonly Entry[]): Promise<Violation[]> {
  const violations = entries.filter((entry) => entry.kind === 'violation');
  const payloads = await ledger.payloads(violations);
  return violations.map(({ id, seq, body }) => {
    const { step = ERASED, message = ERASED } = payloads.get(seq) ?? {};
    return { id, type: body.type, step: String(step), message: String(message) };
  });
}
