import { Worker } from 'node:worker_threads';
import { CustodyError, messageOf } from '../../model/errors.js';
import type { Reply, Request, Route } from './protocol.js';
import type { KafkaConnection } from './settings.js';

const TIMEOUT_MS = 30_000;

/**
 * The Kafka client, on a thread of its own, so that nothing it does can delay or end the server: encoding records, an
 * error thrown from a socket, or a connection that hangs. A thread that fails or falls silent is replaced.
 */
export class KafkaProducer {
  readonly #connection: KafkaConnection;
  readonly #waiting = new Map<number, (reply: Reply) => void>();
  #worker: Worker | undefined;
  #requests = 0;

  constructor(connection: KafkaConnection) {
    this.#connection = connection;
  }

  /** Gives the partition to which the route leads. If that is the batch's, every replica in sync has the batch. */
  async ask(route: Route, batch: Request['batch'], stopping: AbortSignal): Promise<string> {
    stopping.throwIfAborted();
    const id = ++this.#requests;
    const timer = setTimeout(() => this.close(`No broker answered in ${TIMEOUT_MS / 1000} seconds.`), TIMEOUT_MS);
    const giveUp = (): void => this.#waiting.get(id)?.({ id, failure: 'No broker answered in time.' });
    stopping.addEventListener('abort', giveUp);
    try {
      const reply = await new Promise<Reply>((resolve) => {
        this.#waiting.set(id, resolve);
        this.#worker ??= this.#start();
        this.#worker.postMessage({ id, ...route, batch } satisfies Request);
      });
      if ('partition' in reply) return reply.partition;
      const advice = reply.failure.startsWith('Unknown topic') ? ' Create it, since Custody does not.' : '';
      throw new CustodyError('unavailable', reply.failure + advice);
    } finally {
      clearTimeout(timer);
      stopping.removeEventListener('abort', giveUp);
      this.#waiting.delete(id);
    }
  }

  /** Drops the connections, and fails whatever waits on them. */
  close(failure = 'The server is stopping.'): void {
    void this.#worker?.terminate();
    this.#worker = undefined;
    for (const [id, answer] of this.#waiting) answer({ id, failure });
  }

  #start(): Worker {
    // With DEBUG in its environment the client would log its requests, and those hold the password.
    const worker = new Worker(new URL('./worker.js', import.meta.url), { workerData: this.#connection, env: {} });
    worker.on('message', (reply: Reply) => this.#waiting.get(reply.id)?.(reply));
    worker.on('error', (error) => worker === this.#worker && this.close(`The client failed: ${messageOf(error)}`));
    worker.unref();
    return worker;
  }
}
