import { type BusinessKey, isSameKey } from '../contract/business-key.js';
import { everyEntry, type View } from '../ledger/view.js';
import { outcomeOf } from '../model/action.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { actionOf } from './actions.js';
import { sameBusinessKey } from './index-gate.js';

/** An earlier call that failed counts too, unless its tool said that it had no effect. */
export async function hasBeenUsed(
  view: View,
  key: BusinessKey,
  { grant, continues }: { readonly grant?: Id; readonly continues?: Id },
): Promise<boolean> {
  for (const entry of await view.fold(sameBusinessKey(key.group), everyEntry)) {
    for (const call of callsIn(entry).filter((each) => isSameKey(each.key, key))) {
      const earlier = await actionOf(view, (await view.get(call.action)) as Entry<'action'>);
      const { proposal, admission, ending } = earlier;
      const isOwnAndRunning = admission && !ending && proposal.grant === grant && !proposal.body.executor;
      if (ending?.body.noEffect || (proposal.id === continues && isOwnAndRunning)) continue;
      if (outcomeOf(earlier, view.now) !== 'denied') return true;
    }
  }
  return false;
}

function callsIn(entry: Entry): readonly { action: Id; key: BusinessKey }[] {
  if (entry.kind === 'business-keys') return entry.body.calls;
  return entry.kind === 'action' && entry.body.businessKey ? [{ action: entry.id, key: entry.body.businessKey }] : [];
}
