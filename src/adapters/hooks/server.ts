// The client's own transport needs `fetch` and the operations' schemas, which take longer to load than a hook may run.

import { text } from 'node:stream/consumers';
import { baseOf } from '../../http/base-url.js';
import { objectIn, parseOrNothing, textIn } from '../../ingest/fields.js';
import { CustodyError, type ErrorCode, messageOf } from '../../model/errors.js';
import type { HookAnswer } from '../../operations/hooks.js';
import type { SendEvent } from './hook.js';

export function toServer(server: string, token: string): SendEvent {
  return async (event) => {
    const url = new URL(`${baseOf(server)}/v1/hook-events`);
    const { status, body } = await post(url, token, JSON.stringify(event)).catch((error) => {
      const reason = messageOf(error instanceof AggregateError ? error.errors[0] : error);
      throw new CustodyError('unavailable', `Custody at ${url.origin} could not be reached: ${reason}.`);
    });
    const answer = objectIn(parseOrNothing(body));
    if (status === 200 && textIn(answer.status)) return answer as HookAnswer;
    const { code = 'unavailable', message = `${url.origin} answered ${status}, and not as Custody does.` } = objectIn(
      answer.error,
    );
    throw new CustodyError(code as ErrorCode, String(message));
  };
}

async function post(url: URL, token: string, json: string): Promise<{ status?: number; body: string }> {
  const { request } = url.protocol === 'https:' ? await import('node:https') : await import('node:http');
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  return new Promise((resolve, reject) => {
    request(url, { method: 'POST', headers, agent: false }, (response) => {
      text(response).then((body) => resolve({ status: response.statusCode, body }), reject);
    })
      .on('error', reject)
      .end(json);
  });
}
