// A call that an adapter gated, and that a trace or transcript also holds, is one action: the gate's. The host's id for
// the call links the two. An agent chooses the id that it gives the gate, so what the host says is always kept: in a
// span that stands in the call's place and, where it differs, in a conflict.

import type { Ledger } from '../ledger/ledger.js';
import { type Entry, isKind, type Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { fileUnder } from '../model/lists.js';
import { gatedAs, sourceIn } from '../steps/index-steps.js';
import type { PreparedRecord } from './draft.js';
import { withPathsAsJudged } from './relative-paths.js';
import { isPartOf, isSameTool, isUnique, type Sighting } from './sighting.js';
import { asSpan, sightingOf, type TraceStep } from './trace/step.js';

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
    fileUnder(byId, sourceIn(payloads)?.id, { entry, tool: names.get(entry.body.tool), payloads });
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
