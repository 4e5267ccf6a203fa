import { memberOf } from '../authority/enrolment.js';
import type { InForce } from '../authority/in-force.js';
import { classBeyond } from '../authority/narrowing.js';
import { type Authority, standingDenial } from '../authority/standing.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import type { Actor, Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Denial } from '../model/reasons.js';

/** Where an agent stands, as the gate has established it. `links.parent` is its place in the run. */
export interface AgentContext extends Authority {
  readonly run: Entry<'trigger'>;
  readonly inForce?: InForce;
  readonly links: {
    readonly run: Id;
    readonly parent: Id;
    readonly actor: Actor & { type: 'agent' };
    readonly grant?: Id;
  };
}

export interface Refused extends Denial {
  readonly status: 'denied';
  readonly id: Id;
}

/** Refuses an agent whose authority has ended, or that is kept from one of the classes. */
export async function refuseAccess(
  transaction: Transaction,
  at: AgentContext,
  classes: readonly string[] = [],
): Promise<Refused | undefined> {
  const denial = (await footingDenial(transaction, at)) ?? (await classDenial(transaction, at, classes));
  if (!denial) return undefined;
  const { reason, message } = denial;
  const fields = { ...at.links, basis: 'enforced', body: { reason }, payloads: { message } } as const;
  return { status: 'denied', id: transaction.append({ ...fields, kind: 'access-refusal' }).id, ...denial };
}

async function footingDenial(transaction: Transaction, at: AgentContext): Promise<Denial | undefined> {
  if (!at.inForce || at.links.grant) return standingDenial(transaction, at);
  return { reason: 'no-context', message: "This ledger has a contract, so state and memory need a grant's token." };
}

export async function classDenial(
  view: View,
  { inForce, chain, person }: AgentContext,
  classes: readonly string[],
): Promise<Denial | undefined> {
  if (classes.length === 0 || inForce?.contract.mode !== 'enforce') return undefined;
  const above = { chain: chain.map(({ body }) => body), roles: (await memberOf(view, person)).roles };
  const beyond = classBeyond(inForce.contract, above, classes);
  if (beyond === undefined) return undefined;
  const message = `The data class "${beyond}" is beyond the person's roles, the agent or its grant.`;
  return { reason: 'data-class', message };
}

/** Data keeps every class that it was ever given, so that rewriting it cannot widen who may read it. */
export function allClasses(...lists: readonly (readonly string[] | undefined)[]): string[] | undefined {
  const classes = [...new Set(lists.flatMap((list) => list ?? []))];
  return classes.length > 0 ? classes : undefined;
}
