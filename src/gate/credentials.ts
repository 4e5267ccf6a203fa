// The record holds every call without its credentials. A call that waits is judged again, and the committer must be
// given what was judged, so its exact arguments are withheld from the record and kept until it ends. Their keyed
// digest is the payload `withheld`, which signatures cover.
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { canonicalJson, type Json } from '../model/json.js';

export interface CallArguments {
  readonly arguments: Json;
  /** The very same value, if it holds no credential. */
  readonly redacted: Json;
}

/** The payload `withheld` of the action `id`. */
export function withheldDigest(view: View, id: Id, args: Json): Id {
  return view.digest('withheld', id, canonicalJson(args));
}

/** What a waiting action was proposed with. Undefined once it has been erased, or if a restore has left it behind. */
export async function exactArguments(transaction: Transaction, proposal: Entry<'action'>): Promise<Json | undefined> {
  const { arguments: stored, withheld } = await transaction.payloadsOf(proposal, ['arguments', 'withheld']);
  if (!proposal.payloads?.withheld) return stored;
  const exact = await transaction.withheld(proposal);
  return exact !== undefined && withheldDigest(transaction, proposal.id, exact) === withheld ? exact : undefined;
}

/** Whether a recorded action has these arguments. For one that waited, the credentials must be the same too. */
export async function hasArguments(
  view: View,
  proposal: Entry<'action'>,
  stored: Json,
  call: CallArguments,
): Promise<boolean> {
  if (proposal.payloads?.withheld) {
    const { withheld } = await view.payloadsOf(proposal, ['withheld']);
    return withheld === withheldDigest(view, proposal.id, call.arguments);
  }
  const forms = proposal.body.expires === undefined ? [call.redacted, call.arguments] : [call.arguments];
  return forms.some((form) => canonicalJson(form) === canonicalJson(stored));
}
