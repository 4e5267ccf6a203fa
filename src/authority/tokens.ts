// A token is `cst_`, the id of the entry that issued it, `_`, and a secret. The ledger holds only its SHA-256.
import { hash, timingSafeEqual } from 'node:crypto';
import { ofKind } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import type { Question, View } from '../ledger/view.js';
import { type Actor, type Body, type Entry, isKind, SYSTEM } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { type Id, randomBytes } from '../model/ids.js';
import { limits } from '../model/limits.js';
import { disabling } from './enrolment.js';
import { humanOf } from './people.js';
import { restrictionOn } from './restrictions.js';

export type Role = Body<'token'>['role'];

/** A token, or the standing of a process that holds the data folder and so needs none. */
export type Credential = string | typeof LOCAL;

export const LOCAL = Symbol('local');

/** Who is asking. It comes from the credential, and from nothing else in a request. */
export interface Caller {
  readonly role: Role | 'local';
  readonly credential: Credential;
  readonly person?: Id;
  /** Set for an agent, and only for one. */
  readonly grant?: Entry<'grant'>;
  /** The only run in which it may act, if it is bound to one. */
  readonly run?: Id;
  /** Its `token` entry, if it has one. What it makes names this as `madeWith`. */
  readonly issuer?: Id;
  /** The same entry, if the token came from a company sign-in. */
  readonly signIn?: Id;
}

/** A grant issues its first token, and the trigger of a run under a standing grant issues that run's. */
export function issuerOf(entry: Entry | undefined, token: string): Entry<'grant' | 'token' | 'trigger'> | undefined {
  if (entry?.kind !== 'grant' && entry?.kind !== 'token' && entry?.kind !== 'trigger') return undefined;
  const digest = entry.body.token;
  return digest && timingSafeEqual(Buffer.from(tokenDigest(token)), Buffer.from(digest)) ? entry : undefined;
}

export function tokenId(token: string): Id | undefined {
  return /^cst_([0-9a-z]{24})_[\w-]{43}$/.exec(token)?.[1];
}

export function tokenDigest(token: string): string {
  return hash('sha256', token, 'base64url');
}

/**
 * The token of the entry `id`. It follows from the asker's own token and the ledger's digest key, so that the same
 * asker can be given it again after a lost reply, though it is stored nowhere.
 */
export function mintToken(view: View, id: Id, { credential }: Caller): string {
  const seed = credential === LOCAL ? randomBytes(32).toString('base64url') : credential;
  return `cst_${id}_${hash('sha256', view.digest('token', id, seed) + seed, 'base64url')}`;
}

/** A grant's token still names its agent after the grant has ended, so that the agent's denials are recorded. */
export async function authenticate(view: View, credential: Credential): Promise<Caller> {
  if (credential === LOCAL) return { role: 'local', credential };
  const id = tokenId(credential);
  const entry = id === undefined ? undefined : issuerOf(await view.get(id), credential);
  if (!entry) throw new CustodyError('unauthenticated', 'This ledger did not issue that token.');
  if (entry.kind === 'trigger') {
    const grant = (await view.get(entry.grant as Id)) as Entry<'grant'>;
    return { role: 'agent', credential, grant, run: entry.id, issuer: entry.body.madeWith };
  }
  await refuseVoid(view, entry);
  if (entry.kind === 'grant') return { role: 'agent', credential, grant: entry, run: entry.run };
  const { role, person } = entry.body;
  const found = entry.body.grant === undefined ? undefined : await view.get(entry.body.grant);
  const grant = isKind(found, 'grant') ? found : undefined;
  const signIn = entry.body.groupRoles && entry.id;
  return { role, credential, person, grant, run: grant?.run, issuer: entry.id, signIn };
}

/** A `token` entry, the one with which it was made, and so on. */
export async function lineageOf(view: View, token: Id | undefined): Promise<Id[]> {
  const lineage: Id[] = [];
  for (let id = token; id !== undefined; id = ((await view.get(id)) as Entry<'token'>).body.madeWith) lineage.push(id);
  return lineage;
}

