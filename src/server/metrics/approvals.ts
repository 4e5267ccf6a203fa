import { contractInForce } from '../../authority/in-force.js';
import { isHeld } from '../../gate/answers.js';
import { approvalsFor } from '../../gate/approvals.js';
import { recentlyHeld } from '../../gate/waiting.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Family, gauge } from './exposition.js';

export async function approvalFamilies(ledger: Ledger): Promise<Family[]> {
  const times = await heldSince(ledger);
  const oldestMs = ledger.now - (times[0] ?? Number.POSITIVE_INFINITY);
  return [
    gauge('approvals_waiting', 'Held calls that still need a signature.', times.length),
    gauge('approval_oldest_seconds', 'How long the oldest of those has waited.', Math.max(0, oldestMs) / 1000),
  ];
}

/** When each call that still needs a signature was held, oldest first. */
async function heldSince(ledger: Ledger): Promise<number[]> {
  const inForce = await contractInForce(ledger);
  if (!inForce) return [];
  const times: number[] = [];
  for (const action of await recentlyHeld(ledger, inForce)) {
    const { proposal, approvals } = action;
    if (!isHeld(action, ledger.now)) continue;
    if (approvals.length === 0 || !(await approvalsFor(ledger, inForce.contract, action))) times.push(proposal.time);
  }
  return times;
}
