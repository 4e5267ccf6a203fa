// It uses `node:http`, since `fetch` gives up on a call or a stream that is silent for five minutes.
import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { createParser } from 'eventsource-parser';
import { CustodyError } from '../../model/errors.js';
import { isObject, type Json } from '../../model/json.js';
import { bodyOf } from './body.js';
import { CANCELLED, CODES, failure, fieldsOf, type Message } from './messages.js';
import { routingHeaders } from './routing-headers.js';
import { MESSAGE_BYTES, parseWire, TOO_LARGE, toWire } from './wire.js';
import type { LinkEvents, OpenLink, ServerLink } from './wrapped-server.js';

const RECONNECT_MS = 1000;
const GOODBYE_MS = 1000;
const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN'];

/** Where an event stream had got to, so that it can be taken up again. */
interface StreamPosition {
  lastEventId?: string;
  retryMs: number;
}

/** `authorization` is the proxy's own credential for that server. No header of a client's is ever sent. */
export function httpLink(url: string, authorization: string | undefined): OpenLink {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new CustodyError('invalid-input', '--upstream must be a URL such as http://127.0.0.1:3000/mcp.');
  }
  return async (events) => new HttpLink(new URL(url), authorization ? { authorization } : {}, events);
}

class HttpLink implements ServerLink {
  readonly #url: URL;
  readonly #events: LinkEvents;
  /** It keeps no socket: one that the server had just closed would make a call's outcome unknown. */
  readonly #agent: http.Agent;
  /** Sent with every request. The session and the protocol version join them after `initialize`. */
  readonly #headers: OutgoingHttpHeaders;
  readonly #inputSchemas = new Map<unknown, Json>();
  readonly #closed = new AbortController();
  /** What follows the handshake must not overtake it. */
  #handshake: Promise<unknown> = Promise.resolve();

  constructor(url: URL, headers: OutgoingHttpHeaders, events: LinkEvents) {
    this.#url = url;
    this.#agent = url.protocol === 'https:' ? new https.Agent() : new http.Agent();
    this.#headers = headers;
    this.#events = events;
  }

  send(message: Message, signal = this.#closed.signal): Promise<void> {
    const sent = this.#handshake.then(() => this.#post(message, signal));
    if (message.method === 'initialize' || message.method === 'notifications/initialized') {
      this.#handshake = sent.catch(() => {});
    }
    return sent;
  }

  async close(): Promise<void> {
    this.#closed.abort();
    this.#agent.destroy();
    if (this.#headers['mcp-session-id'] === undefined) return;
    // A server that does not hear this lets the session lapse.
    await this.#request('DELETE', {}, AbortSignal.timeout(GOODBYE_MS)).then(
      (response) => response.destroy(),
      () => {},
    );
  }

  async #post(message: Message, signal: AbortSignal): Promise<void> {
    // Without a handshake, closing a request's stream is what cancels it.
    if (message.method === CANCELLED && this.#headers['mcp-protocol-version'] === undefined) return;
    const headers = { 'content-type': 'application/json', ...routingHeaders(message, this.#inputSchemas) };
    const isRequest = message.method !== undefined && message.id !== undefined;
    let response: IncomingMessage;
    try {
      response = await this.#request('POST', headers, signal, toWire(message));
    } catch (error) {
      const { code = '' } = error as NodeJS.ErrnoException;
      if (!isRequest || !NEVER_CONNECTED.includes(code)) throw error;
      const words = `The MCP server at ${this.#url.origin} could not be reached (${code}), so nothing was run.`;
      return this.#events.onText(toWire(failure(message.id, CODES.internalError, words)));
    }
    const session = response.headers['mcp-session-id'];
    if (message.method === 'initialize' && session) this.#headers['mcp-session-id'] = session;

    if (isRequest) return this.#receiveAnswer(message, response, signal);
    response.resume();
    if (message.method === 'notifications/initialized') void this.#listen();
  }

  async #receiveAnswer(request: Message, first: IncomingMessage, signal: AbortSignal): Promise<void> {
    const { statusCode: status = 0 } = first;
    if (status >= 300) return this.#receiveRefusal(request, status, await bodyOf(first));
    let isAnswered = false;
    const take = (text: string): boolean => {
      const answer = answerIn(text);
      if (answer) this.#learn(request, answer);
      isAnswered ||= answer !== undefined;
      this.#events.onText(text, request.id);
      return isAnswered;
    };
    if (!isEventStream(first)) take(await bodyOf(first));
    const cursor: StreamPosition = { retryMs: RECONNECT_MS };
    for (let response = first; isEventStream(response); response = await this.#reconnect(cursor, signal)) {
      await readEvents(response, cursor, take);
      if (isAnswered || cursor.lastEventId === undefined) break;
    }
    if (!isAnswered) throw new Error('Its response ended without an answer.');
  }

  #receiveRefusal({ id }: Message, status: number, body: string): void {
    const words = `${this.#url.origin} answered with HTTP status ${status}.`;
    const { error } = answerIn(body) ?? {};
    // A gateway's failure says nothing of what the server behind it did.
    if (status >= 500) throw new Error(words);
    const answer = isObject(error) ? { jsonrpc: '2.0', id, error } : failure(id, CODES.internalError, words);
    this.#events.onText(toWire(answer));
    if (status === 404 && this.#headers['mcp-session-id'] !== undefined) this.#events.onGone('It ended the session.');
  }

  #learn({ method }: Message, answer: Message): void {
    const { protocolVersion, tools } = fieldsOf(answer.result);
    if (method === 'initialize' && typeof protocolVersion === 'string') {
      this.#headers['mcp-protocol-version'] = protocolVersion;
    }
    if (method !== 'tools/list' || !Array.isArray(tools)) return;
    for (const { name, inputSchema = null } of tools.map(fieldsOf)) this.#inputSchemas.set(name, inputSchema);
  }

