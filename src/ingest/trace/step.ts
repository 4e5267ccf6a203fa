import type { Id } from '../../model/ids.js';
import { sourceIn } from '../../steps/index-steps.js';
import type { PreparedRecord } from '../draft.js';
import type { ImportRecord } from '../record.js';
import type { Sighting } from '../sighting.js';

/** A step of a trace, as it arrived or as the ledger has it. Its id is that of its first version. */
export interface TraceStep extends PreparedRecord {
  /** An action's outcome. One that was worked out from other steps has no id until it is stored. */
  readonly ending?: Ending;
}

export type Ending = Omit<PreparedRecord, 'id'> & { readonly id?: Id };

/** A trace's steps by id, in order of time. */
export type Trace = Map<Id, TraceStep>;

/** Spans that tell of one call are close kin. The bound also ends a cycle of parents. */
const SPANS_BETWEEN = 64;

/** The nearest ancestor that is more than a plain span. */
export function enclosing(trace: Trace, step: TraceStep): TraceStep | undefined {
  let above = trace.get(step.links.parent ?? '');
  for (let left = SPANS_BETWEEN; left > 0 && above?.record.kind === 'span' && !above.payloads.call; left--) {
    above = trace.get(above.links.parent ?? '');
  }
  return above;
}

/** What a step says of a call. It is the same after `asAction` or `asSpan`, so a trace can be read again from the ledger. */
export function sightingOf({ record, payloads, ending }: TraceStep): Sighting | undefined {
  const call = payloads.call as Sighting | undefined;
  if (record.kind !== 'action') return call;
  return {
    as: call?.as ?? 'tool',
    id: sourceIn(payloads)?.aliases?.[0],
    tool: record.tool,
    arguments: payloads.arguments,
    delegate: call?.delegate,
    status: ending?.record.kind === 'outcome' ? ending.record.status : undefined,
    result: ending?.payloads.result,
    end: ending?.links.at,
  };
}

export function asAction(step: TraceStep, seen: Sighting): TraceStep {
  const { as, id, delegate, status, result, end } = seen;
  const { key, actor, person } = step.record;
  const source = { ...sourceIn(step.payloads), aliases: id === undefined ? undefined : [id] };
  const call = as === 'tool' && delegate === undefined ? undefined : { as, delegate };
  const ending = status && {
    id: step.ending?.id,
    place: step.place,
    record: { kind: 'outcome', key, status } as const,
    links: { run: step.links.run, parent: step.id, at: end },
    payloads: { result },
  };
  const record: ImportRecord = { kind: 'action', key, actor, person, tool: seen.tool as string };
  return { ...step, record, payloads: { source, arguments: seen.arguments, call }, ending };
}

/** For a step whose call is another entry. It stays, so that its children keep their chain and its word is kept. */
export function asSpan(step: TraceStep, call: Sighting): TraceStep {
  const { key, actor, person } = step.record;
  const source = { ...sourceIn(step.payloads), aliases: undefined };
  const payloads = { source, name: step.payloads.name ?? call.tool, call };
  return { ...step, record: { kind: 'span', key, actor, person }, payloads, ending: undefined };
}
