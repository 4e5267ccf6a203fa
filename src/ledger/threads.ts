// One thread orders every tenant's entries, so work on large content is done on others. A thread starts when it is first
// needed, ends when it has been idle for a while, and keeps the process alive only while it has a job.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { CustodyError, type ErrorCode, faultOf } from '../model/errors.js';
import { FairQueue, type Share } from '../model/fair-queue.js';
import { movable } from './movable.js';

/** A function that `module`, a path in the build, exports under its own name. What it takes and gives is copied. */
export interface Job<Args extends unknown[], Result> {
  readonly module: string;
  readonly run: (...args: Args) => Result | Promise<Result>;
}

export interface JobRequest {
  readonly url: string;
  readonly name: string;
  readonly args: readonly unknown[];
}

export type JobReply = { readonly result: unknown } | { readonly code: ErrorCode; readonly message: string };

interface QueuedJob {
  readonly share: Share;
  readonly load: () => Promise<JobRequest>;
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: unknown) => void;
}

/** A thread can load only the build, also when this file runs from its source. */
const BUILD = new URL('../../dist/', import.meta.url);
const MOST_THREADS = 4;
const IDLE_MS = 30_000;

const queue = new FairQueue<QueuedJob>();
const threads = new Set<Thread>();

export function urlOf({ module }: Pick<Job<never, unknown>, 'module'>): string {
  return new URL(module, BUILD).href;
}

/**
 * Runs the job in its share's turn. Its arguments are loaded only then, so that a long queue holds little memory.
 * Large byte arrays among them are moved, and are empty afterwards.
 */
export function offThread<Args extends unknown[], Result>(
  share: Share,
  job: Job<Args, Result>,
  args: () => Args | Promise<Args>,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    queue.push({
      share,
      load: async () => ({ url: urlOf(job), name: job.run.name, args: await args() }),
      resolve: resolve as QueuedJob['resolve'],
      reject,
    });
    dispatch();
  });
}

function dispatch(): void {
  // One core is left to the ordering thread.
  const most = Math.min(Math.max(availableParallelism() - 1, 1), MOST_THREADS);
  while (queue.length > 0) {
    const idle = [...threads].find(({ isIdle }) => isIdle);
    if (!idle && threads.size >= most) return;
    const job = queue.shift() as QueuedJob;
    try {
      void (idle ?? new Thread()).run(job);
    } catch (error) {
      job.reject(failure(error));
    }
  }
}

class Thread {
  // The program's own flags, such as `--input-type`, may not suit a thread.
  readonly #worker = new Worker(new URL('ledger/thread-main.js', BUILD), { execArgv: [] });
  readonly #ended = new AbortController();
  #idleTimer: NodeJS.Timeout | undefined;
  isIdle = true;

  constructor() {
    threads.add(this);
    const end = (cause: unknown): void => this.#end(cause);
    this.#worker.on('error', end).on('messageerror', end).on('exit', end);
  }

  async run({ load, resolve, reject }: QueuedJob): Promise<void> {
    this.isIdle = false;
    clearTimeout(this.#idleTimer);
    this.#worker.ref();
    try {
      const request = await load();
      this.#worker.postMessage(request, movable(request.args));
      const { signal } = this.#ended;
      const [reply] = (await once(this.#worker, 'message', { signal }).catch(() => {
        throw failure(signal.reason);
      })) as [JobReply];
      if ('result' in reply) resolve(reply.result);
      else reject(new CustodyError(reply.code, reply.message));
    } catch (error) {
      reject(error);
    }
    this.isIdle = true;
    this.#worker.unref();
    this.#idleTimer = setTimeout(() => this.#end(), IDLE_MS).unref();
    dispatch();
  }

  #end(cause?: unknown): void {
    threads.delete(this);
    this.#ended.abort(cause);
    void this.#worker.terminate();
  }
}

/** As when it ran out of memory. The next job gets a new thread. */
function failure(error: unknown): CustodyError {
  return new CustodyError('unavailable', `The thread for large content failed. ${faultOf(error).split('\n')[0]}`);
}
