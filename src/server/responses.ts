import { CustodyError, type ErrorCode, faultOf } from '../model/errors.js';

export const STATUS: Readonly<Record<ErrorCode, number>> = {
  'invalid-input': 400,
  ambiguous: 400,
  unauthenticated: 401,
  forbidden: 403,
  denied: 403,
  'not-found': 404,
  conflict: 409,
  'limit-exceeded': 413,
  overloaded: 429,
  'tool-failed': 500,
  'unknown-outcome': 500,
  'no-effect': 500,
  'missing-keys': 500,
  'newer-format': 500,
  tampered: 500,
  unavailable: 503,
};

export interface Failure {
  readonly status: number;
  readonly error: { readonly code: ErrorCode; readonly message: string };
}

/** A fault of the server's own could quote anything, so the caller is not shown it. */
export function failureOf(error: unknown, warn: (message: string) => void): Failure {
  if (error instanceof CustodyError) {
    return { status: STATUS[error.code], error: { code: error.code, message: error.message } };
  }
  warn(`A request failed. ${faultOf(error)}`);
  return { status: 500, error: { code: 'unavailable', message: 'The server failed. Its log says why.' } };
}

function headersFor(status: number): Record<string, string> {
  if (status === 401) return { 'www-authenticate': 'Bearer' };
  return status === 429 || status === 503 ? { 'retry-after': '1' } : {};
}

export function respond(
  status: number,
  body: string | Uint8Array | ReadableStream<Uint8Array>,
  type = 'application/json',
): Response {
  const always = { 'content-type': type, 'cache-control': 'no-store', 'x-content-type-options': 'nosniff' };
  return new Response(body, { status, headers: Object.assign(always, headersFor(status)) });
}
