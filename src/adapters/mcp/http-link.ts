import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { objectIn } from '../../ingest/fields.js';
import { messageOf } from '../../model/errors.js';
import { isObject } from '../../model/json.js';
import { bodyOf } from './body.js';
import { isEventStream, readEvents, type StreamPosition } from './event-stream.js';
import { type ListedTools, noteListed } from './listed-tools.js';
import { CANCELLED, CODES, failure, type Message, notification, paramsOf } from './messages.js';
import { withNoEffect } from './results.js';
import { routingHeaders } from './routing-headers.js';
import { type Credential, NotTaken, Upstream } from './upstream.js';
import { parseWire, toWire } from './wire.js';
import type { LinkEvents, OpenLink, ServerLink } from './wrapped-server.js';

const RECONNECT_MS = 1000;
const GOODBYE_MS = 1000;
const NEW_SESSION_MS = 30_000;
const INITIALIZED = 'notifications/initialized';

/** The headers that `initialize` settles. */
type Session = { 'mcp-session-id'?: string; 'mcp-protocol-version'?: string };

export function httpLink(url: URL, credential: Credential): OpenLink {
  return async (events) => new HttpLink(new Upstream(url, credential), events);
}

class HttpLink implements ServerLink {
  readonly #upstream: Upstream;
  readonly #events: LinkEvents;
  readonly #tools: ListedTools = new Map();
  readonly #closed = new AbortController();
  #session: Session = {};
  /** What a new session must be told again: the client's `initialize`, and what it has set or subscribed to since. */
  #initialize: Message = {};
  readonly #settings = new Map<string, Message>();
  #renewal: Promise<void> | undefined;
  /** What follows the handshake must not overtake it. */
  #handshake: Promise<unknown> = Promise.resolve();

  constructor(upstream: Upstream, events: LinkEvents) {
    this.#upstream = upstream;
    this.#events = events;
  }

  send(message: Message, signal = this.#closed.signal): Promise<void> {
    const isRequest = message.method !== undefined && message.id !== undefined;
    const sent = this.#handshake.then(() => (isRequest ? this.#ask(message, signal) : this.#tell(message, signal)));
    if (message.method === 'initialize' || message.method === INITIALIZED) this.#handshake = sent.catch(() => {});
    return sent;
  }

  async close(): Promise<void> {
    this.#closed.abort();
    this.#upstream.dropConnections();
    if (this.#session['mcp-session-id'] === undefined) return;
    // A server that does not hear this lets the session lapse.
    await this.#upstream.request('DELETE', this.#session, AbortSignal.timeout(GOODBYE_MS)).then(
      (response) => response.destroy(),
      () => {},
    );
  }

  async #tell(message: Message, signal: AbortSignal, session = this.#session): Promise<void> {
    // Without a handshake, closing a request's stream is what cancels it.
    if (message.method === CANCELLED && session['mcp-protocol-version'] === undefined) return;
    (await this.#post(message, session, signal)).resume();
    if (message.method === INITIALIZED) void this.#listen(session);
  }

