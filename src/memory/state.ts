import { childOf } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import { everyEntry, type View } from '../ledger/view.js';
import { type Entry, isKind } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import { type AgentContext, allClasses, type Refused, refuseAccess } from './access.js';
import { claimAgainst } from './claims.js';
import {
  digestAt,
  digestOf,
  latestOf,
  type RecordAddress,
  reconcile,
  recordAt,
  type Sighting,
  type Unsettled,
} from './records.js';

/** How long other wrappers wait for a write to reach the user's store, if its own never says that it has. */
export const STORING_MS = 30_000;

interface Access extends RecordAddress {
  readonly id: Id;
  /** Comes with `store`. */
  readonly sighting?: Sighting;
}

export interface StateWrite extends Access {
  readonly basedOn: number;
  /** Only where the ledger is the store. */
  readonly value?: Json;
  readonly fingerprint: string;
  readonly overwrite?: boolean;
  readonly dataClass?: string;
  readonly causes?: readonly Id[];
  readonly attempt?: number;
}

export async function readRecord(
  transaction: Transaction,
  at: AgentContext,
  access: Access,
): Promise<Entry<'state-read'> | Refused | Unsettled> {
  const key = await reach(transaction, at, access);
  if (typeof key !== 'string') return key;
  const { made } = await latestOf(transaction, key);
  const digest = await digestAt(transaction, made);
  return transaction.append({
    ...{ ...at.links, kind: 'state-read', id: access.id, basis: 'reported', causes: made && [made.id] },
    body: { key, version: made?.body.version ?? 0 },
    payloads: { digest },
  });
}

/** The value that a read gave, unless the record was empty, erased or in the user's own store. */
export async function valueRead(view: View, { causes: [cause] = [] }: Entry<'state-read'>): Promise<Json | undefined> {
  const made = cause === undefined ? undefined : await view.get(cause);
  return made && (await view.payloadsOf(made, ['value'])).value;
}

/** A stale write is recorded whether or not it is refused. */
export async function writeRecord(
  transaction: Transaction,
  at: AgentContext,
  writing: StateWrite,
): Promise<Entry<'state-write'> | Refused | Unsettled> {
  const { id, basedOn, value, causes, attempt } = writing;
  const given = writing.dataClass === undefined ? [] : [writing.dataClass];
  const key = await reach(transaction, at, writing, given);
  if (typeof key !== 'string') return key;
  const { made } = await latestOf(transaction, key);
  const found = made?.body.version ?? 0;
  if (basedOn > found) {
    throw new CustodyError('invalid-input', `The record has no version ${basedOn}. Give the version that was read.`);
  }
  const isTaken = basedOn === found || writing.overwrite === true;
  const claim = await claimAgainst(transaction, key, at.links);
  return transaction.append({
    ...{ ...at.links, kind: 'state-write', id, basis: 'reported', causes, attempt },
    body: {
      ...{ key, basedOn, found, previous: made?.id },
      version: isTaken ? found + 1 : undefined,
      behind: await behind(transaction, at, causes),
      claim: claim?.actor && { id: claim.id, agent: claim.actor.id },
      dataClasses: allClasses(made?.body.dataClasses, given),
      deadline: isTaken && writing.store !== undefined ? transaction.now + STORING_MS : undefined,
    },
    payloads: { value, digest: digestOf(transaction, writing.fingerprint) },
  });
}

/** It is taken after a revocation too, since the store has already been asked. */
export async function recordStored(
  transaction: Transaction,
  { links }: AgentContext,
  { id, write, status }: { readonly id: Id; readonly write: Id; readonly status: 'ok' | 'error' },
): Promise<void> {
  const entry = await transaction.get(write);
  if (!isKind(entry, 'state-write') || entry.parent !== links.parent || entry.body.deadline === undefined) {
    throw new CustodyError('not-found', `This agent made no write to its own store with the id ${write}.`);
  }
  const body = { key: entry.body.key, status };
  if (await transaction.get(id)) return;
  transaction.append({ ...links, kind: 'state-stored', id, parent: write, basis: 'reported', body });
}

/** The record's id, once the agent may use it and the ledger agrees with the user's store. */
async function reach(
  transaction: Transaction,
  at: AgentContext,
  access: Access,
  classes: readonly string[] = [],
): Promise<Id | Refused | Unsettled> {
  const key = await recordAt(transaction, access);
  const { made } = await latestOf(transaction, key);
  const refused = await refuseAccess(transaction, at, allClasses(made?.body.dataClasses, classes));
  return refused ?? (access.sighting && (await reconcile(transaction, at, key, access.sighting))) ?? key;
}

async function behind(view: View, { links }: AgentContext, causes: readonly Id[] = []): Promise<Id | undefined> {
  for (const id of causes) {
    const cause = await view.get(id);
    if (cause?.run !== links.run) continue;
    if (cause.kind === 'decision' || (cause.kind === 'action' && (await wasAdmitted(view, cause)))) return id;
  }
  return undefined;
}

/** With no contract there is no admission: a call that was only reported went ahead. */
async function wasAdmitted(view: View, { id, basis }: Entry<'action'>): Promise<boolean> {
  return basis === 'reported' || (await view.fold(childOf(id), everyEntry)).some(({ kind }) => kind === 'admission');
}
