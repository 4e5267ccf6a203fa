import { hash, randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { type Binding, bind } from '../../http/bind.js';
import { objectIn } from '../../ingest/fields.js';
import { CustodyError, type ErrorCode, messageOf } from '../../model/errors.js';
import type { Json } from '../../model/json.js';
import { bodyOf } from './body.js';
import type { Proxying } from './connection.js';
import { HttpReply } from './http-reply.js';
import { HttpSession } from './http-session.js';
import { CODES, failure, isSessionless } from './messages.js';
import { agentOfToken, type ProxiedAgent } from './proxied-agent.js';
import { headerMismatch } from './routing-headers.js';
import { parseWire } from './wire.js';

const PATH = '/mcp';
const LOOPBACK = ['localhost', '127.0.0.1', '::1'];
/** Each may have a process of its own. */
const SESSIONS_PER_GRANT = 64;

const STATUSES: Partial<Record<ErrorCode, number>> = {
  'invalid-input': 400,
  unauthenticated: 401,
  forbidden: 403,
  'not-found': 404,
  'limit-exceeded': 413,
  overloaded: 429,
};

export interface Listening extends Binding {
  /** The names by which clients reach the proxy, beyond loopback's and its own address. */
  readonly hosts: readonly string[];
}

export async function serveHttp(
  proxying: Proxying,
  listening: Listening,
): Promise<{ readonly url: string; close(): Promise<void> }> {
  const endpoint = new McpEndpoint(proxying, [...LOOPBACK, listening.host, ...listening.hosts]);
  const { server, url } = await bind(listening, (request, response) => void endpoint.handle(request, response));
  return {
    url: url + PATH,
    async close() {
      server.close();
      server.closeAllConnections();
      await endpoint.close();
    },
  };
}

class McpEndpoint {
  readonly #proxying: Proxying;
  readonly #hosts: readonly string[];
  /** By the token's digest and the session's id, so that a session does not exist for any other token. */
  readonly #sessions = new Map<string, HttpSession>();
  readonly #unended = new Set<HttpSession>();

  constructor(proxying: Proxying, hosts: readonly string[]) {
    this.#proxying = proxying;
    this.#hosts = hosts.map((host) => host.toLowerCase());
  }

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const reply = new HttpReply(response);
    try {
      this.#refuseStrangers(request);
      if (request.url?.split('?')[0] !== PATH) throw new CustodyError('not-found', `The MCP endpoint is ${PATH}.`);
      await this.#serve(request, reply, bearerOf(request));
    } catch (error) {
      const status = (error instanceof CustodyError && STATUSES[error.code]) || 503;
      if (status === 401 && !response.headersSent) response.setHeader('www-authenticate', 'Bearer realm="custody"');
      reply.end(failure(null, CODES.invalidRequest, messageOf(error)), status);
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#unended].map((session) => session.end()));
  }

  async #serve(request: IncomingMessage, reply: HttpReply, token: string): Promise<void> {
    const id = request.headers['mcp-session-id'];
    if (id === undefined) {
      return request.method === 'POST' ? this.#postAfresh(request, reply, token) : reply.end(undefined, 405);
    }
    const session = this.#sessions.get(keyOf(token, String(id)));
    if (!session) throw new CustodyError('not-found', 'This token has no such session. Send `initialize` again.');
    if (request.method === 'POST') {
      const parsed = await messageIn(request);
      return reply.end(this.#mismatchIn(request, parsed, session.agent) ?? (await session.post(parsed, reply)));
    }
    if (request.method === 'GET' && reply.canStream) return session.listen(reply);
    if (request.method !== 'DELETE') return reply.end(undefined, 405);
    await session.end();
    reply.end(undefined, 204);
  }

  /** `initialize` begins a session. A token's requests without one, as in protocol 2026-07-28, share a connection. */
  async #postAfresh(request: IncomingMessage, reply: HttpReply, token: string): Promise<void> {
    const shared = this.#sessions.get(keyOf(token, ''));
    const agent = shared?.agent ?? (await agentOfToken(this.#proxying.custody, token));
    const parsed = await messageIn(request);
    const mismatch = this.#mismatchIn(request, parsed, agent);
    if (mismatch || reply.closed.aborted) return reply.end(mismatch);
    const id = objectIn(parsed).method === 'initialize' ? randomUUID() : '';
    const session = this.#sessions.get(keyOf(token, id)) ?? this.#begin(agent, id);
    if (id) reply.setSession(id);
    const answer = await session.post(parsed, reply);
    if (id && objectIn(answer).result === undefined) void session.end();
    // To a client of an earlier protocol, 404 would mean that its session has ended.
    const isUnknown = isSessionless(objectIn(parsed)) && objectIn(objectIn(answer).error).code === CODES.methodNotFound;
    reply.end(answer, isUnknown ? 404 : undefined);
  }

  /** A gateway in front may have gone by the headers, while the gate goes by the body. */
  #mismatchIn({ headers }: IncomingMessage, parsed: Json, agent: ProxiedAgent): Json | undefined {
    for (const message of [parsed].flat().map(objectIn)) {
      const mismatch = headerMismatch(headers, message, this.#proxying.shown.to(agent));
      if (mismatch) return failure(message.id, CODES.headerMismatch, mismatch);
    }
    return undefined;
  }

  #begin(agent: ProxiedAgent, id: string): HttpSession {
    if ([...this.#unended].filter((other) => other.agent.grant === agent.grant).length >= SESSIONS_PER_GRANT) {
      throw new CustodyError(
        'overloaded',
        `This grant has ${SESSIONS_PER_GRANT} sessions, which is the limit. End one.`,
      );
    }
    const key = keyOf(agent.token, id);
    const session = new HttpSession(this.#proxying, agent, () => this.#sessions.delete(key));
    this.#sessions.set(key, session);
    this.#unended.add(session);
    void session.ended.then(() => this.#unended.delete(session));
    return session;
  }

  /** Keeps out a web page that has pointed its own name at this machine, or that calls it across origins. */
  #refuseStrangers({ headers: { host, origin }, socket }: IncomingMessage): void {
    const known = [...this.#hosts, socket.localAddress?.replace(/^::ffff:/, '')];
    const isKnown = (url: string): boolean =>
      URL.canParse(url) && known.includes(new URL(url).hostname.replace(/^\[|\]$/g, ''));
    if (isKnown(`http://${host}`) && (origin === undefined || isKnown(origin))) return;
    throw new CustodyError('forbidden', 'The Host or Origin is not one of this proxy. Name it with --allow-host.');
  }
}

function bearerOf({ headers }: IncomingMessage): string {
  const token = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '')?.[1];
  if (token) return token;
  throw new CustodyError('unauthenticated', 'Send a grant\'s token, as "Authorization: Bearer TOKEN".');
}

function keyOf(token: string, session: string): string {
  return `${hash('sha256', token)}:${session}`;
}

async function messageIn(request: IncomingMessage): Promise<Json> {
  const text = await bodyOf(request);
  try {
    return parseWire(text);
  } catch (cause) {
    throw new CustodyError('invalid-input', `The body could not be read as JSON: ${messageOf(cause)}`, { cause });
  }
}
