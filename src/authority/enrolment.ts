import { ofKind } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import { everyEntry, type Fold, type View } from '../ledger/view.js';
import { type Actor, type Entry, SYSTEM } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { ERASED } from '../model/names.js';
import { barOn, type Human, humanOf, meetPerson, nameOf } from './people.js';
import { orderAgainst, type Restriction, restrict, restrictionOn, resume } from './restrictions.js';

/** A human, with all that has been enrolled under any of their names. */
export interface Member extends Human {
  /** Those that an admin gave, unless `signIn` is set. */
  readonly roles: readonly string[];
  /** What their groups gave when they last signed in. They may have left those since, so these confer nothing alone. */
  readonly groupRoles: readonly string[];
  /** Ed25519 public keys, in base64url. */
  readonly keys: readonly string[];
  readonly isDisabled: boolean;
  /** The company sign-in under which they act, whose roles are then their `roles`. `signerOf` sets it. */
  readonly signIn?: Id;
}

interface Enrolments {
  /** Each person's, oldest first. The last is in force. */
  readonly byPerson: Map<Id, Entry<'enrolment'>[]>;
  readonly byRole: Map<string, Set<Id>>;
}

const enrolments: Fold<Enrolments> = {
  initial: () => ({ byPerson: new Map(), byRole: new Map() }),
  apply(state, entry) {
    if (entry.kind !== 'enrolment') return state;
    const { byPerson, byRole } = state;
    const { person } = entry.body;
    const history = byPerson.get(person) ?? [];
    for (const role of allRolesIn(history.at(-1))) byRole.get(role)?.delete(person);
    for (const role of allRolesIn(entry)) byRole.set(role, (byRole.get(role) ?? new Set<Id>()).add(person));
    history.push(entry);
    byPerson.set(person, history);
    return state;
  },
};

function allRolesIn(entry: Entry<'enrolment'> | undefined): string[] {
  return [...(entry?.body.roles ?? []), ...(entry?.body.groupRoles ?? [])];
}

const NOW = Number.POSITIVE_INFINITY;

export async function memberOf(view: View, person: Id): Promise<Member> {
  const human = await humanOf(view, person);
  const isDisabled = (await disabling(view, human, NOW)) !== undefined;
  return { isDisabled, ...human, ...(await enrolledBefore(view, human, NOW)) };
}

/** The `roles` of `memberOf`, which is all that the gate needs for each call. */
export async function rolesOf(view: View, person: Id): Promise<string[]> {
  const { ids } = await humanOf(view, person);
  const { byPerson } = await view.fold(ofKind('enrolment'), enrolments);
  return [...new Set(ids.flatMap((id) => byPerson.get(id)?.at(-1)?.body.roles ?? []))];
}

async function enrolledBefore(
  view: View,
  { ids }: Human,
  position: number,
): Promise<Pick<Member, 'roles' | 'groupRoles' | 'keys'>> {
  const { byPerson } = await view.fold(ofKind('enrolment'), enrolments);
  const bodies = ids.flatMap((id) => byPerson.get(id)?.findLast(({ seq }) => seq < position)?.body ?? []);
  return {
    roles: [...new Set(bodies.flatMap(({ roles }) => roles))],
    groupRoles: [...new Set(bodies.flatMap(({ groupRoles = [] }) => groupRoles))],
    keys: [...new Set(bodies.flatMap(({ keys }) => keys))],
  };
}

/**
 * The member's roles that a signature with this key stood for at `position`, and stands for still. Undefined if the key
 * was not theirs then. A later link, or being enabled again, gives no more than a later enrolment does.
 */
export async function rolesSince(
  view: View,
  member: Member,
  key: string,
  position: number,
): Promise<string[] | undefined> {
  for (const id of member.ids) {
    const human = await humanOf(view, id, position);
    const then = await enrolledBefore(view, human, position);
    if (!then.keys.includes(key)) continue;
    const roles = member.signIn ? then.groupRoles : then.roles;
    return (await wasEnabledSince(view, human, position)) ? [] : roles.filter((role) => member.roles.includes(role));
  }
  return undefined;
}

/** Whether the human was disabled at `position`, and has been enabled since. */
async function wasEnabledSince(view: View, { ids }: Human, position: number): Promise<boolean> {
  for (const id of ids) {
    if (!(await restrictionOn(view, { type: 'person', id })).revocation) continue;
    for (const { seq, body, causes = [] } of (await view.fold(
      ofKind('resumption'),
      everyEntry,
    )) as Entry<'resumption'>[]) {
      if (seq < position || body.subject.id !== id) continue;
      if (((await view.get(causes[0] as Id))?.seq ?? 0) < position) return true;
    }
  }
  return false;
}

