import type { Subject } from '../../authority/restrictions.js';
import { inRun, ofKind } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Transaction } from '../../ledger/transaction.js';
import { factsFrom } from '../../memory/index-memory.js';
import { quarantineFacts } from '../../memory/withdrawal.js';
import type { Actor, Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import { isUnder } from './dispatched.js';
import { grantsUnder } from './grants-under.js';

/** Withdraws a subject's facts, and gives those that stood until then. `parent` is the revocation. */
export type Quarantine = (transaction: Transaction, order: { actor: Actor; parent: Id }) => Promise<Id[]>;

/**
 * Does the long search before the lock is taken. What was remembered meanwhile is found under the lock, in the
 * revocation's own transaction, so no fact falls between the two.
 */
export async function prepareQuarantine(ledger: Ledger, subject: Subject): Promise<Quarantine> {
  const size = await ledger.size();
  const [{ time: searched }] = (await ledger.between(size - 1, size)) as [Entry];
  const facts = (await factsWrittenUnder(ledger, subject)).map(({ id }) => id);
  return async (transaction, order) => {
    const late: Id[] = [];
    for (const fact of await factsSince(transaction, searched)) {
      if (await isUnder(transaction, fact, subject)) late.push(fact.id);
    }
    return quarantineFacts(transaction, [...facts, ...late], order);
  };
}

/** Oldest first. */
export async function factsWrittenUnder(ledger: Ledger, subject: Subject): Promise<Entry[]> {
  if (subject.type === 'grant') {
    const grants = await grantsUnder(ledger, subject);
    return ledger.under(grants.map(({ id }) => factsFrom(id)));
  }
  const facts: Entry[] = [];
  for await (const page of ledger.scan(subject.type === 'run' ? inRun(subject.id as Id) : ofKind('fact'))) {
    for (const entry of page) if (entry.kind === 'fact' && (await isUnder(ledger, entry, subject))) facts.push(entry);
  }
  return facts;
}

function factsSince(transaction: Transaction, since: number): Promise<Entry[]> {
  const { now } = transaction;
  return transaction.fold<Entry[]>(ofKind('fact'), {
    windowMs: now - since + 1,
    initial: () => [],
    // The writer goes on updating a cached fold. This one is read only once, so later facts are not kept.
    apply(facts, fact) {
      if (fact.time <= now) facts.push(fact);
      return facts;
    },
  });
}
