// Whoever never learns how a payment ended will ask for it again. A business key catches that, and this does for a
// tool that has none.
import type { Contract, Tool } from '../contract/contract.js';
import { everyEntry, type View } from '../ledger/view.js';
import { outcomeOf } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { canonicalJson, type Json } from '../model/json.js';
import { leavesOrganisation } from '../steps/tool-traits.js';
import { actionOf } from './actions.js';
import { sameEffect } from './index-gate.js';

const REMEMBERED_MS = 30 * 24 * 3_600_000;
const recentEntries = { ...everyEntry, windowMs: REMEMBERED_MS };

export const REPEAT = 'An identical call may already have had this effect.';

/** The digest that identical calls share, if a second one could double an effect outside the organisation. */
export function effectOf(view: View, tool: Tool | undefined, args: Json): Id | undefined {
  if (tool?.effect !== 'write' || !leavesOrganisation(tool) || tool.idempotent || tool.businessKey) return undefined;
  return view.digest('effect', tool.name, canonicalJson(args));
}

/** Whether an identical call may have had its effect without its caller's knowledge. `run` is the new call's. */
export async function isBlindRepeat(view: View, { approvals }: Contract, effect: Id, run: Id): Promise<boolean> {
  const identical = (await view.fold(sameEffect(effect), recentEntries)) as Entry<'action'>[];
  for (let at = identical.length - 1; at >= 0; at--) {
    const proposal = identical[at] as Entry<'action'>;
    const ageMs = view.now - proposal.time;
    if (ageMs >= REMEMBERED_MS) break;
    const action = await actionOf(view, proposal);
    const outcome = outcomeOf(action, view.now);
    if (outcome === 'unknown') return true;
    // The committer runs a call whether or not its agent is still there to hear of it.
    const isCommitted = proposal.body.executor === 'committer';
    if (outcome === 'ok') return isCommitted && ageMs < approvals.expireAfterMs;
    // A run knows what it has under way. Another run may have crashed in the middle of the call.
    if (outcome === 'pending' && (isCommitted || (action.admission && proposal.run !== run))) return true;
  }
  return false;
}
