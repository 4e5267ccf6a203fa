import { withMore } from '../ledger/prepared.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import type { Body, Draft, Entry, Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Denial } from '../model/reasons.js';
import type { InForce } from './in-force.js';

export interface Denied extends Denial {
  readonly status: 'denied';
  /** The entry that records it. */
  readonly id: Id;
}

export interface Refusing extends Pick<Draft, 'run' | 'parent' | 'actor' | 'grant'> {
  readonly id: Id;
  readonly request: Body<'refusal'>['request'];
  readonly inForce: InForce | undefined;
  /** What was asked for. A refusal is recorded as fully as the request would have been. */
  readonly payloads: Payloads;
}

export const NO_CONTEXT: Denial = {
  reason: 'no-context',
  message: "This ledger has a contract, so an agent must act inside a run, with its grant's token.",
};

export function refuse(transaction: Transaction, refusing: Refusing, denial: Denial): Denied {
  record(transaction, refusing, denial, 'enforced');
  return { status: 'denied', id: refusing.id, ...denial };
}

/** For a breach of the contract. Where the gate only observes, it is recorded and the request goes on. */
export function refuseBreach(transaction: Transaction, refusing: Refusing, denial: Denial): Denied | undefined {
  if (refusing.inForce?.contract.mode !== 'observe') return refuse(transaction, refusing, denial);
  record(transaction, { ...refusing, id: transaction.newId() }, denial, 'observed');
  return undefined;
}

export async function repeatRefusal(view: View, refusal: Entry<'refusal'>): Promise<Denied> {
  const { message = '' } = await view.payloadsOf(refusal, ['message']);
  return { status: 'denied', id: refusal.id, reason: refusal.body.reason, message: String(message) };
}

function record(
  transaction: Transaction,
  refusing: Refusing,
  { reason, message }: Denial,
  basis: Draft['basis'],
): void {
  const { request, inForce, payloads, ...links } = refusing;
  const body = { request, reason, contract: inForce?.entry.id };
  transaction.append({ ...links, kind: 'refusal', basis, body, payloads: withMore(payloads, { message }) });
}
