// A payment that was queued when the backup was made may have gone out since, and the restored ledger would not know.
import { restrict } from '../authority/restrictions.js';
import { needsApproval } from '../gate/actions.js';
import { WAITING } from '../gate/index-gate.js';
import { actionsOf } from '../gate/waiting.js';
import type { Ledger } from '../ledger/ledger.js';
import { isWaiting } from '../model/action.js';
import { type Entry, SYSTEM } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { unfinishedRunIds } from '../workflow/list-runs.js';

const REASON =
  'The ledger was restored, and this run may have gone on after the backup. Check what it did before you resume it.';

/** Suspends each run that could repeat an effect with no new word from a person, and gives their ids. */
export async function suspendWorkUnderWay(ledger: Ledger): Promise<Id[]> {
  const runs = [...new Set([...(await runsWithReadyCalls(ledger)), ...(await unfinishedRunIds(ledger))])];
  if (runs.length === 0) return [];
  return ledger.transact(async (transaction) => {
    const suspended: Id[] = [];
    for (const id of runs) {
      const order = { subject: { type: 'run', id }, actor: SYSTEM, reason: REASON } as const;
      if ((await restrict(transaction, 'suspension', order)).kind === 'suspension') suspended.push(id);
    }
    return suspended;
  });
}

/** A call is ready if it is in the committer's queue, or has a signature that could be used a second time. */
async function runsWithReadyCalls(ledger: Ledger): Promise<Id[]> {
  const runs: Id[] = [];
  for await (const page of ledger.scan(WAITING)) {
    const unexpired = (page as Entry<'action'>[]).filter(({ body }) => (body.expires ?? 0) > ledger.now);
    for (const action of await actionsOf(ledger, unexpired)) {
      const { proposal, approvals } = action;
      if (isWaiting(action) && (approvals.length > 0 || !needsApproval(proposal))) runs.push(proposal.run as Id);
    }
  }
  return runs;
}
