import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { describeEntries } from '../../steps/describe.js';
import { isStep } from '../../steps/index-steps.js';
import { byEventTime } from '../../steps/order.js';
import type { Step } from '../../steps/step.js';

/** One entry of a run with its content, and the trigger, delegation or handoff beneath which it happened. */
export interface TimelineStep extends Step {
  readonly scope: Id;
  readonly isResultErased: boolean;
  /** An imported delegation can hold its own output, with no reply beneath it. */
  readonly holdsOutput: boolean;
}

/** In the order of events. */
export async function timelineOf(ledger: Ledger, run: Id, entries: readonly Entry[]): Promise<TimelineStep[]> {
  const byId = new Map(entries.map((entry) => [entry.id, entry]));
  const ordered = entries.filter(isStep).sort(byEventTime());
  const steps = await describeEntries(ledger, ordered, 'full');
  const answered = new Set(
    entries.filter(({ kind, payloads }) => kind === 'outcome' && payloads?.result).map(({ parent }) => parent),
  );
  return ordered.map((entry, at) => ({
    ...(steps[at] as Step),
    scope: scopeOf(entry, byId) ?? run,
    attempt: entry.attempt,
    holdsOutput: entry.kind === 'delegation' && entry.payloads?.output !== undefined,
    isResultErased: answered.has(entry.id) && steps[at]?.result === undefined,
  }));
}

function scopeOf({ parent }: Entry, byId: ReadonlyMap<Id, Entry>): Id | undefined {
  // An imported run's parents can form a cycle.
  for (let at = byId.get(parent ?? ''), left = byId.size; at && left > 0; at = byId.get(at.parent ?? ''), left--) {
    if (at.kind === 'delegation' || at.kind === 'handoff') return at.id;
  }
  return undefined;
}
