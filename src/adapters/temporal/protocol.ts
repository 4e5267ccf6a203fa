// All that passes through Temporal, and so all that its history keeps: ids, numbers and fixed words. A history cannot
// be erased from the ledger's side, so nothing here may hold a payload, a name or a token. Executions outlast upgrades,
// so these shapes may only gain optional members.
import type { Id } from '../../model/ids.js';
import type { Move } from '../../workflow/next.js';

export const WORKFLOW_TYPE = 'custodyRun';
/** Makes an execution look at the ledger now. It carries the sender's `Mode`. */
export const WAKE_SIGNAL = 'wake';

/**
 * `brief` ends when the run needs a person. `attended` stays, and so does a step that waits for an approval.
 * `submitted` stays and sets such a step aside, so that a waiting run takes up no worker.
 */
export type Mode = 'brief' | 'attended' | 'submitted';

export interface Execution {
  readonly run: Id;
  readonly mode: Mode;
  readonly leaseMs: number;
}

export interface Outlook {
  readonly moves: readonly Move[];
  readonly abandoned: readonly Id[];
  readonly isBusy: boolean;
  readonly isEnded: boolean;
}

export interface Activities {
  custodyLook(run: Id): Promise<Outlook>;
  custodyMove(execution: Execution, move: Move, abandoned: readonly Id[]): Promise<void>;
}

/** How long Temporal waits for a worker that has gone silent. Under two seconds it would give up on healthy ones. */
export function silenceMs(leaseMs: number): number {
  return Math.max(leaseMs, 2000);
}
