import { type Authority, hasEnded } from '../authority/standing.js';
import type { View } from '../ledger/view.js';
import type { Denial, DenialReason } from '../model/reasons.js';

/** `unknown-kind` is among them, since a newer Custody can go on with what this one cannot judge. */
const LIFTABLE: readonly DenialReason[] = ['stopped', 'suspended', 'unknown-kind'];

/** Whether the denial holds only until someone lifts it. What waits then goes on waiting, with its signatures. */
export async function isPause(view: View, authority: Authority, { reason }: Denial): Promise<boolean> {
  return LIFTABLE.includes(reason) && !(await hasEnded(view, authority));
}
