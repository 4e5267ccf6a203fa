// An endpoint that answers 410 Gone is sent nothing more. The stop is a finding, so every server heeds it, it outlasts
// a restart, and a person lifts it by acknowledging the finding.
import { childOf } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { CustodyError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';
import { raiseWebhookGone } from '../../watch/ledger-findings.js';
import type { WebhookEndpoint } from './send.js';

const NAMES = { webhooks: 'webhook', slack: 'Slack webhook', teams: 'Teams webhook' };

/** Throws while the endpoint is stopped. Otherwise it gives the id that the finding of its next stop will have. */
export async function refuseIfGone(ledger: Ledger, endpoint: WebhookEndpoint): Promise<Id> {
  for (let count = 0; ; count++) {
    // The digest is keyed, so it gives nothing of the URL away. Another URL has no such finding.
    const id = ledger.digest('finding', 'webhook-gone', endpoint.kind, endpoint.url.href, String(count));
    if (!(await ledger.get(id))) return id;
    const children = await ledger.under([childOf(id)]);
    if (!children.some(({ kind }) => kind === 'acknowledgement')) throw goneError(endpoint, id);
  }
}

/** Records the stop under the id that `refuseIfGone` gave, and throws as that will from now on. */
export async function stopAsGone(ledger: Ledger, endpoint: WebhookEndpoint, id: Id): Promise<never> {
  const error = goneError(endpoint, id);
  await raiseWebhookGone(ledger, id, error.message, endpoint.url.origin);
  throw error;
}

function goneError({ kind, url }: WebhookEndpoint, id: Id): CustodyError {
  return new CustodyError(
    'unavailable',
    `The ${NAMES[kind]} at ${url.origin} answered 410 Gone, so its events are held back. ` +
      `To send them, give the server another URL, or run \`custody acknowledge ${id}\`.`,
  );
}
