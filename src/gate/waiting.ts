import type { InForce } from '../authority/in-force.js';
import { childOf } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { everyEntry, type View } from '../ledger/view.js';
import { type Action, foldAction, isWaiting } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { actionOf } from './actions.js';
import { WAITING } from './index-gate.js';

/** The actions that wait for a person or the committer, and have not expired. */
export async function waitingActions(view: View, { contract }: InForce): Promise<Action[]> {
  const waiting: Action[] = [];
  const recent = await view.fold(WAITING, { ...everyEntry, windowMs: contract.approvals.expireAfterMs });
  for (const proposal of [...recent] as Entry<'action'>[]) {
    if (view.now >= (proposal.body.expires ?? 0)) continue;
    const action = await actionOf(view, proposal);
    if (isWaiting(action)) waiting.push(action);
  }
  return waiting;
}

/** The actions that were held recently enough to be waiting still. It reads in pages, and passes over the committer's own. */
export async function recentlyHeld(ledger: Ledger, { contract }: InForce): Promise<Action[]> {
  const held: Action[] = [];
  for await (const page of ledger.scan(WAITING, { since: ledger.now - contract.approvals.expireAfterMs })) {
    const proposals = (page as Entry<'action'>[]).filter(({ body }) => body.verdict === 'held');
    held.push(...(await actionsOf(ledger, proposals)));
  }
  return held;
}

/** Folds many committed actions in one query, as they stood when the ledger had `size` entries. */
export async function actionsOf(
  ledger: Ledger,
  proposals: readonly Entry<'action'>[],
  size = Number.POSITIVE_INFINITY,
): Promise<Action[]> {
  const children = new Map(proposals.map(({ id }): [Id, Entry[]] => [id, []]));
  for (const child of await ledger.under(proposals.map(({ id }) => childOf(id))))
    if (child.seq < size) children.get(child.parent as Id)?.push(child);
  return proposals.map((proposal) => foldAction(proposal, children.get(proposal.id) ?? []));
}
