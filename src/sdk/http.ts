import { setTimeout as sleep } from 'node:timers/promises';
import { CustodyError, type ErrorCode, messageOf } from '../model/errors.js';
import { isObject, nearestJson } from '../model/json.js';
import type { Operation, Transport } from './operation.js';

export interface Connection {
  /** Where `custody serve` listens. */
  readonly url: string;
  /** An agent's is its grant's token. */
  readonly token?: string;
  /** How long to wait for each answer. Without one, the answer is no. The default is 15 seconds. */
  readonly timeoutMs?: number;
}

const RETRY_WAITS_MS = [100, 400];

export function overHttp({ url, token: own, timeoutMs = 15_000 }: Connection): Transport {
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new CustodyError('invalid-input', 'The server must be a URL such as http://127.0.0.1:4318.');
  }
  const base = url.replace(/\/+$/, '');
  return {
    async call(operation, input, token = own) {
      const request = requestFor(base, operation, input, token);
      // A request is sent again only where its key, or its nature, makes that harmless.
      const waits = operation.method === 'GET' || 'id' in input || 'action' in input ? [...RETRY_WAITS_MS] : [];
      for (;;) {
        try {
          return (await send(request, timeoutMs)) as never;
        } catch (error) {
          const waitMs = waits.shift();
          const { code } = error as CustodyError;
          if (waitMs === undefined || (code !== 'unavailable' && code !== 'overloaded')) throw error;
          await sleep(waitMs);
        }
      }
    },
    close: async () => {},
  };
}

interface Prepared extends RequestInit {
  readonly url: URL;
}

function requestFor(base: string, { method, path }: Operation, input: object, token: string | undefined): Prepared {
  if (token === undefined || !/^[!-~]+$/.test(token)) {
    throw new CustodyError('unauthenticated', 'A server needs a token. On the command line, set CUSTODY_TOKEN.');
  }
  const given = Object.entries(input).filter(([, value]) => value !== undefined);
  const fields = new Map(given.map(([name, value]) => [name, nearestJson(value, name)]));
  const filled = path.replaceAll(/\{(\w+)\}/g, (_, name: string) => {
    const value = String(fields.get(name));
    fields.delete(name);
    return encodeURIComponent(value);
  });
  const url = new URL(base + filled);
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  if (method === 'POST') return { url, method, headers, body: JSON.stringify(Object.fromEntries(fields)) };
  for (const [name, value] of fields) url.searchParams.set(name, String(value));
  return { url, method, headers };
}

async function send({ url, ...init }: Prepared, timeoutMs: number): Promise<unknown> {
  let response: Response;
  let body: unknown;
  try {
    response = await fetch(url, { ...init, redirect: 'error', signal: AbortSignal.timeout(timeoutMs) });
    body = await response.json();
  } catch (error) {
    const { name, cause } = error as Error;
    const reason = name === 'TimeoutError' ? `no answer came in ${timeoutMs} ms` : messageOf(cause ?? error);
    throw new CustodyError('unavailable', `Custody at ${url.origin} could not be reached: ${reason}.`, {
      cause: error,
    });
  }
  if (response.ok) return body;
  const { code = 'unavailable', message = `Custody at ${url.origin} answered ${response.status}.` } =
    isObject(body) && isObject(body.error) ? body.error : {};
  throw new CustodyError(code as ErrorCode, String(message));
}
