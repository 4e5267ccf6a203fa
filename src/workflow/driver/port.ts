import type { Denied } from '../../authority/refusals.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import type { Review } from '../host/auditing.js';
import type { CallAnswer } from '../host/calling.js';
import type { Leaving } from '../host/leaving.js';
import type { Proposed } from '../host/planning.js';
import type { Lease, Taken, Taking } from '../host/taking.js';
import type { Journal } from '../journal.js';
import type { Move } from '../next.js';
import type { PlanRequest } from '../plan.js';
import type { Reasoning } from '../worker.js';
import type { FinishedStep, WorkflowResult } from '../workflow.js';

/** One run's ledger, as a driver reaches it. A move that is no longer due changes nothing, and is no error. */
export interface Port {
  /** `now` is the ledger's clock. `heldCalls`, if asked for, are those for whose approval a running step waits. */
  read(also?: 'held-calls'): Promise<{
    readonly journal: Journal;
    readonly now: number;
    readonly leases: readonly Lease[];
    readonly heldCalls?: readonly Id[];
  }>;
  planRequest(): Promise<PlanRequest>;
  /** Records a decision of the planner's. */
  decide(reasoning: Reasoning): Promise<Id>;
  finishedStep(step: number, withOthers: boolean): Promise<FinishedStep>;
  /** Any move but `work`. */
  make(move: Move, details: { abandoned?: readonly Id[]; proposed?: Proposed; review?: Review }): Promise<void>;
  take(taking: Taking): Promise<StepPort | undefined>;
  result(): Promise<WorkflowResult | undefined>;
}

/** One attempt at a step, while its driver holds the lease. */
export interface StepPort extends Pick<Taken, 'worker' | 'input' | 'attempt' | 'seed' | 'remainingMs'> {
  renew(leaseMs: number): Promise<boolean>;
  decide(reasoning: Reasoning): Promise<void>;
  /** Asking again with the same `id` repeats a lost answer. */
  call(calling: { id: Id; order: number; tool: string; arguments: Json }): Promise<CallAnswer>;
  /** Runs an admitted call's code as the step's agent, and reports how it ended. */
  execute(
    admitted: CallAnswer & { status: 'admitted' },
    code: () => unknown,
  ): Promise<{ status: 'ok' | 'error' | 'unknown'; result?: unknown }>;
  errorFor(denied: Denied): Error;
  leave(leaving: Leaving<unknown>): Promise<void>;
}
