import { ofKind } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import type { Fold, View } from '../ledger/view.js';
import type { Actor, Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { type Human, humanOf, meetPerson } from './people.js';
import { orderAgainst, type Restriction, restrictionOn, resume } from './restrictions.js';

/** A human, with all that has been enrolled under any of their names. */
export interface Member extends Human {
  readonly roles: readonly string[];
  /** Ed25519 public keys, in base64url. */
  readonly keys: readonly string[];
  readonly isDisabled: boolean;
}

interface Enrolments {
  readonly latest: Map<Id, Entry<'enrolment'>>;
  readonly byRole: Map<string, Set<Id>>;
}

const enrolments: Fold<Enrolments> = {
  initial: () => ({ latest: new Map(), byRole: new Map() }),
  apply(state, entry) {
    if (entry.kind !== 'enrolment') return state;
    const { latest, byRole } = state;
    const { person, roles } = entry.body;
    for (const role of latest.get(person)?.body.roles ?? []) byRole.get(role)?.delete(person);
    for (const role of roles) byRole.set(role, (byRole.get(role) ?? new Set<Id>()).add(person));
    latest.set(person, entry);
    return state;
  },
};

const NOW = Number.POSITIVE_INFINITY;

export async function memberOf(view: View, person: Id): Promise<Member> {
  const human = await humanOf(view, person);
  const { latest } = await view.fold(ofKind('enrolment'), enrolments);
  const bodies = human.ids.flatMap((id) => latest.get(id)?.body ?? []);
  return {
    ...human,
    roles: [...new Set(bodies.flatMap(({ roles }) => roles))],
    keys: [...new Set(bodies.flatMap(({ keys }) => keys))],
    isDisabled: (await disabling(view, human, NOW)) !== undefined,
  };
}

/** It is asked for every call, so it must not grow with the people who hold none of the roles. */
export async function holdersOfRoles(view: View, roles: readonly string[]): Promise<Id[]> {
  const { byRole } = await view.fold(ofKind('enrolment'), enrolments);
  return roles.flatMap((role) => [...(byRole.get(role) ?? [])]);
}

/** Each human once. */
export async function members(view: View): Promise<Member[]> {
  const found = new Map<Id, Member>();
  for (const { body } of [...(await view.fold(ofKind('enrolment'), enrolments)).latest.values()]) {
    const member = await memberOf(view, body.person);
    found.set(member.id, member);
  }
  return [...found.values()];
}

/** The order, under any of the human's names, that voids what they were given or signed at position `since`. */
export async function disabling(view: View, { ids }: Human, since: number): Promise<Restriction['block']> {
  for (const id of ids) {
    const order = await orderAgainst(view, { type: 'person', id }, since);
    if (order) return order;
  }
  return undefined;
}

export interface Enrolling {
  readonly name: string;
  /** Each list that is given replaces the human's present one. */
  readonly roles?: readonly string[];
  readonly keys?: readonly string[];
}

/** Enrolling a disabled person enables them again. Their old grants, tokens and approvals stay void. */
export async function enrol(transaction: Transaction, { name, roles, keys }: Enrolling, actor: Actor): Promise<Member> {
  const person = await meetPerson(transaction, name, 'enforced');
  const before = await memberOf(transaction, person);
  await refuseSharedKeys(transaction, before, keys ?? []);
  for (const id of before.ids) {
    const subject = { type: 'person', id } as const;
    if ((await restrictionOn(transaction, subject)).block) await resume(transaction, { subject, actor });
    const body = { person: id, roles: [...(roles ?? before.roles)], keys: [...(keys ?? before.keys)] };
    transaction.append({ kind: 'enrolment', basis: 'enforced', actor, body });
  }
  return memberOf(transaction, person);
}

/** One key under two people would let one signer count twice. */
async function refuseSharedKeys(view: View, { ids }: Human, keys: readonly string[]): Promise<void> {
  for (const { body } of (await view.fold(ofKind('enrolment'), enrolments)).latest.values()) {
    if (ids.includes(body.person) || !body.keys.some((key) => keys.includes(key))) continue;
    throw new CustodyError('conflict', 'That key is enrolled for another person. Each person needs their own.');
  }
}
