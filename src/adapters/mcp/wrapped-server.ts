import { randomUUID } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../../model/errors.js';
import { isObject, type Json } from '../../model/json.js';
import {
  CANCELLED,
  isId,
  META,
  type Message,
  metaOf,
  notification,
  PROGRESS,
  paramsOf,
  type SendMessage,
  withMeta,
  withParams,
} from './messages.js';
import { parseWire } from './wire.js';

/** A way to the wrapped server: a child process, or streamable HTTP. */
export interface ServerLink {
  /** It rejects if a request may have arrived and its answer never will. `signal` says that none is wanted now. */
  send(message: Message, signal?: AbortSignal): Promise<void>;
  close(): Promise<void>;
}

export interface LinkEvents {
  /** `about` is the id of the request on whose stream it came, where the transport has such streams. */
  onText(text: string, about?: Json): void;
  onGone(reason: string): void;
}

export type OpenLink = (events: LinkEvents) => Promise<ServerLink>;

/** The client's side of one request. */
export interface Requester {
  /** Takes what is said about the request before its answer. */
  readonly send: SendMessage;
  /** Aborts when the client gives up. Its reason is the client's own cancellation, if it sent one. */
  readonly signal: AbortSignal;
}

export interface ServerEvents {
  /** Takes a request or notification that belongs to no request of the client's. */
  readonly onMessage: SendMessage;
  readonly onGone: (reason: string) => void;
  readonly warn: (message: string) => void;
}

/** A request of the server's, with the client's requests that it may be about. Over stdio that is all that were open. */
export interface ServerQuestion {
  readonly question: Message;
  readonly about: readonly Message[];
}

interface OpenRequest {
  readonly request: Message;
  readonly send: SendMessage;
  readonly resolve: SendMessage;
  readonly reject: (error: Error) => void;
}

/**
 * Pairs the wrapped server's answers with their requests. An id or progress token that is in use is replaced on the way
 * there and restored on the way back, so that one call's result is never recorded as another's.
 */
export class WrappedServer {
  readonly #events: ServerEvents;
  /** Keyed by text, since some servers do not tell 1 from "1". */
  readonly #byId = new Map<string, OpenRequest>();
  readonly #byProgressToken = new Map<string, OpenRequest>();
  /** Ids that were given up on. Their answers may yet come. */
  readonly #abandoned = new Set<string>();
  readonly #questions = new LRUCache<string, ServerQuestion>({ max: 10_000 });
  #link!: ServerLink;
  #gone: string | undefined;

  private constructor(events: ServerEvents) {
    this.#events = events;
  }

  static async open(openLink: OpenLink, events: ServerEvents): Promise<WrappedServer> {
    const server = new WrappedServer(events);
    server.#link = await openLink({
      onText: (text, about) => server.#receive(text, about),
      onGone: (reason) => server.#lose(reason),
    });
    return server;
  }

  /** It rejects if no answer will come, in which case nobody knows what the server did. */
  async ask(request: Message, { send, signal }: Requester): Promise<Message> {
    signal.throwIfAborted();
    if (this.#gone !== undefined) throw new Error(this.#gone);
    const { progressToken } = metaOf(request);
    const id = unused(request.id, this.#byId, this.#abandoned);
    const token = isId(progressToken) ? unused(progressToken, this.#byProgressToken) : undefined;
    const sent = { ...(token === undefined ? request : withMeta(request, { progressToken: token })), id };
    const cancel = (): void => this.#cancel(id, signal.reason);
    signal.addEventListener('abort', cancel);
    try {
      return await new Promise<Message>((resolve, reject) => {
        const waiting = { request, send, resolve, reject };
        this.#byId.set(String(id), waiting);
        if (token !== undefined) this.#byProgressToken.set(String(token), waiting);
        this.#link.send(sent, signal).catch(reject);
      });
    } finally {
      signal.removeEventListener('abort', cancel);
      this.#byId.delete(String(id));
      if (token !== undefined) this.#byProgressToken.delete(String(token));
    }
  }

  /** What this message of the client's answers. A request is answered once. */
  takeQuestion({ id }: Message): ServerQuestion | undefined {
    const question = isId(id) ? this.#questions.get(String(id)) : undefined;
    if (question) this.#questions.delete(String(id));
    return question;
  }

  /** Sends a notification, or the answer to a request of the server's. */
  tell(message: Message): void {
    this.#link.send(message).catch((error) => {
      if (this.#gone === undefined) this.#events.warn(`A message did not reach the MCP server: ${messageOf(error)}`);
    });
  }

  close(): Promise<void> {
    this.#gone ??= 'The connection has ended.';
    return this.#link.close();
  }

  #cancel(id: Json, reason: unknown): void {
    const cancellation = isObject(reason) && reason.method === CANCELLED ? reason : notification(CANCELLED);
    this.#abandoned.add(String(id));
    this.tell(withParams(cancellation, { requestId: id }));
    this.#byId.get(String(id))?.reject(new Error('The client gave up waiting.'));
  }

  #lose(reason: string): void {
    if (this.#gone !== undefined) return;
    this.#gone = reason;
    for (const { reject } of this.#byId.values()) reject(new Error(reason));
    this.#events.onGone(reason);
  }

  #receive(text: string, about: Json | undefined): void {
    for (const message of messagesIn(text)) {
      if (!isObject(message) || message.jsonrpc === undefined) {
        this.#events.warn(`The MCP server wrote something that is not a message: ${text.slice(0, 200)}`);
      } else if (message.method === undefined) this.#answer(message, about);
      else this.#route(message, about);
    }
  }

  #answer(answer: Message, about: Json | undefined): void {
    const id = answer.id ?? about;
    if (id === undefined) this.#events.onMessage(answer);
    const waiting = lookUp(this.#byId, id);
    waiting?.resolve({ ...answer, id: waiting.request.id });
  }

  #route(message: Message, about: Json | undefined): void {
    if (isId(message.id)) {
      const own = lookUp(this.#byId, about);
      const open = own ? [own] : [...this.#byId.values()];
      this.#questions.set(String(message.id), { question: message, about: open.map(({ request }) => request) });
    }
    const watcher = message.method === PROGRESS && lookUp(this.#byProgressToken, paramsOf(message).progressToken);
    const subscriber = lookUp(this.#byId, metaOf(message)[META.subscription]);
    if (watcher) watcher.send(withParams(message, { progressToken: metaOf(watcher.request).progressToken }));
    else if (subscriber) subscriber.send(withMeta(message, { [META.subscription]: subscriber.request.id }));
    else (lookUp(this.#byId, about)?.send ?? this.#events.onMessage)(message);
  }
}

function unused(wanted: Json | undefined, ...taken: readonly { has(key: string): boolean }[]): string | number {
  return isId(wanted) && !taken.some((keys) => keys.has(String(wanted))) ? wanted : randomUUID();
}

function lookUp(waiting: ReadonlyMap<string, OpenRequest>, key: Json | undefined): OpenRequest | undefined {
  return isId(key) ? waiting.get(String(key)) : undefined;
}

function messagesIn(text: string): readonly Json[] {
  try {
    const parsed = parseWire(text);
    return Array.isArray(parsed) ? parsed : [parsed];
  } catch {
    return [text];
  }
}
