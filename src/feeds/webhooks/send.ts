// Standard Webhooks: `webhook-signature` is `v1,` and the base64 HMAC-SHA256 of `id.timestamp.body`.
import { createHmac } from 'node:crypto';
import { CustodyError, messageOf } from '../../model/errors.js';

export interface WebhookEndpoint {
  readonly url: URL;
  /** More than one while a secret is being replaced. Each signs. */
  readonly keys: readonly Buffer[];
}

const TIMEOUT_MS = 15_000;
const SHORTEST_KEY_BYTES = 24;

/** `secrets` are `whsec_` and base64, with white space between them. */
export function endpointAt(url: URL, secrets: string): WebhookEndpoint {
  const keys = secrets
    .trim()
    .split(/\s+/)
    .map((secret) => /^(?:whsec_)?([A-Za-z0-9+/]+)={0,2}$/.exec(secret)?.[1] ?? '')
    // No base64 has that length. Node would drop the last character, where the receiver's library refuses it.
    .map((digits) => Buffer.from(digits.length % 4 === 1 ? '' : digits, 'base64'));
  if (keys.every((key) => key.length >= SHORTEST_KEY_BYTES)) return { url, keys };
  throw new CustodyError(
    'invalid-input',
    `Set CUSTODY_WEBHOOK_SECRET to "whsec_" and at least ${SHORTEST_KEY_BYTES} random bytes in base64. ` +
      'This makes one: echo "whsec_$(openssl rand -base64 32)"',
  );
}

/** Only a 2xx counts. Messages name no more than the origin, since the rest of such a URL is often a secret. */
export async function send({ url, keys }: WebhookEndpoint, id: string, event: object): Promise<void> {
  const body = JSON.stringify(event);
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signatures = keys.map((key) => createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64'));
  const headers = {
    'content-type': 'application/json',
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': signatures.map((signature) => `v1,${signature}`).join(' '),
  };
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal }).catch((error) => {
    throw new CustodyError('unavailable', `${url.origin} could not be reached: ${messageOf(error.cause ?? error)}.`);
  });
  await response.body?.cancel();
  if (response.ok) return;
  const advice = response.headers.has('location') ? ' Redirects are not followed: give the final URL.' : '';
  throw new CustodyError('unavailable', `${url.origin} answered ${response.status}.${advice}`);
}
