// From the spans of some traces that have just been read, and what the ledger has of those traces, to what to write.
import { inRun } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { latestEntry, type View } from '../../ledger/view.js';
import type { Id } from '../../model/ids.js';
import type { PreparedRecord } from '../draft.js';
import type { Plan } from '../plan.js';
import { asGated, gatedTwins, type Twin } from '../seen-twice.js';
import { contradicts, isResent, writesFor } from './changes.js';
import { readTogether } from './read-together.js';
import type { Ending, TraceStep } from './step.js';
import { entriesAround, type StoredStep, storedSteps } from './stored.js';

/** The records of one trace, in the order in which they came. The first is its trigger. */
export type Arrived = readonly [trigger: PreparedRecord, ...PreparedRecord[]];

interface ReadTrace {
  readonly trigger: PreparedRecord;
  readonly stored: ReadonlyMap<Id, StoredStep>;
  /** Each step before, and after, it was read with the others. */
  readonly given: ReadonlyMap<Id, TraceStep>;
  readonly steps: readonly TraceStep[];
  readonly conflicts: PreparedRecord[];
  readonly records: number;
}

/** With `isLive`, more spans may follow. Reading is done before the lock is taken, so that the gate need not wait for it. */
export async function planTraces(ledger: Ledger, traces: readonly Arrived[], isLive: boolean): Promise<Plan[]> {
  const size = await ledger.size();
  const known = new Set((await ledger.getAll(traces.map(([{ id }]) => id))).map(({ id }) => id));
  const read: ReadTrace[] = [];
  for (const trace of traces) read.push(await readTrace(ledger, trace, known.has(trace[0].id), isLive));
  const twins = await gatedTwins(
    ledger,
    read.flatMap(({ steps }) => steps),
  );
  return read.map((trace) => {
    const { id } = trace.trigger;
    const holds = async (view: View): Promise<boolean> =>
      known.has(id) ? ((await view.fold(inRun(id), latestEntry))?.seq ?? 0) < size : !(await view.get(id));
    return Object.assign(planOf(ledger, trace, twins), { holds });
  });
}

async function readTrace(
  ledger: Ledger,
  [trigger, ...records]: Arrived,
  isKnown: boolean,
  isLive: boolean,
): Promise<ReadTrace> {
  const arrived = withEndings(records);
  const { entries, isCut } = isKnown ? await entriesAround(ledger, trigger.id, arrived) : { entries: [], isCut: false };
  const stored = isKnown ? await storedSteps(ledger, entries, trigger.place) : new Map<Id, StoredStep>();
  const given = new Map([...stored].map(([id, { step }]) => [id, step]));
  const conflicts: PreparedRecord[] = [];
  const compare = (record: Ending | undefined, earlier: Ending | undefined, conflictsWith: Id): void => {
    if (record && earlier && !isResent(record, earlier, ledger.digest))
      conflicts.push({ ...record, id: conflictsWith, conflictsWith });
  };
  for (const step of arrived) {
    const [earlier, kept] = [given.get(step.id), stored.get(step.id)];
    // A reply or a log event holds its span's content, so it must not follow a span that was erased.
    const isContent = step.record.kind === 'reply' || step.payloads.messages !== undefined;
    if (kept?.isErased || (isContent && stored.get(step.links.parent ?? '')?.isErased)) continue;
    if (!earlier || (kept?.isOutdated && earlier === kept.step && !contradicts(step, earlier))) {
      given.set(step.id, step);
      continue;
    }
    const known = kept?.entry.id ?? step.id;
    compare(step, earlier, known);
    compare(step.ending, earlier.ending, known);
    if (step.ending && !earlier.ending && earlier.record.kind === 'action')
      given.set(step.id, { ...earlier, ending: step.ending });
  }
  const hasRoot = (): boolean => [...given.values()].some(({ links }) => links.parent === trigger.id);
  const steps = readTogether([...given.values()], {
    isFinished: !isCut && (!isLive || hasRoot()),
    digest: ledger.digest,
  });
  return { trigger, stored, given, steps, conflicts, records: records.length };
}

/** A span's outcome follows its action. */
function withEndings(records: readonly PreparedRecord[]): TraceStep[] {
  const steps: TraceStep[] = [];
  for (const prepared of records) {
    const last = steps.at(-1);
    const isEnding = prepared.record.kind === 'outcome' && last && last.id === prepared.links.parent;
    if (isEnding) steps[steps.length - 1] = { ...last, ending: prepared };
    else steps.push(prepared);
  }
  return steps;
}

function planOf(ledger: Ledger, trace: ReadTrace, twins: ReadonlyMap<Id, Twin>): Plan {
  const { trigger, stored, given, conflicts, records } = trace;
  const writes = [trigger];
  const steps = [trigger];
  // The outcomes of new spans that proved to tell of another span's call. They are neither written nor known.
  let folded = 0;
  for (const read of trace.steps) {
    const kept = stored.get(read.id);
    const { step, conflict } = asGated(read, twins.get(read.id));
    writes.push(...writesFor(step, given.get(step.id), kept, ledger.digest));
    if (!kept && given.get(step.id)?.ending && !step.ending) folded++;
    if (conflict && !kept?.isErased) conflicts.push(conflict);
    steps.push(kept?.isErased ? kept.step : step);
  }
  const skipped = Math.max(0, records - (writes.length - 1) - conflicts.length - folded);
  return { writes: writes.concat(conflicts), steps, skipped };
}
