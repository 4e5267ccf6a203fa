import { pastContract } from '../../authority/in-force.js';
import type { Contract } from '../../contract/contract.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { currentEntriesOfRun } from '../../steps/run-entries.js';
import { doubledAmong } from '../../watch/detectors/duplicate-effect.js';
import { spellOut } from '../../watch/spelling.js';
import { readWorkflow } from '../../workflow/record.js';
import { canDouble } from '../../workflow/retries.js';
import { librarySteps, type Steps } from './library-steps.js';
import { messagesIn } from './messages.js';
import { planSteps } from './plan-steps.js';
import type { RecordedCall, RecordedDispute, RecordedRewrite, RecordedRun } from './recorded-run.js';
import { type TimelineStep, timelineOf } from './timeline.js';

export async function readRun(ledger: Ledger, id: Id): Promise<RecordedRun> {
  const entries = await currentEntriesOfRun(ledger, id);
  const timeline = await timelineOf(ledger, id, entries);
  const workflow = await readWorkflow(ledger, id);
  const { steps, asides } = workflow ? planSteps(workflow, timeline) : librarySteps(id, timeline);
  const trigger = timeline.find((moment) => moment.id === id);
  const disputes = await disputesIn(ledger, entries);
  return {
    ...{ id, steps, asides, workflow: workflow?.workflow, output: workflow?.plan?.output },
    reply: workflow && timeline.find(({ kind, scope }) => kind === 'reply' && scope === id)?.id,
    trigger: trigger?.content,
    isTriggerErased: trigger?.erased?.includes('content'),
    calls: callsIn(timeline, { steps, asides }, await contractsOf(ledger, timeline)),
    messages: disputes.length > 0 ? await messagesIn(ledger, entries, timeline, steps) : [],
    rewrites: await rewritesIn(ledger, entries),
    violations: workflow?.violations ?? [],
    disputes,
  };
}

function callsIn(
  timeline: readonly TimelineStep[],
  { steps, asides }: Steps,
  contracts: ReadonlyMap<Id, Contract>,
): RecordedCall[] {
  const planned = new Map(
    [...steps, ...asides].map((step) => [step.scope, step.planned?.id]).filter(([, step]) => step) as [Id, string][],
  );
  const ending = new Map(steps.map(({ id }, at) => [id, at + 1]));
  const calls: RecordedCall[] = [];
  let after = 0;
  for (const moment of timeline) {
    const { id, kind, scope, agent, tool = '', outcome = 'unknown', result, attempt = 1, erased, contract } = moment;
    if (kind !== 'delegation') after = Math.max(after, ending.get(id) ?? 0);
    if (kind !== 'action') continue;
    const declared = contracts.get(contract ?? '')?.tools.get(tool);
    calls.push({
      ...{ id, scope, step: planned.get(scope), agent, tool, outcome, result, attempt, after },
      arguments: moment.arguments ?? null,
      isErased: erased?.includes('arguments') || moment.isResultErased,
      repeating: declared && (canDouble(declared) ? 'doubles' : 'harmless'),
    });
  }
  return calls;
}

/** A call is judged by the contract under which it was made. */
async function contractsOf(ledger: Ledger, timeline: readonly TimelineStep[]): Promise<Map<Id, Contract>> {
  const contracts = new Map<Id, Contract>();
  for (const version of new Set(timeline.flatMap(({ contract }) => contract ?? []))) {
    const contract = await pastContract(ledger, version);
    if (contract) contracts.set(version, contract);
  }
  return contracts;
}

async function disputesIn(ledger: Ledger, entries: readonly Entry[]): Promise<RecordedDispute[]> {
  const disputes = entries.filter(({ kind }) => kind === 'dispute');
  const payloads = await ledger.payloads(disputes, ['field', 'value']);
  return disputes.map(({ id, seq, parent }) => {
    const { field, value } = payloads.get(seq) ?? {};
    return { id, entry: parent as Id, field: field as string | undefined, value };
  });
}

/** The detector is asked directly, since its findings may not have been recorded yet. */
async function rewritesIn(ledger: Ledger, entries: readonly Entry[]): Promise<RecordedRewrite[]> {
  const writes = entries.filter(
    (entry): entry is Entry<'state-write'> => entry.kind === 'state-write' && entry.attempt !== undefined,
  );
  const payloads = await ledger.payloads(writes, ['digest']);
  const found = doubledAmong(writes, ({ seq }) => payloads.get(seq) ?? {});
  return spellOut(
    ledger,
    found.map(({ about, detail, message }) => ({ id: about[0] as Id, key: String(detail?.key), message })),
  );
}
