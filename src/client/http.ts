import { setTimeout as sleep } from 'node:timers/promises';
import { baseOf } from '../http/base-url.js';
import { CustodyError, type ErrorCode, messageOf } from '../model/errors.js';
import { newId } from '../model/ids.js';
import { exactJson, isObject, nearestJson } from '../model/json.js';
import { inMebibytes, limits } from '../model/limits.js';
import type { RequestShape, Transport } from '../operations/operation.js';

export interface Connection {
  /** Where `custody serve` listens. The default is `CUSTODY_SERVER`. */
  readonly url: string;
  /** An agent's is its grant's token. The default is `CUSTODY_TOKEN`. */
  readonly token?: string;
  /** How long to wait for each answer. Without one, the answer is no. The default is 15 seconds. */
  readonly timeoutMs?: number;
}

/** The most that a server takes in one request. It has room for the largest payload. */
export const REQUEST_BYTES = limits.payloadBytes + 16 * 1024 * 1024;

const RETRY_WAITS_MS = [100, 400];

/** The server may have to ask its provider several things in turn. */
const SIGN_IN_STEP_MS = 60_000;

interface HttpRequest extends RequestInit {
  readonly url: URL;
  readonly isDocument?: boolean;
}

type HttpResult = { readonly output: unknown } | { readonly error: CustodyError; readonly retryAfterMs?: number };

export function overHttp({ url, token: own, timeoutMs = 15_000 }: Connection): Transport {
  const base = baseOf(url);
  return {
    async call(operation, input, token = own) {
      const request = requestFor(base, operation, input, token);
      return (await exchange(request, isRepeatable(operation), timeoutMs)) as never;
    },
    close: async () => {},
  };
}

/** The body of a document, as it arrives. It ends with an error if the server could not finish it. */
export async function download(
  { url, token, timeoutMs = 15_000 }: Connection,
  shape: RequestShape,
  input: object,
): Promise<AsyncIterable<Uint8Array>> {
  const request = { ...requestFor(baseOf(url), shape, input, token), isDocument: true };
  return (await exchange(request, true, timeoutMs)) as AsyncIterable<Uint8Array>;
}

/** For the steps of a sign-in, which are all that a server answers without a token. */
export function postWithoutToken(url: string, path: string, body: object): Promise<unknown> {
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: bodyOf(body) };
  return exchange({ ...request, url: new URL(baseOf(url) + path) }, false, SIGN_IN_STEP_MS);
}

/** Whether its idempotency key, or its nature, makes it harmless to send twice. */
function isRepeatable({ method, path, input }: RequestShape): boolean {
  return method === 'GET' || 'id' in input.shape || path.endsWith('/outcome');
}

/** An overloaded server has done nothing, so anything may be sent to it again, for as long as `timeoutMs` lasts. */
async function exchange(request: HttpRequest, mayRepeat: boolean, timeoutMs: number): Promise<unknown> {
  const waits = mayRepeat ? [...RETRY_WAITS_MS] : [];
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const reply = await send(request, timeoutMs);
    if ('output' in reply) return reply.output;
    const { error, retryAfterMs = 0 } = reply;
    const ownWaitMs = error.code === 'unavailable' ? waits.shift() : error.code === 'overloaded' ? 100 : undefined;
    if (ownWaitMs === undefined || (retryAfterMs > 0 && Date.now() + retryAfterMs > deadline)) throw error;
    if (error.code === 'overloaded' && Date.now() >= deadline) throw error;
    // Clients that were refused together must not all return together.
    await sleep(Math.max(ownWaitMs, retryAfterMs) * (1 + Math.random() / 4));
  }
}

function requestFor(base: string, operation: RequestShape, input: object, token = ''): HttpRequest {
  const { method, path } = operation;
  if (!/^[!-~]+$/.test(token.trim())) {
    throw new CustodyError(
      'unauthenticated',
      'A server needs a token. On the command line, set CUSTODY_TOKEN, or run `custody login`.',
    );
  }
  const given = Object.entries(input).filter(([, value]) => value !== undefined);
  const fields = new Map(
    given.map(([name, value]) => [name, (name === 'arguments' ? exactJson : nearestJson)(value, name)]),
  );
  // The key is made here, since the server would make another for each try.
  if (method === 'POST' && 'id' in operation.input.shape && !fields.has('id')) fields.set('id', newId());
  const filled = path.replaceAll(/\{(\w+)\}/g, (_, name: string) => {
    const value = String(fields.get(name) ?? '');
    // A URL would swallow these, and name another route.
    if (/^\.{0,2}$/.test(value)) throw new CustodyError('invalid-input', `${name}: "${value}" is not an id.`);
    fields.delete(name);
    return encodeURIComponent(value);
  });
  const url = new URL(base + filled);
  const headers = { authorization: `Bearer ${token.trim()}`, 'content-type': 'application/json' };
  if (method === 'POST') return { url, method, headers, body: bodyOf(Object.fromEntries(fields)) };
  for (const [name, value] of fields) for (const item of [value].flat()) url.searchParams.append(name, String(item));
  return { url, method, headers };
}

/** A server that refuses in mid-upload may close the connection, and that would pass for an outage. */
function bodyOf(fields: object): string {
  const body = JSON.stringify(fields);
  if (Buffer.byteLength(body) <= REQUEST_BYTES) return body;
  throw new CustodyError('limit-exceeded', `The request is larger than the limit of ${inMebibytes(REQUEST_BYTES)}.`);
}

async function send({ url, isDocument, ...init }: HttpRequest, timeoutMs: number): Promise<HttpResult> {
  try {
    const response = await fetch(url, { ...init, redirect: 'error', signal: AbortSignal.timeout(timeoutMs) });
    if (isDocument && response.ok && response.headers.has('content-disposition')) return { output: response.body };
    return replyIn(response, await response.text(), url.origin);
  } catch (error) {
    const { name, cause } = error as Error;
    const root = cause instanceof AggregateError ? cause.errors[0] : (cause ?? error);
    const reason = name === 'TimeoutError' ? `no answer came in ${timeoutMs} ms` : messageOf(root);
    const message = `Custody at ${url.origin} could not be reached: ${reason}.`;
    return { error: new CustodyError('unavailable', message, { cause: error }) };
  }
}

/** What answers may be a proxy in front of the server, or no Custody at all. */
function replyIn({ ok, status, headers }: Response, text: string, origin: string): HttpResult {
  const body: unknown = headers.get('content-type')?.startsWith('application/json') ? JSON.parse(text) : undefined;
  if (ok && body !== undefined) return { output: body };
  const {
    code = status === 429 ? 'overloaded' : status === 413 ? 'limit-exceeded' : 'unavailable',
    message = `${origin} answered ${status}, and not as Custody does. Check the server's URL, and any proxy before it.`,
  } = isObject(body) && isObject(body.error) ? body.error : {};
  const retryAfterMs = Number(headers.get('retry-after')) * 1000 || undefined;
  return { error: new CustodyError(code as ErrorCode, String(message)), retryAfterMs };
}
