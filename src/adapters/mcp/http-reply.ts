import type { ServerResponse } from 'node:http';
import { objectIn } from '../../ingest/fields.js';
import type { Json } from '../../model/json.js';
import { CODES } from './messages.js';
import { toWire } from './wire.js';

const KEEP_ALIVE_MS = 15_000;

/** Protocol 2026-07-28 sends these errors with status 400. */
const BAD_REQUESTS: readonly unknown[] = [CODES.headerMismatch, CODES.missingCapability, CODES.unsupportedVersion];

/** The response to one HTTP request: plain JSON, unless something must be said before the answer. */
export class HttpReply {
  /** Aborts when the response is over, for whatever reason. */
  readonly closed: AbortSignal;
  readonly canStream: boolean;
  readonly #response: ServerResponse;

  constructor(response: ServerResponse) {
    const controller = new AbortController();
    this.closed = controller.signal;
    this.canStream = /text\/event-stream|\*\/\*/i.test(response.req.headers.accept ?? '');
    this.#response = response;
    const timer = setInterval(() => this.#write(': waiting\n\n'), KEEP_ALIVE_MS);
    response.once('close', () => {
      clearInterval(timer);
      controller.abort();
    });
  }

  setSession(id: string): void {
    if (!this.#response.headersSent) this.#response.setHeader('mcp-session-id', id);
  }

  beginStream(): void {
    this.#write(': open\n\n');
  }

  send(message: Json): void {
    this.#write(`event: message\ndata: ${toWire(message)}\n\n`);
  }

  end(answer?: Json, status = statusFor(answer)): void {
    const response = this.#response;
    if (response.writableEnded) return;
    if (response.headersSent) {
      for (const message of Array.isArray(answer) ? answer : [answer]) if (message) this.send(message);
      response.end();
    } else if (answer === undefined) response.writeHead(status).end();
    else response.writeHead(status, { 'content-type': 'application/json' }).end(toWire(answer));
  }

  #write(text: string): void {
    const response = this.#response;
    if (!this.canStream || response.writableEnded) return;
    if (!response.headersSent) {
      response.writeHead(200, {
        'content-type': 'text/event-stream',
        'cache-control': 'no-store',
        'x-accel-buffering': 'no',
      });
    }
    response.write(text);
  }
}

function statusFor(answer: Json | undefined): number {
  if (answer === undefined) return 202;
  const { id, error } = objectIn(answer);
  return id === null || BAD_REQUESTS.includes(objectIn(error).code) ? 400 : 200;
}
