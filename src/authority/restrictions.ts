import { LRUCache } from 'lru-cache';
import { type Digest, type Index, undeclared } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import type { Fold, View } from '../ledger/view.js';
import type { Actor, Body, Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import { isOpaqueName, type Name } from '../model/names.js';

export type Subject = Body<'revocation'>['subject'];

export const TENANT: Subject = { type: 'tenant' };

/** What has been ordered about one subject. */
export interface Restriction {
  /** The latest revocation. Whatever authority was given before it is void for good. */
  readonly revocation?: Entry<'revocation'>;
  /** The order that blocks the subject now, until a person resumes it. */
  readonly block?: Entry<'revocation' | 'suspension'>;
}

/** By ledger. Each call needs the key of every agent in its chain, and a keyed hash costs more than the rest of the check. */
const agentKeys = new WeakMap<Digest, LRUCache<Name, Name>>();

/** One spelling for an agent, so that an order holds whether or not the contract of the day declares it. */
export function agentKey(agent: Name, digest: Digest): Name {
  if (isOpaqueName(agent)) return agent;
  let keys = agentKeys.get(digest);
  if (!keys) {
    keys = new LRUCache({ max: 1000, memoMethod: (name) => undeclared(name, digest) });
    agentKeys.set(digest, keys);
  }
  return keys.memo(agent);
}

/** Each call looks up a dozen of these, and a string that is used again need not be joined and hashed again. */
const terms = new Map<string, { readonly [Type in Subject['type']]?: string }>();
const SUBJECTS_KEPT = 4096;

function about({ type, id = '' }: Subject, digest: Digest): string {
  const key = type === 'agent' ? agentKey(id, digest) : id;
  const known = terms.get(key)?.[type];
  if (known !== undefined) return known;
  const term = `order:${type}:${key}`;
  if (terms.size >= SUBJECTS_KEPT) terms.clear();
  terms.set(key, { [type]: term, ...terms.get(key) });
  return term;
}

export const restrictionIndex: Index = {
  terms(entry, _, digest) {
    if (entry.kind !== 'revocation' && entry.kind !== 'suspension' && entry.kind !== 'resumption') return [];
    // A grant's first token has the grant's id, so one term holds the revocations of all that grant's tokens.
    const grant = entry.kind === 'revocation' ? entry.body.grant : undefined;
    return [about(entry.body.subject, digest), ...(grant ? [about({ type: 'token', id: grant }, digest)] : [])];
  },
};

const restriction: Fold<Restriction> = {
  initial: () => ({}),
  apply(state, entry) {
    if (entry.kind === 'revocation') return { revocation: entry, block: entry };
    if (entry.kind === 'suspension') return { ...state, block: state.block ?? entry };
    return { revocation: state.revocation };
  },
};

export function restrictionOn(view: View, subject: Subject): Promise<Restriction> {
  return view.fold(about(subject, view.digest), restriction);
}

/** The order, if any, that stands against authority which was given at position `since`. */
export async function orderAgainst(view: View, subject: Subject, since: number): Promise<Restriction['block']> {
  return orderIn(await restrictionOn(view, subject), since);
}

export function orderIn({ revocation, block }: Restriction, since: number): Restriction['block'] {
  return revocation && revocation.seq > since ? revocation : block;
}

export interface Order {
  readonly subject: Subject;
  readonly actor: Actor;
  readonly reason?: Json;
  readonly causes?: readonly Id[];
}

/** Gives the entry that is in force, which is an earlier one if the order changes nothing. */
export async function restrict(
  transaction: Transaction,
  kind: 'revocation' | 'suspension',
  order: Order,
): Promise<Entry<'revocation' | 'suspension'>> {
  const { block } = await restrictionOn(transaction, order.subject);
  if (block && (block.kind === kind || block.kind === 'revocation')) return block;
  const fields = await fieldsOf(transaction, order);
  const token = order.subject.type === 'token' ? await transaction.get(order.subject.id as Id) : undefined;
  const grant = token?.kind === 'token' ? token.body.grant : undefined;
  return transaction.append({ kind, ...fields, body: { ...fields.body, ...(grant && { grant }) } });
}

/** A revoked agent or person may be given new authority afterwards. Nothing that was revoked comes back. */
export async function resume(transaction: Transaction, order: Order): Promise<Entry<'resumption'>> {
  const { type } = order.subject;
  const { block } = await restrictionOn(transaction, order.subject);
  if (!block) throw new CustodyError('conflict', `That ${type} is not ${type === 'tenant' ? 'stopped' : 'suspended'}.`);
  if (block.kind === 'revocation' && type !== 'agent' && type !== 'person') {
    throw new CustodyError('conflict', `That ${type} was revoked, which is final. Make a new one.`);
  }
  return transaction.append({ kind: 'resumption', ...(await fieldsOf(transaction, { ...order, causes: [block.id] })) });
}

/** The only run in which the subject acts, if it is a run or a grant that is bound to one. */
export async function runOfSubject(view: View, { type, id }: Subject): Promise<Id | undefined> {
  return type === 'run' || type === 'grant' ? (await view.get(id as Id))?.run : undefined;
}

/** An order about a run, or about a grant that is bound to one, is part of that run's record. */
async function fieldsOf(view: View, { subject, actor, reason, causes }: Order) {
  const run = await runOfSubject(view, subject);
  return { basis: 'enforced', run, actor, causes, body: { subject }, payloads: { reason } } as const;
}
