import { setTimeout as sleep } from 'node:timers/promises';
import { recordable } from '../../ledger/content.js';
import { CustodyError, messageOf } from '../../model/errors.js';
import { type Id, newId } from '../../model/ids.js';
import { canonicalJson, exactJson, isObject, type Json } from '../../model/json.js';
import { callInStep, leaveStep, renewLease } from '../../operations/driving.js';
import type { Leaving } from '../../workflow/host/leaving.js';
import type { Taken } from '../../workflow/host/taking.js';
import type { Wait } from '../../workflow/report.js';
import { runWorker, type WorkerContext } from '../../workflow/worker.js';
import { type Workflow, workerNamed } from '../../workflow/workflow.js';
import { DeniedError } from '../denied-error.js';
import { Scope } from '../scope.js';
import type { DrivenRun } from './driven-run.js';

export interface DriverOptions {
  /** Stay with the run while it waits for a person. The default is to return, and to be resumed later. */
  readonly wait?: boolean;
  /** Told once of each thing that only a person can give. */
  readonly onWaiting?: (wait: Wait) => void;
  /** Sets the running steps aside once their calls have ended, and rejects. The run can be resumed. */
  readonly signal?: AbortSignal;
  /** How long a driver on another machine waits for this one, if it goes silent. The default is 30 seconds. */
  readonly leaseMs?: number;
}

type AttemptOptions = DriverOptions & { readonly leaseMs: number };

const FIRST_POLL_MS = 20;
const LONGEST_POLL_MS = 500;
const LONGEST_LEASE_MS = 600_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The worker causes these. Any other error from the ledger is the driver's, and must not cost the step a retry. */
const WORKERS_FAULTS: readonly unknown[] = ['invalid-input', 'limit-exceeded', 'denied'];

/** One run of a worker. The first ending stands, whatever the worker catches or returns afterwards. */
export class StepAttempt {
  readonly #workflow: Workflow;
  readonly #run: DrivenRun;
  readonly #step: Taken;
  readonly #scope: Scope;
  readonly #options: AttemptOptions;
  readonly #over = new AbortController();
  readonly #left = new AbortController();
  readonly #ending: Promise<Leaving<unknown>>;
  #settle: (leaving: Leaving<unknown>) => void = () => {};
  /** One at a time, so that a worker which is run again makes its calls in the same order. */
  #queue: Promise<unknown> = Promise.resolve();
  #order = 0;
  #carried = 0;
  #driverError: unknown;

