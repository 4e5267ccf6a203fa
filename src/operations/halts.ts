// The orders in force that a person could lift. These are parts of operations, and none is one itself.
import { z } from 'zod';
import { shownName } from '../authority/people.js';
import { restrictionOn, type Subject } from '../authority/restrictions.js';
import { chainOf, hasEnded } from '../authority/standing.js';
import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { View } from '../ledger/view.js';
import { type Entry, isKind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { id } from './fields.js';

type OrderEntry = Entry<'suspension' | 'revocation'>;

export const subject = z.object({ type: z.string(), id: z.string().optional() });

export const suspension = z
  .object({
    id,
    subject,
    time: z.iso.datetime(),
    by: z.string().optional().describe('The person who ordered it.'),
    cause: id.optional().describe('The action that brought it on.'),
    reason: z.string().optional(),
  })
  .meta({ id: 'Suspension' });

/** Newest first: the suspensions of what could still be resumed, or the revocations of agents. A stop is not among them. */
export async function liftableOrders(ledger: Ledger, kind: OrderEntry['kind']): Promise<OrderEntry[]> {
  const orders: OrderEntry[] = [];
  for await (const page of ledger.scan(ofKind(kind), { order: 'newest' })) {
    for (const entry of page as OrderEntry[]) {
      const { subject } = entry.body;
      if (kind === 'revocation' ? subject.type !== 'agent' : subject.type === 'tenant') continue;
      if ((await isInForce(ledger, entry)) && !(await isPastResuming(ledger, subject))) orders.push(entry);
    }
  }
  return orders;
}

export async function describeOrder(ledger: Ledger, entry: OrderEntry): Promise<z.output<typeof suspension>> {
  const { reason } = await ledger.payloadsOf(entry, ['reason']);
  return {
    id: entry.id,
    subject: await spelled(ledger, entry.body.subject),
    time: new Date(entry.time).toISOString(),
    by: entry.actor?.type === 'person' ? await shownName(ledger, entry.actor.id) : undefined,
    cause: entry.causes?.[0],
    reason: typeof reason === 'string' ? reason : undefined,
  };
}

export async function isInForce(ledger: Ledger, { id, body }: OrderEntry): Promise<boolean> {
  return (await restrictionOn(ledger, body.subject)).block?.id === id;
}

/** Whether a grant or run has ended for good, as it does when a grant above it ends. */
export async function isPastResuming(view: View, { type, id }: Subject): Promise<boolean> {
  const held = type === 'grant' || type === 'run' ? await view.get(id as Id) : undefined;
  if (!(isKind(held, 'grant') || isKind(held, 'trigger'))) return false;
  const { person } = held.body;
  if (person === undefined) return false;
  const run = type === 'run' ? held : held.run && (await view.get(held.run));
  const chain = await chainOf(view, type === 'run' ? held.grant : held.id);
  return hasEnded(view, { person, chain, run: run && isKind(run, 'trigger') ? run : undefined });
}

export async function spelled(ledger: Ledger, { type, id }: Subject): Promise<Subject> {
  return { type, id: type === 'agent' && id !== undefined ? (await ledger.spell([id])).get(id) : id };
}