  /** Follows the stream on which a server speaks unasked, for as long as it offers one. */
  async #listen(): Promise<void> {
    const { signal } = this.#closed;
    const cursor: StreamPosition = { retryMs: RECONNECT_MS };
    const take = (text: string): boolean => {
      this.#events.onText(text);
      return false;
    };
    try {
      let response = await this.#request('GET', {}, signal);
      for (; isEventStream(response); response = await this.#reconnect(cursor, signal)) {
        await readEvents(response, cursor, take);
      }
      response.resume();
    } catch {
      // The next request finds out, and says, what has become of the server.
    }
  }

  async #reconnect({ lastEventId, retryMs }: StreamPosition, signal: AbortSignal): Promise<IncomingMessage> {
    await sleep(retryMs, undefined, { signal });
    return this.#request('GET', lastEventId === undefined ? {} : { 'last-event-id': lastEventId }, signal);
  }

  #request(method: string, own: OutgoingHttpHeaders, signal: AbortSignal, body?: string): Promise<IncomingMessage> {
    const headers = { accept: 'application/json, text/event-stream', ...this.#headers, ...own };
    const { request } = this.#url.protocol === 'https:' ? https : http;
    return new Promise((resolve, reject) => {
      request(this.#url, { method, headers, signal, agent: this.#agent }, resolve).on('error', reject).end(body);
    });
  }
}

function isEventStream({ statusCode, headers }: IncomingMessage): boolean {
  return statusCode === 200 && /^text\/event-stream\b/i.test(headers['content-type'] ?? '');
}

function answerIn(text: string): Message | undefined {
  try {
    const message = parseWire(text);
    return isObject(message) && message.method === undefined ? message : undefined;
  } catch {
    return undefined;
  }
}

/** Until the stream ends or breaks, or `take` says that it has had enough. */
async function readEvents(
  response: IncomingMessage,
  cursor: StreamPosition,
  take: (text: string) => boolean,
): Promise<void> {
  let isDone = false;
  let isTooLarge = false;
  const parser = createParser({
    maxBufferSize: MESSAGE_BYTES,
    onError: ({ type }) => {
      isTooLarge ||= type === 'max-buffer-size-exceeded';
    },
    onRetry: (retryMs) => {
      cursor.retryMs = retryMs;
    },
    onEvent: ({ id, event = 'message', data }) => {
      cursor.lastEventId = id ?? cursor.lastEventId;
      if (event === 'message' && data !== '') isDone = take(data);
    },
  });
  try {
    for await (const text of response.setEncoding('utf8')) {
      parser.feed(text);
      if (isDone || isTooLarge) break;
    }
  } catch {
    // A stream that broke is taken up again like one that ended.
  }
  if (isTooLarge) throw new Error(TOO_LARGE);
}