/** Every key that the human has ever had, with the entry that first enrolled it. */
export async function keyHistoryOf(view: View, { ids }: Human): Promise<Map<string, Entry<'enrolment'>>> {
  const { byPerson } = await view.fold(ofKind('enrolment'), enrolments);
  const first = new Map<string, Entry<'enrolment'>>();
  for (const entry of ids.flatMap((id) => byPerson.get(id) ?? []).sort((a, b) => a.seq - b.seq)) {
    for (const key of entry.body.keys) if (!first.has(key)) first.set(key, entry);
  }
  return first;
}

/** It is asked for every call, so it must not grow with the people who hold none of the roles. */
export async function holdersOfRoles(view: View, roles: readonly string[]): Promise<Id[]> {
  const { byRole } = await view.fold(ofKind('enrolment'), enrolments);
  return roles.flatMap((role) => [...(byRole.get(role) ?? [])]);
}

/** Each human once. */
export async function members(view: View): Promise<Member[]> {
  const found = new Map<Id, Member>();
  for (const person of [...(await view.fold(ofKind('enrolment'), enrolments)).byPerson.keys()]) {
    const member = await memberOf(view, person);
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

/** Before a name is erased. If a person disabled its human, a keyed digest of the name keeps them barred. */
export async function barIfDisabled(transaction: Transaction, person: Id, erasure: Id): Promise<void> {
  const order = await disabling(transaction, await humanOf(transaction, person), NOW);
  const name = await nameOf(transaction, person);
  // An erasure disables its person too, and names its request as the cause. That alone is no bar.
  if (!order || order.causes || name === ERASED) return;
  await restrict(transaction, 'revocation', { subject: barOn(transaction, name), actor: SYSTEM, causes: [erasure] });
}

export interface Enrolling {
  readonly name: string;
  /** In place of the human's present ones. */
  readonly roles?: readonly string[];
  /** Beside their present ones. */
  readonly keys?: readonly string[];
  readonly removeKeys?: readonly string[];
  /** Who does this, where no enrolled person does: an account, or a token. */
  readonly author?: string;
  /** Set if the person does this by signing in: the token that they get, if any, and the roles that their groups give. */
  readonly signIn?: { readonly id?: Id; readonly groupRoles: readonly string[] };
}

export interface Enrolled {
  readonly member: Member;
  readonly entry: Entry<'enrolment'>;
  /** Set if they had signed with other keys before, so that whoever holds a new one can now sign in their name. */
  readonly keyChange?: 'key-added' | 'key-replaced';
}

/** Enrolling a disabled person enables them again. Their old grants, tokens and approvals stay void. */
export async function enrol(transaction: Transaction, enrolling: Enrolling, actor: Actor): Promise<Enrolled> {
  const person = await meetPerson(transaction, enrolling.name, 'enforced');
  const before = await memberOf(transaction, person);
  const { roles = before.roles, keys: given = [], removeKeys = [], author, signIn } = enrolling;
  const groupRoles = signIn?.groupRoles ?? (before.isDisabled ? [] : before.groupRoles);
  const history = await keyHistoryOf(transaction, before);
  await refuseSharedKeys(transaction, before, given);
  if (!removeKeys.every((key) => history.has(key))) {
    throw new CustodyError('not-found', 'The key to remove is not one of theirs. See `custody person list`.');
  }
  const keys = [...new Set([...before.keys.filter((key) => !removeKeys.includes(key)), ...given])];

  const entries: Entry<'enrolment'>[] = [];
  for (const id of before.ids) {
    const subject = { type: 'person', id } as const;
    if ((await restrictionOn(transaction, subject)).block) await resume(transaction, { subject, actor });
    const fromGroups = groupRoles.length > 0 ? [...groupRoles] : undefined;
    const body = { person: id, roles: [...roles], keys, groupRoles: fromGroups, signIn: signIn?.id };
    entries.push(transaction.append({ kind: 'enrolment', basis: 'enforced', actor, body, payloads: { author } }));
  }
  const keyChange = history.size > 0 ? changeOfKeys(before, keys, actor) : undefined;
  return { member: await memberOf(transaction, person), entry: entries[0] as Entry<'enrolment'>, keyChange };
}

/** A person who adds a device of their own changes nothing that others need to hear of. */
function changeOfKeys(before: Member, keys: readonly string[], actor: Actor): Enrolled['keyChange'] {
  if (keys.every((key) => before.keys.includes(key))) return undefined;
  if (before.keys.length === 0 || !before.keys.every((key) => keys.includes(key))) return 'key-replaced';
  return actor.type === 'person' && before.ids.includes(actor.id) ? undefined : 'key-added';
}

/** One key under two people would let one signer count twice. */
async function refuseSharedKeys(view: View, { ids }: Human, keys: readonly string[]): Promise<void> {
  for (const [person, history] of (await view.fold(ofKind('enrolment'), enrolments)).byPerson) {
    if (ids.includes(person) || !history.at(-1)?.body.keys.some((key) => keys.includes(key))) continue;
    throw new CustodyError('conflict', 'That key is enrolled for another person. Each person needs their own.');
  }
}