/** The revocation of this `token` entry, or of one from which it came. */
export async function revocationBehind(view: View, token: Id | undefined): Promise<Entry<'revocation'> | undefined> {
  for (const id of await lineageOf(view, token)) {
    const { revocation } = await restrictionOn(view, { type: 'token', id });
    if (revocation) return revocation;
  }
  return undefined;
}

/** The latest revocation of any of a grant's tokens. Its first is the first to go, and has the grant's id. */
export async function lastRevokedToken(view: View, grant: Id): Promise<Entry<'revocation'> | undefined> {
  const { revocation } = await restrictionOn(view, { type: 'token', id: grant });
  const unfiled = revocation && (await view.once(unfiledRevocations)).get(grant);
  return unfiled && unfiled.seq > revocation.seq ? unfiled : revocation;
}

/** By grant. The first release did not say whose token it revoked, so the index cannot find these. */
const unfiledRevocations: Question<Map<Id, Entry<'revocation'>>> = async (committed) => {
  const found = new Map<Id, Entry<'revocation'>>();
  for await (const page of committed.scan(ofKind('revocation'))) {
    const orders = (page as Entry<'revocation'>[]).filter(({ body }) => body.subject.type === 'token' && !body.grant);
    const tokens = await committed.getAll(orders.map(({ body }) => body.subject.id as Id));
    for (const order of orders) {
      const token = tokens.find(({ id }) => id === order.body.subject.id);
      if (isKind(token, 'token') && token.body.grant) found.set(token.body.grant, order);
    }
  }
  return found;
};

export async function refuseVoid(view: View, issuer: Entry<'grant' | 'token'>): Promise<void> {
  if ((await restrictionOn(view, { type: 'token', id: issuer.id })).revocation) {
    throw new CustodyError('unauthenticated', 'That token was revoked or rotated.');
  }
  if (issuer.kind === 'grant') return;
  if (await revocationBehind(view, issuer.body.madeWith)) {
    throw new CustodyError('unauthenticated', 'That token was issued with one that has been revoked or rotated.');
  }
  const { person, expires = Number.POSITIVE_INFINITY } = issuer.body;
  if (view.now >= expires) {
    const message = issuer.body.groupRoles ? 'That sign-in has expired. Sign in again.' : 'That token has expired.';
    throw new CustodyError('unauthenticated', message);
  }
  if (person && (await disabling(view, await humanOf(view, person), issuer.seq))) {
    throw new CustodyError('unauthenticated', 'That token was voided when its person was disabled.');
  }
}

export function actorFor({ person, grant }: Caller): Actor {
  if (grant) return { type: 'agent', id: grant.body.agent };
  return person ? { type: 'person', id: person } : SYSTEM;
}

export function issueToken(
  transaction: Transaction,
  terms: Omit<Body<'token'>, 'token'>,
  caller: Caller,
  id: Id = transaction.newId(),
): { id: Id; token: string } {
  const token = mintToken(transaction, id, caller);
  const body = { madeWith: caller.issuer, ...terms, token: tokenDigest(token) };
  transaction.append({ kind: 'token', id, basis: 'enforced', actor: actorFor(caller), body });
  return { id, token };
}

/**
 * The token that an earlier copy of this request issued, for the same asker, if it `isAsked` for again. Ids are no
 * secret, so this lasts no longer than a lost reply needs: otherwise an old token could be had with no record.
 */
export async function issuedBefore(
  view: View,
  id: Id,
  caller: Caller,
  isAsked: (entry: Entry<'token'>) => boolean,
): Promise<{ id: Id; token: string } | undefined> {
  const entry = await view.get(id);
  if (!entry) return undefined;
  const token = mintToken(view, id, caller);
  const isCopy = entry.kind === 'token' && entry.body.token === tokenDigest(token) && isAsked(entry);
  if (isCopy && view.now - entry.time <= limits.tokenRepeatMs) return { id, token };
  throw new CustodyError('conflict', `The id ${id} belongs to an earlier request. Give each request its own.`);
}
