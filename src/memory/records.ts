import type { Transaction } from '../ledger/transaction.js';
import type { Fold, View } from '../ledger/view.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { AgentContext } from './access.js';
import { changing } from './index-memory.js';
import { meetKey } from './keys.js';
import { fingerprint } from './values.js';

/** Names a record of shared state. */
export interface RecordAddress {
  readonly key: string;
  /** The user's own store, if the record is there. */
  readonly store?: string;
}

/** What a wrapper got from the user's own store. */
export interface Sighting {
  readonly fingerprint: string;
  /** The record's stamp from before the store was asked. */
  readonly stamp?: number;
}

/** Ask the store again, and send this stamp with what it gives. */
export interface Unsettled {
  readonly status: 'unsettled';
  readonly stamp?: number;
}

export interface LatestVersion {
  readonly made?: Entry<'state-write' | 'state-found'>;
  readonly stored?: Entry<'state-stored'>;
}

const latest: Fold<LatestVersion> = {
  initial: () => ({}),
  apply(state, entry) {
    if (entry.kind === 'state-write' || entry.kind === 'state-found') return { made: entry };
    return entry.kind === 'state-stored' && entry.parent === state.made?.id ? { ...state, stored: entry } : state;
  },
};

export function recordAt(transaction: Transaction, { key, store }: RecordAddress): Promise<Id> {
  return meetKey(transaction, { of: 'record', store: store && transaction.name(store, 'reported') }, key);
}

export function latestOf(view: View, record: Id): Promise<LatestVersion> {
  return view.fold(changing(record), latest);
}

export function digestOf(view: View, print: string): Id {
  return view.digest('state', print);
}

/** The digest of what a version holds, unless it was erased. With no version, the record is empty. */
export async function digestAt(view: View, made: LatestVersion['made']): Promise<Json | undefined> {
  return made ? (await view.payloadsOf(made, ['digest'])).digest : digestOf(view, fingerprint(undefined));
}

/**
 * Brings the record up to date with what the user's store holds. A difference counts only if no wrapper changed the
 * record from before the store was asked until now: otherwise another agent's honest write would look like one.
 */
export async function reconcile(
  transaction: Transaction,
  { links }: AgentContext,
  key: Id,
  sighting: Sighting,
): Promise<Unsettled | undefined> {
  const { made, stored } = await latestOf(transaction, key);
  const isWrite = made?.kind === 'state-write';
  if (isWrite && !stored && transaction.now < (made.body.deadline ?? 0)) return { status: 'unsettled' };

  const digest = digestOf(transaction, sighting.fingerprint);
  const known = await digestAt(transaction, made);
  if (digest === known) return undefined;
  const stamp = (stored ?? made)?.seq ?? 0;
  if (sighting.stamp !== stamp) return { status: 'unsettled', stamp };

  // Nothing is expected of a record that is new to Custody, whose digest was erased, or whose last write may have failed.
  const isKnown = known !== undefined && (!isWrite || stored?.body.status === 'ok');
  const { version = 0, dataClasses } = made?.body ?? {};
  const body = { key, version: version + 1, expected: isKnown ? made?.id : undefined, dataClasses };
  transaction.append({ ...links, kind: 'state-found', basis: 'reported', body, payloads: { digest } });
  return undefined;
}
