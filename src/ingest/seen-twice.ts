// A call that an adapter gated, and that a trace or transcript also holds, is one action: the gate's. The host's id for
// the call links the two. An agent chooses the id that it gives the gate, so what the host says is always kept: in a
// span that stands in the call's place and, where it differs, in a conflict.
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, isKind, type Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { gatedAs, sourceIn } from '../steps/index-steps.js';
import type { PreparedRecord } from './draft.js';
import type { Plan } from './plan.js';
import { withPathsAsJudged } from './relative-paths.js';
import { isPartOf, isSameTool, isUnique, type Sighting } from './sighting.js';
import { writesFor } from './trace/changes.js';
import { asAction, asSpan, sightingOf, type TraceStep } from './trace/step.js';
import { storedSteps } from './trace/stored.js';

/** How far apart two clocks may put one call whose id is not unique. */
const NEAR_MS = 5 * 60_000;

/** The gate's record of an imported call. */
export interface Twin {
  readonly id: Id;
  /** The host names another tool or other arguments, or says that a denied call ran. */
  readonly differs: boolean;
}

interface GatedCall {
  readonly entry: Entry<'action'>;
  readonly tool?: string;
  readonly payloads: Payloads;
}

/** By the id of the imported step. */
export async function gatedTwins(ledger: Ledger, steps: readonly TraceStep[]): Promise<Map<Id, Twin>> {
  const calls = steps.flatMap((step) => {
    const seen = step.record.kind === 'action' ? sightingOf(step) : undefined;
    return seen?.id === undefined ? [] : [{ step, seen, callId: seen.id }];
  });
  const gated = await gatedCalls(ledger, new Set(calls.map(({ callId }) => callId)));
  const twins = new Map<Id, Twin>();
  for (const { step, seen, callId } of calls) {
    const distance = ({ entry }: GatedCall): number => Math.abs(entry.time - (step.links.at ?? 0));
    const { conversation, folder } = sourceIn(step.payloads) ?? {};
    const isNamed = ({ payloads }: GatedCall): boolean =>
      isUnique(callId) || (conversation !== undefined && conversation === sourceIn(payloads)?.conversation);
    const candidates = (gated.get(callId) ?? [])
      .filter((call) => isNamed(call) || distance(call) <= NEAR_MS)
      .sort((a, b) => distance(a) - distance(b));
    const same = candidates.find((call) => isSameCall(call, seen, folder));
    const twin = same ?? candidates.find(isNamed);
    if (twin) twins.set(step.id, { id: twin.entry.id, differs: !same || ranThoughDenied(twin, seen) });
  }
  return twins;
}

async function gatedCalls(ledger: Ledger, callIds: ReadonlySet<string>): Promise<Map<string | undefined, GatedCall[]>> {
  const found = await ledger.under([...callIds].map((id) => gatedAs(id, ledger.digest)));
  const entries = found.filter((entry) => isKind(entry, 'action'));
  const stored = await ledger.payloads(entries, ['source', 'arguments']);
  const names = await ledger.spell(entries.map(({ body }) => body.tool));
  const byId = new Map<string | undefined, GatedCall[]>();
  for (const entry of entries) {
    const payloads = stored.get(entry.seq) ?? {};
    const id = sourceIn(payloads)?.id;
    byId
      .set(id, byId.get(id) ?? [])
      .get(id)
      ?.push({ entry, tool: names.get(entry.body.tool), payloads });
  }
  return byId;
}

/** A host fills in defaults before it asks the gate, and a trace may hold only some arguments. */
function isSameCall({ tool, payloads }: GatedCall, seen: Sighting, folder?: string): boolean {
  const judged = payloads.arguments ?? {};
  const logged = withPathsAsJudged(seen.arguments, judged, folder);
  const isWithin = sourceIn(payloads)?.isPartial === true && isPartOf(judged, logged);
  return isSameTool(tool, seen.tool) && (isWithin || isPartOf(logged, judged));
}

/** Adapters give the model their refusal as the call's result, and a trace takes that for a success. */
function ranThoughDenied({ entry }: GatedCall, { status, result }: Sighting): boolean {
  const wasStopped = entry.basis === 'enforced' && entry.body.verdict === 'denied';
  return wasStopped && status === 'ok' && result !== undefined && !JSON.stringify(result).includes('Custody');
}

/** The step as it is to be stored, and the conflict to record beside the gate's entry, if any. */
export function asGated(step: TraceStep, twin: Twin | undefined): { step: TraceStep; conflict?: PreparedRecord } {
  // A step stays joined after the gate's entry, and with it the call's id, is erased.
  const sameAs = twin?.id ?? step.sameAs;
  if (sameAs === undefined) return { step };
  const seen = sightingOf(step) as Sighting;
  const payloads = { source: step.payloads.source, arguments: seen.arguments, result: seen.result };
  const conflict = twin?.differs ? { ...step, payloads, conflictsWith: twin.id } : undefined;
  return { step: { ...asSpan(step, seen), sameAs }, conflict };
}

/**
 * For a transcript's records. Its host may write a call down before it asks the gate, so a call that is in the ledger
 * already is looked at again when its outcome comes.
 */
export async function planTranscripts(ledger: Ledger, pieces: readonly (readonly PreparedRecord[])[]): Promise<Plan[]> {
  const records = pieces.flat().filter(({ firstHandIds }) => !firstHandIds);
  const calls = new Map<Id, TraceStep>(
    records.filter(({ record }) => record.kind === 'action').map((call) => [call.id, call]),
  );
  const given = new Set(calls.keys());
  const endings = new Map(
    records.filter(({ record }) => record.kind === 'outcome').map((ending) => [ending.links.parent as Id, ending]),
  );
  const load = async (ids: Id[]) => storedSteps(ledger, await ledger.getAll(ids), records[0]?.place ?? { file: '' });
  for (const [id, { step }] of await load([...endings.keys()].filter((id) => id && !calls.has(id)))) {
    const seen = sightingOf(step);
    if (seen) calls.set(id, asAction(step, seen));
  }
  const ended = (call: TraceStep): TraceStep => ({ ...call, ending: endings.get(call.id) });
  const twins = await gatedTwins(ledger, [...calls.values()].map(ended));
  const stored = await load([...twins.keys()]);

  return pieces.map((piece) => {
    const [writes, steps]: [PreparedRecord[], PreparedRecord[]] = [[], []];
    let skipped = 0;
    for (const prepared of piece) {
      const id = prepared.record.kind === 'outcome' ? (prepared.links.parent as Id) : prepared.id;
      const [call, twin, kept] = [calls.get(id), twins.get(id), stored.get(id)];
      const isJoined = call && twin;
      if (!isJoined || prepared.id !== id) writes.push(prepared);
      steps.push(prepared);
      if (!isJoined) continue;
      const { step } = asGated({ ...call, ending: undefined }, twin);
      const { conflict } = asGated(ended(call), twin);
      const isFirst = prepared.id === id || !given.has(id);
      const changes = isFirst && !kept?.step.sameAs ? writesFor(step, undefined, kept, ledger.digest) : [];
      if (changes.length === 0 && prepared.id === id) skipped++;
      writes.push(...changes, ...(conflict && isFirst && !kept?.isErased ? [conflict] : []));
      steps.push(step);
    }
    return { writes, steps, skipped };
  });
}
