import { ERASED } from '../../model/names.js';
import type { Step } from '../../steps/step.js';

/** What a reviewer should look at twice, in words. An action that went as it should has none. */
export function exceptionsOf({
  outcome,
  verdict,
  reason,
  basis,
  rejection,
  settlement,
  person,
  approvals = [],
  attempt,
  erased,
}: Step): string[] {
  return [
    outcome === 'denied' && (rejection ? `Rejected by ${rejection.person}` : `Denied${reason ? ` (${reason})` : ''}`),
    outcome === 'error' && 'Failed',
    outcome === 'unknown' && 'Outcome unknown',
    outcome === 'pending' && 'Not finished',
    settlement && `Settled by ${settlement.person} after an unknown outcome`,
    verdict === undefined && 'Not judged by the gate',
    basis === 'observed' && verdict !== 'allowed' && `Would have been ${verdict}, but the gate only observed`,
    reason === 'duplicate' && 'Held as a duplicate',
    // All erased names read alike, so two of them may or may not be one person's.
    approvals.some((approval) => approval.person === person) &&
      (person === ERASED ? 'Requester and approver erased' : 'Approved by its own requester'),
    (attempt ?? 1) > 1 && `Attempt ${attempt}`,
    person === null && 'Requester unknown',
    erased && 'Content erased',
  ].filter((exception) => typeof exception === 'string');
}

/** Who or what allowed the call. */
export function clearanceOf({ approvals = [], checks, admitted, basis }: Step): string {
  if (approvals.length > 0) return approvals.map(({ person }) => person).join(', ');
  if (!admitted || basis !== 'enforced') return 'Nobody';
  return checks ? `The auditor's checks: ${checks.join(', ')}` : 'The contract, as low risk';
}
