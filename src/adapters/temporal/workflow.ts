// Runs in Temporal's sandbox, and is replayed from its history. The state machine is asked through an activity, so a
// new version of it cannot break the replay of an execution that is under way.
import {
  CancellationScope,
  condition,
  defineSignal,
  makeContinueAsNewFunc,
  proxyActivities,
  proxyLocalActivities,
  setHandler,
  upsertMemo,
  workflowInfo,
} from '@temporalio/workflow';
import { keyOf } from '../../workflow/next.js';
import { type Activities, type Execution, type Mode, type Outlook, silenceMs, WAKE_SIGNAL } from './protocol.js';

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 30_000;
/** Temporal ends an execution at 51,200 events. Before that, running steps are set aside for a new one to take up. */
const MOST_EVENTS = 40_000;

// Local, so that long steps in every slot of every worker cannot keep a run from being looked at.
// Temporal must not retry it: while a local activity is pending the history grows, and the execution cannot continue as new.
const { custodyLook } = proxyLocalActivities<Activities>({
  startToCloseTimeout: '2 minutes',
  retry: { maximumAttempts: 1 },
});

/** While the ledger is away there is nothing to start, and no reason to end. */
const UNSEEN: Outlook = { moves: [], abandoned: [], isBusy: true, isEnded: false };

export async function custodyRun(given: Execution): Promise<void> {
  const moves = new Moves(given);
  try {
    for (let pauseMs = FIRST_PAUSE_MS; ; ) {
      const outlook = await moves.look();
      if (outlook.isEnded) return;
      if (!outlook.isBusy && moves.execution.mode === 'brief' && moves.isIdle && !moves.hasNews) return;
      const { continueAsNewSuggested, historyLength } = workflowInfo();
      if (continueAsNewSuggested && (moves.isIdle || historyLength > MOST_EVENTS)) await continueAsNew(moves.execution);
      moves.start(outlook);
      const hasNews = await condition(() => moves.hasNews, pauseMs);
      pauseMs = hasNews ? FIRST_PAUSE_MS : Math.min(Math.ceil(pauseMs * 1.5), LONGEST_PAUSE_MS);
    }
  } finally {
    const scope = CancellationScope.current();
    if (scope.consideredCancelled) await CancellationScope.nonCancellable(() => condition(() => moves.isIdle));
  }
}

/** A memo is carried over as it was at the start, so a mode that has changed since must be given again. */
function continueAsNew(execution: Execution): Promise<never> {
  return makeContinueAsNewFunc<typeof custodyRun>({ memo: { mode: execution.mode } })(execution);
}

/** Whether Temporal would have retried it. */
function mayPass(failure: Error & { nonRetryable?: boolean | null }): boolean {
  if (failure.name === 'TimeoutFailure') return true;
  if (failure.name === 'ApplicationFailure') return !failure.nonRetryable;
  return failure.name === 'ActivityFailure' && failure.cause instanceof Error && mayPass(failure.cause);
}

/** The moves that are with a worker. */
class Moves {
  execution: Execution;
  /** Whether a move has ended, or a signal has come, since the last look began. */
  hasNews = false;
  readonly #active = new Set<string>();
  readonly #make: Activities['custodyMove'];
  #failure: unknown;

  constructor(execution: Execution) {
    this.execution = execution;
    this.#make = proxyActivities<Activities>({
      // The step's own deadline is in the ledger, and is never later than this.
      startToCloseTimeout: '366 days',
      heartbeatTimeout: silenceMs(execution.leaseMs),
      cancellationType: 'WAIT_CANCELLATION_COMPLETED',
      allowEagerDispatch: false,
      retry: { initialInterval: 500, maximumInterval: LONGEST_PAUSE_MS },
    }).custodyMove;
    setHandler(defineSignal<[Mode]>(WAKE_SIGNAL), (mode) => this.#wake(mode));
  }

  get isIdle(): boolean {
    return this.#active.size === 0;
  }

  look(): Promise<Outlook> {
    if (this.#failure) throw this.#failure;
    this.hasNews = false;
    return custodyLook(this.execution.run).catch((failure: Error) =>
      mayPass(failure) ? UNSEEN : Promise.reject(failure),
    );
  }

  /** A step whose lease has ended comes back under another key, so it does not wait for Temporal to miss its worker. */
  start({ moves, abandoned }: Outlook): void {
    for (const move of moves) {
      const key = keyOf(move);
      if (this.#active.has(key)) continue;
      this.#active.add(key);
      void this.#make(this.execution, move, abandoned)
        .catch((failure: unknown) => {
          this.#failure ??= failure;
        })
        .finally(() => {
          this.#active.delete(key);
          this.hasNews = true;
        });
    }
  }

  #wake(mode: Mode): void {
    this.hasNews = true;
    if (mode !== 'submitted' || this.execution.mode === mode) return;
    this.execution = { ...this.execution, mode };
    upsertMemo({ mode });
  }
}
