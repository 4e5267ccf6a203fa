// It uses `node:http`, since `fetch` gives up on a call or a stream that is silent for five minutes.
import http, { type IncomingMessage, type OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { CustodyError, messageOf } from '../../model/errors.js';

const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN'];

/** The server never got the request, or turned it away unread. */
export class NotTaken extends Error {}

/** The proxy's own credential for the server. No header of a client's is ever sent. */
export interface Credential {
  /** The `Authorization` header. */
  current(): string | undefined;
  /** Gets another in place of one that was refused with this `WWW-Authenticate` header, or throws advice. */
  renew(refused: string | undefined, challenge: string): Promise<void>;
}

export function upstreamUrl(text: string): URL {
  if (/^https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text);
  throw new CustodyError('invalid-input', '--upstream must be a URL such as http://127.0.0.1:3000/mcp.');
}

/** Makes HTTP requests of one MCP server, with the proxy's credential. */
export class Upstream {
  readonly url: URL;
  readonly #credential: Credential;
  /** It keeps no socket: one that the server had just closed would make a call's outcome unknown. */
  readonly #agent: http.Agent;

  constructor(url: URL, credential: Credential) {
    this.url = url;
    this.#credential = credential;
    this.#agent = url.protocol === 'https:' ? new https.Agent() : new http.Agent();
  }

  /** A request whose credential is refused has not run, so it is sent again with a new one. */
  async request(
    method: string,
    headers: OutgoingHttpHeaders,
    signal: AbortSignal,
    body?: string,
  ): Promise<IncomingMessage> {
    for (let isRenewed = false; ; isRenewed = true) {
      const authorization = this.#credential.current();
      const response = await this.#send(method, { ...headers, ...(authorization && { authorization }) }, signal, body);
      const { statusCode: status, headers: answered } = response;
      const challenge = answered['www-authenticate'] ?? '';
      if (status !== 401 && !(status === 403 && challenge.includes('insufficient_scope'))) return response;
      response.destroy();
      const refused = `The MCP server at ${this.url.origin} answered with HTTP status ${status}, so nothing was run.`;
      if (isRenewed || method === 'DELETE') throw new NotTaken(refused);
      await this.#credential.renew(authorization, challenge).catch((cause) => {
        throw new NotTaken(`${refused} ${messageOf(cause)}`, { cause });
      });
    }
  }

  dropConnections(): void {
    this.#agent.destroy();
  }

  #send(method: string, own: OutgoingHttpHeaders, signal: AbortSignal, body?: string): Promise<IncomingMessage> {
    const headers = { accept: 'application/json, text/event-stream', ...own };
    const { request } = this.url.protocol === 'https:' ? https : http;
    return new Promise((resolve, reject) => {
      const fail = (error: NodeJS.ErrnoException): void => {
        const words = `The MCP server at ${this.url.origin} could not be reached (${error.code}), so nothing was run.`;
        reject(NEVER_CONNECTED.includes(error.code ?? '') ? new NotTaken(words) : error);
      };
      request(this.url, { method, headers, signal, agent: this.#agent }, resolve).on('error', fail).end(body);
    });
  }
}