  async #ask(request: Message, signal: AbortSignal): Promise<void> {
    const pass = (text: string): void => this.#events.onText(text, request.id);
    for (let isRenewed = false; ; isRenewed = true) {
      const session = this.#session;
      try {
        const response = await this.#post(request, session, signal);
        const { statusCode: status = 0 } = response;
        // Once the server has taken the request, no failure shows that it did nothing.
        if (status < 300) return await this.#readAnswer(request, session, response, signal, pass).catch(asUnknown);
        const words = `${this.#upstream.url.origin} answered with HTTP status ${status}.`;
        const { error } = answerIn(await bodyOf(response)) ?? {};
        // A gateway's failure says nothing of what the server behind it did.
        if (status >= 500) throw new Error(words);
        const { code } = objectIn(error);
        if (status === 404 && session['mcp-session-id'] !== undefined && code !== CODES.methodNotFound) {
          if (isRenewed) throw new NotTaken(`${words} It did not know the session that it had just begun.`);
          await this.#renew(session);
          continue;
        }
        const answer = isObject(error)
          ? { jsonrpc: '2.0', id: request.id, error }
          : failure(request.id, CODES.internalError, words);
        return pass(toWire(answer));
      } catch (error) {
        if (!(error instanceof NotTaken)) throw error;
        return pass(toWire(withNoEffect(failure(request.id, CODES.internalError, error.message))));
      }
    }
  }

  async #readAnswer(
    request: Message,
    session: Session,
    first: IncomingMessage,
    signal: AbortSignal,
    pass: (text: string) => void,
  ): Promise<void> {
    const id = first.headers['mcp-session-id'];
    if (request.method === 'initialize' && typeof id === 'string') session['mcp-session-id'] = id;
    let isAnswered = false;
    const take = (text: string): boolean => {
      const answer = answerIn(text);
      if (answer?.result) this.#learn(request, answer, session);
      isAnswered ||= answer !== undefined;
      pass(text);
      return isAnswered;
    };
    if (!isEventStream(first)) take(await bodyOf(first));
    const cursor: StreamPosition = { retryMs: RECONNECT_MS };
    for (let response = first; isEventStream(response); response = await this.#reconnect(session, cursor, signal)) {
      await readEvents(response, cursor, take);
      if (isAnswered || cursor.lastEventId === undefined) break;
    }
    if (!isAnswered) throw new Error('Its response ended without an answer.');
  }

  #learn(request: Message, answer: Message, session: Session): void {
    const { method } = request;
    const { protocolVersion, tools } = objectIn(answer.result);
    const subject = `resource ${paramsOf(request).uri}`;
    if (method === 'initialize' && typeof protocolVersion === 'string') {
      this.#initialize = request;
      session['mcp-protocol-version'] = protocolVersion;
    }
    if (method === 'tools/list') noteListed(this.#tools, tools);
    if (method === 'logging/setLevel') this.#settings.set(method, request);
    if (method === 'resources/subscribe') this.#settings.set(subject, request);
    if (method === 'resources/unsubscribe') this.#settings.delete(subject);
  }

  /** All the requests that find a session gone share one new one. If that fails, the next request tries again. */
  async #renew(gone: Session): Promise<void> {
    if (this.#session !== gone) return;
    this.#renewal ??= this.#beginSession().finally(() => {
      this.#renewal = undefined;
    });
    await this.#renewal.catch((cause) => {
      throw new NotTaken(
        `The MCP server ended its session and began no other, so nothing was run. ${messageOf(cause)}`,
      );
    });
  }

  async #beginSession(): Promise<void> {
    const signal = AbortSignal.any([this.#closed.signal, AbortSignal.timeout(NEW_SESSION_MS)]);
    const session: Session = {};
    const repeat = async (earlier: Message): Promise<void> => {
      const request = { ...earlier, id: randomUUID() };
      await this.#readAnswer(request, session, await this.#post(request, session, signal), signal, () => {});
    };
    await repeat(this.#initialize);
    if (session['mcp-protocol-version'] !== this.#session['mcp-protocol-version']) {
      throw new Error('It did not agree to the protocol version that the client speaks.');
    }
    await this.#tell(notification(INITIALIZED), signal, session);
    await Promise.allSettled([...this.#settings.values()].map(repeat));
    this.#session = session;
  }

  /** Follows the stream on which a server speaks unasked, for as long as it offers one. */
  async #listen(session: Session): Promise<void> {
    const { signal } = this.#closed;
    const cursor: StreamPosition = { retryMs: RECONNECT_MS };
    const take = (text: string): boolean => {
      this.#events.onText(text);
      return false;
    };
    try {
      let response = await this.#upstream.request('GET', session, signal);
      for (; isEventStream(response); response = await this.#reconnect(session, cursor, signal)) {
        await readEvents(response, cursor, take);
      }
      response.resume();
    } catch {
      // The next request finds out, and says, what has become of the server.
    }
  }

  async #reconnect(
    session: Session,
    { lastEventId, retryMs }: StreamPosition,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    await sleep(retryMs, undefined, { signal });
    const position = lastEventId === undefined ? {} : { 'last-event-id': lastEventId };
    return this.#upstream.request('GET', { ...session, ...position }, signal);
  }

  #post(message: Message, session: Session, signal: AbortSignal): Promise<IncomingMessage> {
    const headers = { ...session, 'content-type': 'application/json', ...routingHeaders(message, this.#tools) };
    return this.#upstream.request('POST', headers, signal, toWire(message));
  }
}

function asUnknown(cause: unknown): never {
  throw cause instanceof NotTaken
    ? new Error('Its response broke off, and could not be taken up again.', { cause })
    : cause;
}

function answerIn(text: string): Message | undefined {
  try {
    const message = parseWire(text);
    return isObject(message) && message.method === undefined ? message : undefined;
  } catch {
    return undefined;
  }
}
