import type { MiddlewareHandler } from 'hono';
import type { Role } from '../authority/tokens.js';
import type { ErrorCode } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import type { HttpContext } from './route.js';

/** What the server learns of a request while it answers it. */
interface Noted {
  /** The route's `operationId`. */
  readonly operation?: string;
  readonly tenant?: string;
  readonly role?: Role;
  /** The entry that issued the token. */
  readonly issuer?: Id;
  readonly code?: ErrorCode;
}

/** It holds nothing that the client wrote: a path, a query or an error's message can quote a name or a token. */
export interface Answered extends Noted {
  readonly status: number;
  /** Until the answer began. */
  readonly durationMs: number;
  readonly address?: string;
}

const notes = new WeakMap<HttpContext, Noted>();

export function note(http: HttpContext, noted: Noted): void {
  const earlier = notes.get(http);
  if (earlier) Object.assign(earlier, noted);
}

export function requestLog(onAnswered: (answered: Answered) => void): MiddlewareHandler {
  return async (http: HttpContext, next) => {
    const started = performance.now();
    const address = http.env.incoming.socket.remoteAddress;
    notes.set(http, {});
    await next();
    const durationMs = Math.round((performance.now() - started) * 10) / 10;
    onAnswered({ ...notes.get(http), status: http.res.status, durationMs, address });
  };
}
