// What one person's answer to a proposal would count for, so that nobody is offered a signature that cannot count.
import { type Member, rolesSince } from '../authority/enrolment.js';
import type { View } from '../ledger/view.js';
import type { Id } from '../model/ids.js';
import { barTo, type Counted, type Quorum } from './approvals.js';
import { rolesIn } from './needs.js';

export interface Eligibility {
  /** Their keys that count for this proposal. */
  readonly keys: readonly string[];
  /** Why they can neither approve nor reject. */
  readonly bar?: string;
  /** Why their approval would add nothing. They can still reject. */
  readonly approvalBar?: string;
}

/** `counted` holds the approvals so far, where a proposal can need more than one. */
export async function eligibilityOf(
  view: View,
  member: Member,
  quorum: Quorum,
  counted?: Counted,
): Promise<Eligibility> {
  const bar = barTo(member, quorum);
  if (bar) return { keys: [], bar };
  const keys: string[] = [];
  const held = new Set<string>();
  for (const key of member.keys) {
    const roles = await rolesSince(view, member, key, quorum.proposedAt);
    if (!roles || barTo({ ...member, roles }, quorum)) continue;
    keys.push(key);
    for (const role of roles) held.add(role);
  }
  if (keys.length === 0) return { keys, bar: 'they were given their key or role after it was proposed' };
  if (!counted) return { keys };
  if (counted.approvals.some(({ actor }) => member.ids.includes(actor?.id as Id))) {
    return { keys, approvalBar: 'You have signed.' };
  }
  if (rolesIn(counted.unmet).some((role) => held.has(role))) return { keys };
  return { keys, approvalBar: 'Your role has signed.' };
}
