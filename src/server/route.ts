import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import type { Role } from '../authority/tokens.js';
import type { JsonObject } from '../model/json.js';
import type { Host } from '../operations/operation.js';
import type { Failure } from './responses.js';
import type { Holder } from './room.js';

export type HttpContext = Context<{ Bindings: HttpBindings }>;

/** A request whose token has one of the route's roles. The route must still check that the token stands. */
export interface Visit {
  readonly http: HttpContext;
  /** The token's own tenant. */
  readonly host: Host;
  readonly token: string;
  /** Whose share of the server it uses. */
  readonly share: Holder;
  body(): Promise<Buffer>;
}

/** Anything that is served to the holder of a token. */
export interface Route {
  /** Its `operationId`. */
  readonly name: string;
  readonly method: 'GET' | 'POST';
  readonly path: string;
  readonly summary: string;
  readonly roles: readonly Role[];
  /** It is left out of the OpenAPI document. */
  readonly isInternal?: boolean;
  /** It has room that no other route can use up. */
  readonly isUrgent?: boolean;
  /** Its parameters, body and successful response, in OpenAPI's terms. */
  describe(): JsonObject;
  answer(visit: Visit): Promise<Response>;
  /** For a route whose protocol has errors of its own. */
  refuse?(failure: Failure, http: HttpContext): Response;
}
