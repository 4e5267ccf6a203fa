// One thread orders every tenant's entries, so work on large content is done on others. A thread starts when it is first
// needed, ends when it has been idle for a while, and keeps the process alive only while it has a job.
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
  readonly request: JobRequest;
  readonly settle: (reply: JobReply) => void;
}

/** A thread can load only the build, also when this file runs from its source. */
const BUILD = new URL('../../dist/', import.meta.url);
const MOST_THREADS = 4;
const IDLE_MS = 30_000;

const queue = new FairQueue<QueuedJob>();
const threads = new Set<Thread>();

/** Runs the job in its share's turn. Large byte arrays among `args` are moved, and are empty afterwards. */
export function offThread<Args extends unknown[], Result>(
  share: Share,
  { module, run }: Job<Args, Result>,
  ...args: Args
): Promise<Result> {
  return new Promise((resolve, reject) => {
    queue.push({
      share,
      request: { url: new URL(module, BUILD).href, name: run.name, args },
      settle: (reply) =>
        'result' in reply ? resolve(reply.result as Result) : reject(new CustodyError(reply.code, reply.message)),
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
      (idle ?? new Thread()).begin(job);
    } catch (error) {
      job.settle(failure(error));
    }
  }
}

class Thread {
  // The program's own flags, such as `--input-type`, may not suit a thread.
  readonly #worker = new Worker(new URL('ledger/thread-main.js', BUILD), { execArgv: [] });
  #job: QueuedJob | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor() {
    threads.add(this);
    const fail = (error: unknown): void => {
      this.#end();
      this.#finish(failure(error));
    };
    this.#worker.on('message', (reply: JobReply) => this.#finish(reply));
    this.#worker.on('error', fail).on('messageerror', fail).unref();
  }

  get isIdle(): boolean {
    return !this.#job;
  }

  begin(job: QueuedJob): void {
    this.#worker.postMessage(job.request, movable(job.request.args));
    this.#job = job;
    this.#worker.ref();
    clearTimeout(this.#idleTimer);
  }

  #finish(reply: JobReply): void {
    this.#job?.settle(reply);
    this.#job = undefined;
    this.#worker.unref();
    this.#idleTimer = setTimeout(() => this.#end(), IDLE_MS).unref();
    dispatch();
  }

  #end(): void {
    threads.delete(this);
    void this.#worker.terminate();
  }
}

function failure(error: unknown): JobReply {
  return { code: 'unavailable', message: `The thread for large content failed. ${faultOf(error).split('\n')[0]}` };
}
