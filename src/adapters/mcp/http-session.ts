import { objectIn } from '../../ingest/fields.js';
import type { Json } from '../../model/json.js';
import { McpConnection, type Proxying } from './connection.js';
import type { HttpReply } from './http-reply.js';
import type { Message } from './messages.js';
import type { ProxiedAgent } from './proxied-agent.js';

/** HTTP does not show that a client has left, so one with no request or stream open for this long is taken to have. */
const IDLE_MS = 10 * 60_000;
const BACKLOG_MESSAGES = 1000;

/** A connection whose client comes over HTTP, and the streams on which that client can be reached. */
export class HttpSession {
  /** Resolves when the run and the wrapped server have been ended. */
  readonly ended: Promise<void>;
  readonly agent: ProxiedAgent;
  readonly #connection: Promise<McpConnection>;
  readonly #requests = new Set<HttpReply>();
  readonly #listeners = new Set<HttpReply>();
  readonly #idle = setTimeout(() => this.#requests.size + this.#listeners.size === 0 && this.end(), IDLE_MS);
  /** What the server said while no stream was open. */
  #backlog: Message[] = [];
  #leave!: () => void;

  /** `onEnding` is told as soon as the session takes no more requests. */
  constructor(proxying: Proxying, agent: ProxiedAgent, onEnding: () => void) {
    this.agent = agent;
    const left = new Promise<void>((resolve) => {
      this.#leave = resolve;
    });
    this.#connection = McpConnection.open(proxying, agent, (message) => this.#push(message));
    this.ended = this.#endAfter(left, onEnding, proxying.custody.session.warn);
  }

  async post(parsed: Json, reply: HttpReply): Promise<Json | undefined> {
    const connection = await this.#connection;
    const isAsking = [parsed]
      .flat()
      .map(objectIn)
      .some(({ id, method }) => id !== undefined && method !== undefined);
    if (isAsking) this.#keep(this.#requests, reply);
    else this.#idle.refresh();
    // The server's questions about a call must still reach a client whose stream for that call has dropped.
    const send = (message: Message): void => (reply.closed.aborted ? this.#push(message) : reply.send(message));
    return connection.receive(parsed, send, reply.closed);
  }

  listen(reply: HttpReply): void {
    reply.beginStream();
    this.#keep(this.#listeners, reply);
  }

  end(): Promise<void> {
    this.#leave();
    return this.ended;
  }

  async #endAfter(left: Promise<void>, onEnding: () => void, warn: (message: string) => void): Promise<void> {
    // If it could not be opened, each request is told why.
    const connection = await this.#connection.catch(() => undefined);
    const fault = connection && (await Promise.race([connection.broken, left]));
    if (fault) warn(fault.message);
    onEnding();
    clearTimeout(this.#idle);
    await connection?.close();
    for (const listener of this.#listeners) listener.end();
  }

  #keep(replies: Set<HttpReply>, reply: HttpReply): void {
    if (reply.closed.aborted) return;
    replies.add(reply);
    reply.closed.addEventListener('abort', () => {
      replies.delete(reply);
      this.#idle.refresh();
    });
    if (reply.canStream) for (const message of this.#backlog.splice(0)) reply.send(message);
  }

  #push(message: Message): void {
    const stream = [...this.#requests, ...this.#listeners].findLast(({ canStream }) => canStream);
    if (stream) stream.send(message);
    else this.#backlog = [...this.#backlog.slice(1 - BACKLOG_MESSAGES), message];
  }
}
