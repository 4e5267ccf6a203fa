import type { Transaction } from '../ledger/transaction.js';
import type { Body } from '../model/entry.js';
import type { Id } from '../model/ids.js';

/** The versions of shared state, and the facts, that a decision's causes gave it. */
export async function readsAmong(
  transaction: Transaction,
  causes: readonly Id[],
): Promise<Pick<Body<'decision'>, 'state' | 'facts'>> {
  await transaction.prefetch(causes);
  const state: { key: Id; version: number }[] = [];
  const facts = new Set<Id>();
  for (const id of new Set(causes)) {
    const cause = await transaction.get(id);
    if (cause?.kind === 'state-read') state.push(cause.body);
    if (cause?.kind === 'fact') facts.add(id);
    if (cause?.kind === 'recall') for (const fact of cause.body.facts) facts.add(fact);
  }
  return { state: state.length > 0 ? state : undefined, facts: facts.size > 0 ? [...facts] : undefined };
}
