import { chainOf, standingDenial } from '../authority/standing.js';
import type { Caller } from '../authority/tokens.js';
import type { View } from '../ledger/view.js';
import type { Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { type Progress, progressOf, requireAction } from './actions.js';

/** How an action for the committer stands, for the agent that proposed it. It changes nothing. */
export async function ownCommit(view: View, { grant }: Caller, id: Id): Promise<Progress> {
  const action = await requireAction(view, id);
  if (grant) await refuseUnlessOwn(view, grant, action.proposal);
  if (action.proposal.body.executor === 'committer') return progressOf(view, action);
  throw new CustodyError('invalid-input', `Action ${id} was not for the committer. Its caller had the result.`);
}

/** The grant must still stand, since revoking it is the answer to a leaked token. */
async function refuseUnlessOwn(view: View, grant: Entry<'grant'>, proposal: Entry<'action'>): Promise<void> {
  const chain = await chainOf(view, proposal.grant);
  const depth = chain.findIndex(({ id }) => id === grant.id);
  if (depth < 0 || grant.body.agent !== proposal.actor?.id) {
    throw new CustodyError('forbidden', "That action is not this agent's own.");
  }
  const fallen = await standingDenial(view, { person: grant.body.person, chain: chain.slice(0, depth + 1) });
  if (fallen) throw new CustodyError('forbidden', fallen.message);
}
