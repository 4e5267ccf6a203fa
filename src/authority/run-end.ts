// A run's authority ends with the run. The end may name steps at which work goes on, which stay open for a time.
import { inRun } from '../ledger/indexing.js';
import type { Fold, View } from '../ledger/view.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';

export const ending = (run: Id): string => `end:${run}`;

/** Only the first end counts, so that a token cannot open its run again by ending it twice. */
const firstEnd: Fold<Entry<'run-end'> | undefined> = {
  initial: () => undefined,
  apply: (first, entry) => first ?? (entry.kind === 'run-end' && entry.basis !== 'imported' ? entry : undefined),
};

/** When a person last answered a call in the run, or a call that they approved was admitted. No agent can move it alone. */
const lastAnswer: Fold<number> = {
  initial: () => 0,
  apply(time, entry) {
    const isAnswer = entry.kind === 'approval' || entry.kind === 'rejection';
    return isAnswer || (entry.kind === 'admission' && entry.causes?.length) ? entry.time : time;
  },
};

export function endOf(view: View, run: Id): Promise<Entry<'run-end'> | undefined> {
  return view.fold(ending(run), firstEnd);
}

export interface Closed {
  /** When the agent lost its authority. */
  readonly time: number;
  /** The run was left open for it, and that time has run out. */
  readonly wasLeftOpen: boolean;
}

/** Whether the run is over for the agent that holds the last grant of this chain. */
export async function closedFor(view: View, run: Id, chain: readonly Entry<'grant'>[]): Promise<Closed | undefined> {
  const end = await endOf(view, run);
  if (!end) return undefined;
  const { steps = [], forMs = 0 } = end.body.continues ?? {};
  if (!chain.some(({ parent = run }) => steps.includes(parent))) return { time: end.time, wasLeftOpen: false };
  if (view.now < end.time + forMs) return undefined;
  const time = Math.max(end.time, await view.fold(inRun(run), lastAnswer)) + forMs;
  return view.now < time ? undefined : { time, wasLeftOpen: true };
}
