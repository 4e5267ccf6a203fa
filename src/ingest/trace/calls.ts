// Finds which of a trace's spans and log events tell of the same call.
import { groupedBy } from '../../model/lists.js';
import { isPartOf, isSameTool, isSameValue, type Sighting } from '../sighting.js';
import { enclosing, sightingOf, type Trace, type TraceStep } from './step.js';

export interface Call {
  /** The step that becomes the action. */
  readonly step: TraceStep;
  /** All that is known of the call. */
  seen: Sighting;
  /** The other steps that tell of it. */
  readonly others: TraceStep[];
}

/** A call that only parts tell of is included, though its own span may be yet to come. */
export function callsIn(trace: Trace): Call[] {
  const own: Call[] = [];
  const parts: Call[] = [];
  for (const step of trace.values()) {
    const seen = sightingOf(step);
    if (!seen || seen.as === 'model') continue;
    (seen.as === 'tool' || seen.as === 'relay' ? own : parts).push({ step, seen, others: [] });
  }
  return withoutPaused(trace, withParts(trace, withoutNested(trace, own), parts));
}

/** What a second witness adds. It fills in what is missing, and its word of a failure outweighs a success. */
export function together(seen: Sighting, other: Sighting): Sighting {
  const weight = ({ status }: Sighting): number => [undefined, 'ok', 'unknown', 'error', 'denied'].indexOf(status);
  const [ending, rest] = weight(other) > weight(seen) ? [other, seen] : [seen, other];
  const isFuller = other.arguments !== undefined && isPartOf(seen.arguments, other.arguments);
  return {
    as: seen.as,
    id: seen.id ?? other.id,
    tool: seen.tool ?? other.tool,
    arguments: isFuller ? other.arguments : seen.arguments,
    delegate: seen.delegate ?? other.delegate,
    status: ending.status,
    result: ending.result === undefined ? rest.result : ending.result,
    end: seen.end ?? other.end,
  };
}

function absorb(call: Call, other: Call): void {
  call.seen = together(call.seen, other.seen);
  call.others.push(other.step, ...other.others);
}

/** A span takes in one span beneath it. A second is a second try, which may have had a second effect. */
function withoutNested(trace: Trace, calls: Call[]): Call[] {
  if (calls.length < 2) return calls;
  const byStep = new Map(calls.map((call) => [call.step.id, call]));
  const innerOf = new Map<Call, Call>();
  for (const inner of calls) {
    const outer = byStep.get(enclosing(trace, inner.step)?.id ?? '');
    if (outer && !innerOf.has(outer) && isPassedOn(outer.seen, inner.seen)) innerOf.set(outer, inner);
  }
  const inners = new Set(innerOf.values());
  const absorbed = new Set<Call>();
  for (const outermost of calls.filter((call) => !inners.has(call))) {
    for (let inner = innerOf.get(outermost); inner; inner = innerOf.get(inner)) {
      absorb(outermost, inner);
      absorbed.add(inner);
    }
  }
  return calls.filter((call) => !absorbed.has(call));
}

function isPassedOn(outer: Sighting, inner: Sighting): boolean {
  if (!isSameTool(outer.tool, inner.tool)) return false;
  if (inner.as === 'relay') return true;
  if (outer.id !== undefined && inner.id !== undefined) return outer.id === inner.id;
  return isPartOf(inner.arguments, outer.arguments) || isPartOf(outer.arguments, inner.arguments);
}

/** A part belongs to the call above it, to the call whose id it has, or else to a call beside it that it ends. */
function withParts(trace: Trace, own: Call[], parts: readonly Call[]): Call[] {
  if (parts.length === 0) return own;
  const calls = [...own];
  const byStep = new Map(own.flatMap((call) => [call.step, ...call.others].map(({ id }) => [id, call] as const)));
  const byId = new Map(own.map((call) => [call.seen.id, call]));
  const unclaimed = groupedBy(own, ({ step }) => step.links.parent);
  for (const part of parts) {
    const { id, tool } = part.seen;
    const fits = ({ seen }: Call): boolean =>
      (tool === undefined || isSameTool(seen.tool, tool)) && (id ?? seen.id) === (seen.id ?? id);
    const claimSibling = (): Call | undefined => {
      const siblings = unclaimed.get(part.step.links.parent) ?? [];
      const alike = siblings.findIndex((call) => fits(call) && isSameValue(call.seen.arguments, part.seen.arguments));
      const at = alike < 0 ? siblings.findIndex(fits) : alike;
      return at < 0 || tool === undefined ? undefined : siblings.splice(at, 1)[0];
    };
    const above = byStep.get(enclosing(trace, part.step)?.id ?? '');
    const call = above && fits(above) ? above : id === undefined ? claimSibling() : byId.get(id);
    if (call) absorb(call, part);
    else if (tool !== undefined) {
      calls.push(part);
      byId.set(id, part);
    }
  }
  return calls;
}

/** A call that waited for a person gets a second span when it resumes, with no word from a model in between. */
function withoutPaused(trace: Trace, calls: Call[]): Call[] {
  if (calls.every(({ seen }) => seen.status)) return calls;
  const byStep = new Map(calls.map((call) => [call.step.id, call]));
  const resumed = new Set<Call>();
  let paused: Call[] = [];
  for (const step of trace.values()) {
    if (step.record.kind === 'decision') paused = [];
    const call = byStep.get(step.id);
    if (!call) continue;
    const { id, tool, arguments: given } = call.seen;
    const isRepeated = ({ seen }: Call): boolean =>
      seen.tool === tool &&
      (id !== undefined && seen.id !== undefined ? id === seen.id : isSameValue(seen.arguments, given));
    const at = call.seen.status ? paused.findIndex(isRepeated) : -1;
    for (const earlier of at < 0 ? [] : paused.splice(at, 1)) {
      absorb(call, earlier);
      resumed.add(earlier);
    }
    if (!call.seen.status) paused.push(call);
  }
  return calls.filter((call) => !resumed.has(call));
}