  constructor(workflow: Workflow, run: DrivenRun, step: Taken, options: AttemptOptions) {
    this.#workflow = workflow;
    this.#run = run;
    this.#step = step;
    this.#scope = this.#scopeAfter(undefined);
    this.#options = options;
    this.#ending = new Promise((resolve) => {
      this.#settle = resolve;
    });
  }

  async run(): Promise<void> {
    const { signal } = this.#options;
    const setAside = (): void => void this.#end({ state: 'paused' });
    signal?.addEventListener('abort', setAside);
    try {
      const timedOut = this.#watch();
      if (signal?.aborted) setAside();
      else await this.#work().catch((error: unknown) => this.#giveUp(error));
      const finished = this.#ending.then((leaving) => this.#queue.then(() => leaving));
      await this.#leave(await Promise.race([finished, timedOut]));
    } finally {
      signal?.removeEventListener('abort', setAside);
      this.#left.abort();
    }
    if (this.#driverError) throw this.#driverError;
  }

  /** Resolves once the worker has been set going. */
  async #work(): Promise<void> {
    const { worker: name, input, attempt, seed } = this.#step;
    const context: WorkerContext = {
      attempt,
      seed,
      signal: this.#over.signal,
      call: async <Result>(tool: string, args?: unknown) => {
        const copy = exactJson(args ?? null, 'arguments');
        return this.#enqueue(() => this.#call(tool, copy)) as Promise<Result>;
      },
      decide: (reasoning) => this.#enqueue(async () => void (await this.#ask(this.#scope.decide(reasoning)))),
      needMore: (request) => {
        throw this.#end({ state: 'returned', content: request });
      },
    };
    const finish = (leaving: Leaving<unknown>): Promise<unknown> => this.#queue.then(() => this.#end(leaving));
    const worker = workerNamed(this.#workflow, name);
    void runWorker(worker, asStored(input), context).then(
      (content) => finish({ state: 'replied', content }),
      (error: unknown) => finish({ state: 'failed', content: messageOf(error) }),
    );
  }

  /** Keeps the lease until the deadline. It lengthens with the step, so that a long wait leaves few entries. */
  async #watch(): Promise<Leaving<unknown>> {
    const { signal } = this.#left;
    const started = Date.now();
    const deadline = started + this.#step.remainingMs;
    for (let { leaseMs } = this.#options; Date.now() < deadline; ) {
      const restMs = Math.min(leaseMs / 3, deadline - Date.now(), LONGEST_TIMER_MS);
      await sleep(restMs, undefined, { signal }).catch(() => {});
      if (signal.aborted || Date.now() >= deadline) break;
      leaseMs = Math.ceil(Math.max(leaseMs, Math.min((Date.now() - started) / 2, LONGEST_LEASE_MS)));
      // A ledger that is away may be back before the lease ends.
      const renewal = await this.#run.call(renewLease, { id: this.#step.lease, leaseMs }).catch(() => undefined);
      if (renewal?.held === false) this.#end({ state: 'paused' });
    }
    this.#end({ state: 'timed-out' });
    return { state: 'timed-out' };
  }

  async #leave(leaving: Leaving<unknown>): Promise<void> {
    const id = this.#step.lease;
    await this.#run.call(leaveStep, { ...leaving, id }).catch((error: unknown) => {
      if (!isWorkersFault(error)) throw this.#driverError ?? error;
      return this.#run.call(leaveStep, { id, state: 'failed', content: messageOf(error), final: true });
    });
  }

  /** Gives the error with which to stop the worker. */
  #end(leaving: Leaving<unknown>): unknown {
    this.#settle(leaving);
    this.#over.abort(new CustodyError('conflict', `This attempt at the step is over: ${leaving.state}.`));
    return this.#over.signal.reason;
  }

  #giveUp(error: unknown): unknown {
    this.#driverError ??= error;
    return this.#end({ state: 'paused' });
  }

  #enqueue<T>(work: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(() => {
      this.#over.signal.throwIfAborted();
      return work();
    });
    this.#queue = done.catch(() => {});
    return done;
  }

  #ask<T>(answer: Promise<T>): Promise<T> {
    return answer.catch((error: unknown) => {
      throw isWorkersFault(error) ? error : this.#giveUp(error);
    });
  }

  async #call(tool: string, args: Json): Promise<Json> {
    const calling = {
      run: this.#run.id,
      lease: this.#step.lease,
      order: this.#order,
      carried: this.#carried,
      tool,
      arguments: args,
    };
    const { transport } = this.#run.session;
    let executed: Id | undefined;
    const { wait, onWaiting } = this.#options;
    for (let waitMs = FIRST_POLL_MS; ; waitMs = Math.min(waitMs * 2, LONGEST_POLL_MS)) {
      const answer = await this.#ask(transport.call(callInStep, { ...calling, id: newId() }, this.#step.token));
      if (answer.isCarried) this.#carried++;
      else this.#order = calling.order + 1;
      switch (answer.status) {
        case 'admitted': {
          // The call has run and still reads as admitted, so its outcome was not recorded. It must not run again.
          if (answer.id === executed) throw this.#end({ state: 'paused', forCall: true });
          executed = answer.id;
          // A tool's writes cite its action as their cause. Its reads are cited by the step's next decision.
          const acting = answer.writes ? this.#scopeAfter(answer.id) : this.#scope;
          const code = () => this.#codeOf(tool)(args, { id: answer.key });
          const ended = await acting.gatedCall(answer.id).run(() => acting.enter(code));
          if (ended.status === 'unknown') break;
          const { result = null } = await this.#ask(recordable({ result: ended.result }));
          return resultOf(tool, ended.status, result);
        }
        case 'ok':
        case 'error':
          return resultOf(tool, answer.status, answer.result ?? null);
        case 'denied':
          throw new DeniedError(answer);
        case 'diverged':
          throw this.#end({ state: 'failed', content: answer.message, final: true });
        case 'late':
          throw this.#end({ state: 'timed-out' });
        case 'unknown':
        case 'halted':
        case 'lost':
          throw this.#end({ state: 'paused', forCall: answer.status === 'unknown' });
        case 'held':
          if (!wait) throw this.#end({ state: 'paused', forCall: true });
          onWaiting?.({ type: 'approval', id: answer.id });
      }
      await sleep(waitMs, undefined, { signal: this.#over.signal });
    }
  }

  #scopeAfter(decision: Id | undefined): Scope {
    const { delegation: parent, agent, grant, token } = this.#step;
    return new Scope(this.#run.session, { run: this.#run.id, parent, agent, grant, token, decision });
  }

  #codeOf(tool: string): NonNullable<Workflow['tools']>[string] {
    const { tools = {} } = this.#workflow;
    const code = Object.hasOwn(tools, tool) ? tools[tool] : undefined;
    if (code) return code;
    throw new CustodyError('invalid-input', `The workflow has no code for "${tool}".`);
  }
}

function isWorkersFault(error: unknown): boolean {
  return error instanceof CustodyError && WORKERS_FAULTS.includes(error.code);
}

/** The same, to the order of its members, whether it was just made or is read back after a restart. */
function asStored(value: Json): Json {
  return JSON.parse(canonicalJson(value));
}

function resultOf(tool: string, status: 'ok' | 'error', result: Json): Json {
  if (status === 'ok') return asStored(result);
  const reason = isObject(result) && typeof result.message === 'string' ? result.message : canonicalJson(result);
  throw new CustodyError('tool-failed', `"${tool}" failed: ${reason}`);
}
