// What a trace's steps say when they are read together. It is pure, and reading its own result again changes nothing.

import type { Digest } from '../../ledger/indexing.js';
import type { Id } from '../../model/ids.js';
import { canonicalJson, isObject, type JsonObject } from '../../model/json.js';
import { groupedBy } from '../../model/lists.js';
import { sourceIn } from '../../steps/index-steps.js';
import { isPartOf, isSameTool, type Sighting } from '../sighting.js';
import { asList, type ChatMessage } from '../spans/messages.js';
import { exchangeOf } from '../spans/model-call.js';
import { type Asked, askedIn } from './asked.js';
import { type Call, callsIn, together } from './calls.js';
import { asAction, asSpan, sightingOf, type Trace, type TraceStep } from './step.js';

interface Circumstances {
  /** No more spans are expected. Until then, a call that has no span of its own may yet get one. */
  readonly isFinished: boolean;
  readonly digest: Digest;
}

/** A step that nothing bears on comes back as the same object. */
export function readTogether(steps: readonly TraceStep[], circumstances: Circumstances): TraceStep[] {
  const inOrder = steps.toSorted((a, b) => (a.links.at ?? 0) - (b.links.at ?? 0));
  const trace: Trace = new Map(inOrder.map((step) => [step.id, step]));
  addLoggedMessages(trace);
  const calls = callsIn(trace);
  const asked = askedIn(trace);
  const spanless = withoutSpans(asked, calls);
  for (const call of calls) putCall(trace, call, circumstances);
  putAsked(trace, asked, spanless, circumstances);
  return [...trace.values()];
}

/** Content that was sent as log events goes into the model call that they name. */
function addLoggedMessages(trace: Trace): void {
  const events = [...trace.values()].filter(({ payloads }) => isObject(payloads.messages));
  for (const [id, logged] of groupedBy(events, ({ links }) => links.parent)) {
    const step = trace.get(id ?? '');
    if (step?.record.kind !== 'decision') continue;
    const all = (side: string) =>
      logged.flatMap(({ payloads }) => asList((payloads.messages as JsonObject)[side])) as ChatMessage[];
    const { prompt, chosen, reasoning } = exchangeOf(all('prompt'), all('output'));
    const payloads = {
      ...step.payloads,
      ...(asList(prompt).length > asList(step.payloads.prompt).length && { prompt }),
      ...(asList(chosen).length > asList(step.payloads.chosen).length && { chosen, reasoning }),
    };
    trace.set(step.id, { ...step, payloads });
  }
}

/** What two sightings must share to be one call, surest first. Hosts make up ids, and change names and arguments. */
const LIKENESSES: readonly ((seen: Sighting) => string | undefined)[] = [
  ({ id, tool }) => id && `${id} ${tool}`,
  ({ tool, arguments: given }) => (given === undefined ? undefined : `${tool} ${canonicalJson(given)}`),
  ({ id }) => id,
  ({ tool }) => tool,
];

/** Pairs what models asked for with the spans of those calls, and gives the rest. */
function withoutSpans(asked: readonly Asked[], calls: readonly Call[]): Set<Asked> {
  const [spanless, unasked] = [new Set(asked.filter(({ isRepeat }) => !isRepeat)), new Set(calls)];
  const pair = (each: Asked, call: Call | undefined): void => {
    if (!call) return;
    spanless.delete(each);
    unasked.delete(call);
    call.seen = filledIn(call.seen, each.seen);
  };
  for (const keyOf of LIKENESSES) {
    if (spanless.size === 0 || unasked.size === 0) return spanless;
    const alike = groupedBy([...unasked].reverse(), ({ seen }) => keyOf(seen));
    alike.delete(undefined);
    for (const each of spanless) pair(each, alike.get(keyOf(each.seen))?.pop());
  }
  const byTool = groupedBy([...unasked].reverse(), ({ seen }) => seen.tool);
  for (const each of spanless) {
    pair(each, [...byTool].find(([tool, left]) => left.length > 0 && isSameTool(tool, each.seen.tool))?.[1].pop());
  }
  return spanless;
}

/** The tool's own span knows best what it was given and how it ended, so the model's word counts only where it has none. */
function filledIn(own: Sighting, asked: Sighting): Sighting {
  const status = own.status === 'error' || own.result !== undefined ? own.status : asked.status;
  return together(own, { ...asked, status, arguments: isPartOf(own.arguments, {}) ? asked.arguments : undefined });
}

function putCall(trace: Trace, { step, seen, others }: Call, { isFinished }: Circumstances): void {
  const isAction = step.record.kind === 'action';
  if (!isAction && !isFinished && (seen.as === 'part' || seen.as === 'execution') && !step.sameAs) return;
  const isAsItWas = Object.entries(sightingOf(step) as Sighting).every(
    ([fact, value]) => value === seen[fact as keyof Sighting],
  );
  if (!isAction || !isAsItWas) trace.set(step.id, asAction(step, seen));
  for (const other of others) {
    const own = sightingOf(other) as Sighting;
    const span = other.record.kind === 'action' || other.sameAs ? { ...asSpan(other, own), sameAs: undefined } : other;
    const { key, person } = span.record;
    const agent = own.as === 'execution' ? seen.delegate : undefined;
    trace.set(other.id, agent ? { ...span, record: { kind: 'delegation', key, person, agent } } : span);
  }
}

/** A call that has no span becomes an action beneath its model call, and gives way if the span comes after all. */
function putAsked(
  trace: Trace,
  asked: readonly Asked[],
  spanless: Set<Asked>,
  { isFinished, digest }: Circumstances,
): void {
  const steps = [...trace.values()];
  const hasEarlier = steps.some(({ payloads }) => (payloads.call as Sighting | undefined)?.as === 'model');
  if (spanless.size === 0 && !hasEarlier) return;
  const plain = steps.filter(({ record, payloads }) => record.kind === 'span' && !payloads.call);
  const unclaimed = groupedBy(plain, ({ payloads }) => payloads.name);
  for (const each of asked) {
    const id = digest('asked', each.decision.id, String(each.index));
    const earlier = trace.get(id);
    if (spanless.has(each)) {
      const seen = withWork(each, unclaimed.get(each.seen.tool) ?? []);
      const known = earlier && sightingOf(earlier);
      if (earlier || seen.status || isFinished)
        trace.set(id, asAction(earlier ?? stepFor(id, each), known ? together(seen, known) : seen));
    } else if (earlier?.record.kind === 'action' || earlier?.sameAs) {
      trace.set(id, { ...asSpan(earlier, each.seen), sameAs: undefined });
    }
  }
}

/** A traced function that bears the tool's name is the tool at work, though its span does not say so. */
function withWork({ seen, decision }: Asked, named: TraceStep[]): Sighting {
  const at = named.findIndex(({ links }) => (links.at ?? 0) >= (decision.links.at ?? 0));
  const [work] = at < 0 ? [] : named.splice(at, 1);
  if (!work) return seen;
  const { error, output } = work.payloads;
  return together(seen, { as: 'model', status: error ? 'error' : 'ok', result: output ?? error, end: work.links.at });
}

function stepFor(id: Id, { decision, index, seen }: Asked): TraceStep {
  const { place, record, links } = decision;
  const source = sourceIn(decision.payloads);
  return {
    id,
    place,
    record: { kind: 'span', key: record.key },
    links: { run: links.run, parent: decision.id, at: links.at },
    payloads: { source: { ...source, id: seen.id ?? `${source?.id}:${index + 1}` } },
  };
}
