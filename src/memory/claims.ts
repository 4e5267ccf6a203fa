import type { Transaction } from '../ledger/transaction.js';
import type { Fold, View } from '../ledger/view.js';
import { type Entry, isKind } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { type AgentContext, type Refused, refuseAccess } from './access.js';
import { claiming } from './index-memory.js';
import { latestOf, type RecordAddress, recordAt } from './records.js';

/** A holder may claim again inside its own claim, and so may its delegates. */
const unreleased: Fold<Entry<'claim'>[]> = {
  initial: () => [],
  apply(claims, entry) {
    const live = claims.filter(({ id, body }) => id !== entry.parent && body.expires > entry.time);
    return entry.kind === 'claim' ? [...live, entry] : live;
  },
};

/** The claim on the record, unless it is this agent's own or that of an agent for which this one works. */
export async function claimAgainst(
  view: View,
  record: Id,
  { parent }: AgentContext['links'],
): Promise<Entry<'claim'> | undefined> {
  const claim = (await view.fold(claiming(record), unreleased)).findLast(({ body }) => body.expires > view.now);
  if (!claim) return undefined;
  for (let place: Id | undefined = parent; place !== undefined; place = (await view.get(place))?.parent) {
    if (place === claim.parent) return undefined;
  }
  return claim;
}

export async function claimRecord(
  transaction: Transaction,
  at: AgentContext,
  request: RecordAddress & { readonly id: Id; readonly expiresInMs: number },
): Promise<Refused | undefined> {
  const key = await recordAt(transaction, request);
  const refused = await refuseAccess(transaction, at, (await latestOf(transaction, key)).made?.body.dataClasses);
  if (refused) return refused;
  const other = await claimAgainst(transaction, key, at.links);
  if (other) {
    const until = new Date(other.body.expires).toISOString();
    throw new CustodyError('conflict', `Another agent has claimed that record, until ${until} at most. Try later.`);
  }
  const body = { key, expires: transaction.now + request.expiresInMs };
  transaction.append({ ...at.links, kind: 'claim', id: request.id, basis: 'reported', body });
  return undefined;
}

export async function releaseClaim(
  transaction: Transaction,
  { links }: AgentContext,
  id: Id,
  claim: Id,
): Promise<void> {
  const entry = await transaction.get(claim);
  if (!isKind(entry, 'claim') || entry.parent !== links.parent) {
    throw new CustodyError('not-found', `This agent made no claim with the id ${claim}.`);
  }
  if (await transaction.get(id)) return;
  transaction.append({
    ...links,
    kind: 'release',
    id,
    parent: claim,
    basis: 'reported',
    body: { key: entry.body.key },
  });
}
