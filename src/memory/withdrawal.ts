import { inRun } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import type { Actor, Body, Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { factsUnder, isWithdrawn } from './facts.js';
import { using } from './index-memory.js';
import { findKey } from './keys.js';

/** Keeps one entry far below the limit on its size. */
const FACTS_PER_ENTRY = 10_000;

interface WithdrawalCause {
  readonly actor: Actor;
  /** The revision, revocation or the like that calls for it. */
  readonly parent?: Id;
}

/** Records a source's new version or, with none, its deletion. Facts from any other version are withdrawn. */
export async function reviseDocument(
  transaction: Transaction,
  request: { readonly id: Id; readonly document: string; readonly version?: string; readonly actor: Actor },
): Promise<void> {
  const { id, actor } = request;
  const document = await findKey(transaction, { of: 'document' }, request.document);
  // A misspelt name must not pass for a revision that touched no fact.
  if (!document)
    throw new CustodyError('not-found', `No fact was ever taken from a source named "${request.document}".`);
  const version = request.version && transaction.name(request.version, 'reported');
  transaction.append({ kind: 'revision', id, basis: 'enforced', actor, body: { document, version } });
  const outdated = (await factsUnder(transaction, document)).filter(({ body }) => body.version !== version);
  const facts = outdated.map((fact) => fact.id);
  await withdraw(transaction, facts, version === undefined ? 'deleted' : 'revised', { actor, parent: id });
}

/** Withdraws the facts and all that were derived from them, and gives those that stood until now. */
export function quarantineFacts(transaction: Transaction, facts: readonly Id[], order: WithdrawalCause): Promise<Id[]> {
  return withdraw(transaction, facts, 'quarantined', order);
}

async function withdraw(
  transaction: Transaction,
  facts: readonly Id[],
  reason: Body<'withdrawal'>['reason'],
  order: WithdrawalCause,
): Promise<Id[]> {
  const withdrawn = await standingWithDerived(transaction, facts);
  for (let start = 0; start < withdrawn.length; start += FACTS_PER_ENTRY) {
    const body = { reason, facts: withdrawn.slice(start, start + FACTS_PER_ENTRY) };
    transaction.append({ ...order, kind: 'withdrawal', basis: 'enforced', body });
  }
  return withdrawn;
}

/** Those of the facts that still stand, with all that stand and were derived from them. */
export async function standingWithDerived(view: View, facts: readonly Id[]): Promise<Id[]> {
  const reached = new Set(facts);
  const standing: Id[] = [];
  for (const fact of reached) {
    // What was derived from it went with it.
    if (await isWithdrawn(view, fact)) continue;
    standing.push(fact);
    for (const derived of await factsUnder(view, fact)) reached.add(derived.id);
  }
  return standing;
}

/** The decisions that cite any of the facts, and all that an agent made after it was given one. In ledger order. */
export async function decisionsUsing(ledger: Ledger, facts: readonly Id[]): Promise<Entry[]> {
  const uses = await ledger.under(facts.map(using));
  const firstUse = new Map(uses.toReversed().map(({ parent, seq }) => [parent, seq]));
  const decisions: Entry[] = [];
  for (const run of new Set(uses.map((use) => use.run as Id))) {
    for (const entry of await ledger.under([inRun(run)])) {
      const isAfter = entry.seq >= (firstUse.get(entry.parent) ?? Number.POSITIVE_INFINITY);
      if (isAfter && entry.kind === 'decision' && entry.actor?.type === 'agent') decisions.push(entry);
    }
  }
  return decisions.sort((a, b) => a.seq - b.seq);
}
