import { objectIn } from '../../ingest/fields.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';

/** One JSON-RPC message, with whatever fields its sender gave it. */
export type Message = JsonObject;

export type SendMessage = (message: Message) => void;

export const CODES = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

/** In `_meta`. From protocol 2026-07-28 on, every request says what `initialize` used to. */
export const META = {
  version: 'io.modelcontextprotocol/protocolVersion',
  client: 'io.modelcontextprotocol/clientInfo',
  capabilities: 'io.modelcontextprotocol/clientCapabilities',
  subscription: 'io.modelcontextprotocol/subscriptionId',
  task: 'io.modelcontextprotocol/related-task',
} as const;

export const CANCELLED = 'notifications/cancelled';
export const PROGRESS = 'notifications/progress';

export function paramsOf(message: Message): JsonObject {
  return objectIn(message.params);
}

export function metaOf(message: Message): JsonObject {
  return objectIn(paramsOf(message)._meta);
}

/** Whether it is of protocol 2026-07-28 or later, which has no `initialize`. */
export function isSessionless(message: Message): boolean {
  return metaOf(message)[META.version] !== undefined;
}

export function withParams(message: Message, params: JsonObject): Message {
  return { ...message, params: { ...paramsOf(message), ...params } };
}

export function withMeta(message: Message, meta: JsonObject): Message {
  return withParams(message, { _meta: { ...metaOf(message), ...meta } });
}

export function isId(value: unknown): value is string | number {
  return typeof value === 'string' || typeof value === 'number';
}

export function notification(method: string, params?: JsonObject): Message {
  return { jsonrpc: '2.0', method, params };
}

export function failure(id: Json | undefined, code: number, message: string): Message {
  return { jsonrpc: '2.0', id: isId(id) ? id : null, error: { code, message } };
}

/** Go's JSON parser, for one, would take the key "Method" for "method", and so read another message than was judged. */
export function lookalikeKey(fields: JsonObject, names: readonly string[]): string | undefined {
  return Object.keys(fields).find((key) =>
    names.some((name) => key !== name && key.toUpperCase() === name.toUpperCase()),
  );
}

/** Why a client's message cannot be passed on, if it cannot. */
export function faultIn(message: Json): string | undefined {
  if (!isObject(message)) return 'A message must be a JSON object.';
  const lookalike = lookalikeKey(message, ['id', 'method', 'params', 'result']);
  if (lookalike) return `Write the key "${lookalike}" in lower case.`;
  const { id, method, result, error } = message;
  if (method === undefined && (result !== undefined || error !== undefined)) return undefined;
  if (typeof method !== 'string') return 'A request needs a method, as a string.';
  return id === undefined || isId(id) ? undefined : 'An id must be a string or a number.';
}
