// The ledger's side of a company sign-in. The provider's word has been verified by then, outside the lock.
import type { Digest, Index } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import { latestEntry, type View } from '../ledger/view.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { isObject } from '../model/json.js';
import { disabling, type Enrolled, enrol, keyHistoryOf, type Member, memberOf } from './enrolment.js';
import { findPerson, meetPerson, nameOf } from './people.js';
import { LOCAL, mintToken, revocationBehind, tokenDigest } from './tokens.js';

/** All that OpenID Connect promises to be stable. A name can be changed, or given to someone else. */
export type Account = { readonly issuer: string; readonly subject: string };

export type Access = 'viewer' | 'approver' | 'admin';

/** What the provider said of a person, with their groups turned into what they may do. */
export interface Vouched {
  readonly account: Account;
  readonly name: string;
  /** Absent if none of their groups may sign in. */
  readonly access?: Access;
  readonly groupRoles: readonly string[];
  readonly lifeMs: number;
}

/** The public keys of the browser or the account that signs in, which does not yet know whose they are. */
export interface OfferedKeys {
  readonly heldKeys: readonly string[];
  /** Enrolled if they have a role, and none of the held keys is theirs. */
  readonly newKey?: string;
}

export interface SignedIn {
  readonly token: string;
  readonly role: Access;
  readonly expires: string;
  readonly person: Id;
  readonly name: string;
  readonly groupRoles: readonly string[];
  /** The offered key with which they sign, if they have a role. */
  readonly key?: string;
}

const ofAccount = (digest: Digest, { issuer, subject }: Account): string =>
  `account:${digest('account', issuer, subject)}`;
const signInsOf = (person: Id): string => `signed-in:${person}`;

/** The way from an account to its person is erased with the person. */
export const signInIndex: Index = {
  reads: ['account'],
  terms(entry, { account }, digest) {
    if (entry.kind !== 'token' || !isObject(account)) return [];
    return [ofAccount(digest, account as Account), signInsOf(entry.body.person as Id)];
  },
};

/**
 * The member as they answer or settle. Under a sign-in they have the roles that their groups gave it and have not been
 * seen to lose since. Otherwise they have those that an admin gave. The two never mix, so a group's role ends with its
 * sign-in, and the provider cannot lend anyone a role that an admin gave.
 */
export async function signerOf(view: View, person: Id, signIn: Id | undefined): Promise<Member> {
  const member = await memberOf(view, person);
  if (signIn === undefined) return member;
  const { groupRoles = [] } = ((await view.get(signIn)) as Entry<'token'>).body;
  const isRevoked = (await revocationBehind(view, signIn)) !== undefined;
  return { ...member, signIn, roles: isRevoked ? [] : groupRoles.filter((role) => member.groupRoles.includes(role)) };
}

/** Gives no token to someone without access. It does not throw for them, since the loss of their roles must be kept. */
export async function signIn(
  transaction: Transaction,
  vouched: Vouched,
  offered: OfferedKeys,
): Promise<{ readonly signedIn?: SignedIn; readonly enrolled?: Enrolled }> {
  const { account, name, access: role, groupRoles, lifeMs } = vouched;
  if (!role && !(await findPerson(transaction, name))) return {};
  const person = await meetPerson(transaction, name, 'enforced');
  const member = await memberOf(transaction, person);
  if (member.isDisabled) throw new CustodyError('forbidden', `"${name}" is disabled in Custody. Ask an admin.`);
  await refuseRenamedAccount(transaction, member, vouched);
  await refuseReassignedName(transaction, member, person, vouched);

  const id = role && transaction.newId();
  const actor = { type: 'person', id: person } as const;
  const key = groupRoles.length > 0 ? await keyAmong(transaction, member, offered) : undefined;
  const keys = key === undefined || member.keys.includes(key) ? [] : [key];
  const isNews = keys.length > 0 || groupRoles.toSorted().join() !== member.groupRoles.toSorted().join();
  const enrolling = { name, keys, author: `sign-in at ${account.issuer}`, signIn: { id, groupRoles } };
  const enrolled = isNews ? await enrol(transaction, enrolling, actor) : undefined;
  if (!role || !id) return { enrolled };

  const token = mintToken(transaction, id, { role: 'local', credential: LOCAL });
  const expires = transaction.now + lifeMs;
  const body = { role, person, expires, groupRoles: [...groupRoles], token: tokenDigest(token) };
  transaction.append({ kind: 'token', id, basis: 'enforced', actor, body, payloads: { account } });
  return {
    signedIn: { token, role, expires: new Date(expires).toISOString(), person: member.id, name, groupRoles, key },
    enrolled,
  };
}

/** One account under two names could sign twice, approve its own request, or leave a disabled name behind. */
async function refuseRenamedAccount(view: View, { ids }: Member, { account, name }: Vouched): Promise<void> {
  const last = (await view.fold(ofAccount(view.digest, account), latestEntry)) as Entry<'token'> | undefined;
  if (!last || ids.includes(last.body.person as Id)) return;
  const earlier = await nameOf(view, last.body.person as Id);
  throw new CustodyError(
    'forbidden',
    `This account signed in as "${earlier}" before, and is now "${name}". An admin must join the two with \`custody person link\`.`,
  );
}

/** Disabling a person voids all that they had, and so frees their name for another account. */
async function refuseReassignedName(view: View, member: Member, person: Id, { account, name }: Vouched): Promise<void> {
  const last = await view.fold(signInsOf(person), latestEntry);
  if (!last || (await disabling(view, member, last.seq))) return;
  const earlier = (await view.payloadsOf(last)).account as Account | undefined;
  if (earlier?.issuer !== account.issuer || earlier.subject === account.subject) return;
  throw new CustodyError(
    'forbidden',
    `Another account signed in as "${name}" before. To pass the name on, an admin must run \`custody person disable\`, and then \`custody person add\`.`,
  );
}

/** A key that an admin removed does not come back. */
async function keyAmong(view: View, member: Member, { heldKeys, newKey }: OfferedKeys): Promise<string | undefined> {
  const held = member.keys.find((key) => heldKeys.includes(key));
  if (held !== undefined || newKey === undefined) return held;
  if (!(await keyHistoryOf(view, member)).has(newKey)) return newKey;
  throw new CustodyError('conflict', 'That key was enrolled before. Sign in with a new one.');
}
