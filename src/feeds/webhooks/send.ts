// Standard Webhooks: `webhook-signature` is `v1,` and the base64 HMAC-SHA256 of `id.timestamp.body`.
import { createHmac } from 'node:crypto';
import { CustodyError, messageOf } from '../../model/errors.js';
import { limits } from '../../model/limits.js';
import { slackMessage, teamsMessage } from './chat.js';
import type { Delivery } from './events.js';

export interface WebhookEndpoint {
  /** It also names the endpoint's cursor in the ledger, so a kind is never renamed. */
  readonly kind: 'webhooks' | 'slack' | 'teams';
  /** All but its origin is a secret. */
  readonly url: URL;
  /** More than one while a secret is being replaced. Each signs. Slack and Teams check no signature. */
  readonly keys?: readonly Buffer[];
}

const TIMEOUT_MS = 15_000;
const SHORTEST_KEY_BYTES = 24;

/** Slack takes one message a second, which is within the limit of Teams too. */
const KINDS = {
  webhooks: { bodyOf: (delivery: Delivery): object => delivery, spacingMs: 0 },
  slack: { bodyOf: slackMessage, spacingMs: 1000 },
  teams: { bodyOf: teamsMessage, spacingMs: 1000 },
};

/** `secrets` are `whsec_` and base64, with white space between them. */
export function endpointAt(url: URL, secrets: string): WebhookEndpoint {
  const keys = secrets
    .trim()
    .split(/\s+/)
    .map((secret) => /^(?:whsec_)?([A-Za-z0-9+/]+)={0,2}$/.exec(secret)?.[1] ?? '')
    // No base64 has that length. Node would drop the last character, where the receiver's library refuses it.
    .map((digits) => Buffer.from(digits.length % 4 === 1 ? '' : digits, 'base64'));
  if (keys.every((key) => key.length >= SHORTEST_KEY_BYTES)) return { kind: 'webhooks', url, keys };
  throw new CustodyError(
    'invalid-input',
    `Set CUSTODY_WEBHOOK_SECRET to "whsec_" and at least ${SHORTEST_KEY_BYTES} random bytes in base64. ` +
      'This makes one: echo "whsec_$(openssl rand -base64 32)". For Slack or Teams, use --slack-webhook or --teams-webhook.',
  );
}

/** Posts to one endpoint for all tenants, since a receiver limits the rate of its URL. */
export class Sender {
  readonly endpoint: WebhookEndpoint;
  #notBefore = 0;

  constructor(endpoint: WebhookEndpoint) {
    this.endpoint = endpoint;
  }

  /** How long the caller must wait before it sends. */
  get waitMs(): number {
    return Math.max(0, this.#notBefore - performance.now());
  }

  /** It throws at any answer but a 2xx or 410. Messages name no more of the URL than its origin. */
  async send(id: string, delivery: Delivery): Promise<'accepted' | 'gone'> {
    const { kind, url, keys } = this.endpoint;
    this.#pause(KINDS[kind].spacingMs);
    const body = JSON.stringify(KINDS[kind].bodyOf(delivery));
    const headers = { 'content-type': 'application/json', ...(keys && signed(keys, id, body)) };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal }).catch((error) => {
      throw new CustodyError('unavailable', `${url.origin} could not be reached: ${messageOf(error.cause ?? error)}.`);
    });
    await response.body?.cancel();
    if (response.ok) return 'accepted';
    if (response.status === 410) return 'gone';
    const pauseMs = retryAfterMs(response.headers);
    this.#pause(pauseMs);
    const words = [
      `${url.origin} answered ${response.status}.`,
      ...(pauseMs > 0 ? [`It asked for a pause, so nothing is sent to it for ${Math.ceil(pauseMs / 1000)} s.`] : []),
      ...(response.headers.has('location') ? ['Redirects are not followed: give the final URL.'] : []),
    ];
    throw new CustodyError('unavailable', words.join(' '));
  }

  #pause(ms: number): void {
    this.#notBefore = Math.max(this.#notBefore, performance.now() + ms);
  }
}

function signed(keys: readonly Buffer[], id: string, body: string): Record<string, string> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const signatures = keys.map((key) => createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64'));
  return {
    'webhook-id': id,
    'webhook-timestamp': timestamp,
    'webhook-signature': signatures.map((signature) => `v1,${signature}`).join(' '),
  };
}

/** `Retry-After` is a number of seconds, or a date by the receiver's clock. Anything else asks for no pause. */
export function retryAfterMs(headers: Headers): number {
  const text = headers.get('retry-after') ?? '';
  const now = httpDate(headers.get('date') ?? '') || Date.now();
  const asked = /^\d+(\.\d+)?$/.test(text) ? Number(text) * 1000 : httpDate(text) - now;
  return asked > 0 ? Math.min(asked, limits.webhookPauseMs) : 0;
}

/** All three of HTTP's forms start with the day's name and are in GMT, which the oldest does not say. */
function httpDate(text: string): number {
  return /^[a-z]{3}/i.test(text) ? Date.parse(text.replace(/( GMT)?$/, ' GMT')) : Number.NaN;
}
