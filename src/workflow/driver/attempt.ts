import { setTimeout as sleep } from 'node:timers/promises';
import { recordable } from '../../ledger/content.js';
import { CustodyError, messageOf } from '../../model/errors.js';
import { type Id, newId } from '../../model/ids.js';
import { canonicalJson, exactJson, isObject, type Json } from '../../model/json.js';
import type { Leaving } from '../host/leaving.js';
import { runWorker, type WorkerContext } from '../worker.js';
import { type Wait, type Workflow, workerNamed } from '../workflow.js';
import type { StepPort } from './port.js';

interface Attempting {
  readonly wait?: boolean;
  readonly onWaiting?: (wait: Wait) => void;
  readonly signal?: AbortSignal;
  readonly leaseMs: number;
}

const FIRST_POLL_MS = 20;
const LONGEST_POLL_MS = 500;
const LONGEST_LEASE_MS = 600_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** These are the worker's doing. Any other error from the ledger is the driver's, and must not cost the step a retry. */
const WORKERS_FAULTS: readonly unknown[] = ['invalid-input', 'limit-exceeded', 'denied'];

export function runAttempt(workflow: Workflow, step: StepPort, attempting: Attempting): Promise<void> {
  return new Attempt(workflow, step, attempting).run();
}

/** One run of a worker. The first ending stands, whatever the worker catches or returns afterwards. */
class Attempt {
  readonly #workflow: Workflow;
  readonly #step: StepPort;
  readonly #attempting: Attempting;
  readonly #over = new AbortController();
  readonly #left = new AbortController();
  readonly #ending: Promise<Leaving<unknown>>;
  #settle: (leaving: Leaving<unknown>) => void = () => {};
  /** One at a time, so that a worker which is run again makes its calls in the same order. */
  #queue: Promise<unknown> = Promise.resolve();
  #order = 0;
  #trouble: unknown;

  constructor(workflow: Workflow, step: StepPort, attempting: Attempting) {
    this.#workflow = workflow;
    this.#step = step;
    this.#attempting = attempting;
    this.#ending = new Promise((resolve) => {
      this.#settle = resolve;
    });
  }

  async run(): Promise<void> {
    const { signal } = this.#attempting;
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
    if (this.#trouble) throw this.#trouble;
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
      decide: (reasoning) => this.#enqueue(() => this.#ask(this.#step.decide(reasoning))),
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
    for (let { leaseMs } = this.#attempting; Date.now() < deadline; ) {
      const restMs = Math.min(leaseMs / 3, deadline - Date.now(), LONGEST_TIMER_MS);
      await sleep(restMs, undefined, { signal }).catch(() => {});
      if (signal.aborted || Date.now() >= deadline) break;
      leaseMs = Math.ceil(Math.max(leaseMs, Math.min((Date.now() - started) / 2, LONGEST_LEASE_MS)));
      // A ledger that is away may be back before the lease ends.
      if (!(await this.#step.renew(leaseMs).catch(() => true))) this.#end({ state: 'paused' });
    }
    this.#end({ state: 'timed-out' });
    return { state: 'timed-out' };
  }

  async #leave(leaving: Leaving<unknown>): Promise<void> {
    await this.#step.leave(leaving).catch((error: unknown) => {
      if (!isWorkersFault(error)) throw this.#trouble ?? error;
      return this.#step.leave({ state: 'failed', content: messageOf(error), final: true });
    });
  }

  /** Gives the error with which to stop the worker. */
  #end(leaving: Leaving<unknown>): unknown {
    this.#settle(leaving);
    this.#over.abort(new CustodyError('conflict', `This attempt at the step is over: ${leaving.state}.`));
    return this.#over.signal.reason;
  }

  #giveUp(trouble: unknown): unknown {
    this.#trouble ??= trouble;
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
    const calling = { order: this.#order, tool, arguments: args };
    let executed: Id | undefined;
    const { wait, onWaiting } = this.#attempting;
    for (let waitMs = FIRST_POLL_MS; ; waitMs = Math.min(waitMs * 2, LONGEST_POLL_MS)) {
      const answer = await this.#ask(this.#step.call({ ...calling, id: newId() }));
      this.#order = calling.order + 1;
      switch (answer.status) {
        case 'admitted': {
          // Admitted still, though it has run: its outcome could not be recorded.
          if (answer.id === executed) throw this.#end({ state: 'paused', forCall: true });
          executed = answer.id;
          const ended = await this.#step.execute(answer, () => this.#codeOf(tool)(args, { id: answer.key }));
          if (ended.status === 'unknown') break;
          const { result = null } = await this.#ask(recordable({ result: ended.result }));
          return resultOf(tool, ended.status, result);
        }
        case 'ok':
        case 'error':
          return resultOf(tool, answer.status, answer.result ?? null);
        case 'denied':
          throw this.#step.errorFor(answer);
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
