import { ERASED } from '../../model/names.js';
import { spellDispute } from '../../steps/shown.js';
import type { Step } from '../../steps/step.js';
import type { Finding } from '../../watch/listing.js';

/** What a reviewer should look at twice, in words. An action that went as it should has none. */
export function exceptionsOf(action: Step, findings: readonly Finding[] = []): string[] {
  const { outcome, verdict, reason, basis, rejection, settlement, person, approvals = [], attempt, erased } = action;
  return [
    ...doubtsAbout(action, findings),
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

/** What people have disputed in a step, and those of its run's findings that cite it. */
export function doubtsAbout({ id, disputes = [] }: Step, findings: readonly Finding[]): string[] {
  const kinds = new Set(findings.filter(({ evidence }) => evidence.includes(id)).map(({ kind }) => kind));
  return [
    ...disputes.map((dispute) => `Disputed: ${spellDispute(dispute)}`),
    ...[...kinds].map((kind) => `Cited in a finding (${kind})`),
  ];
}

/** "Done" would pass a call that is in doubt for one that went well. */
export function outcomeWords(action: Step, findings: readonly Finding[]): string | undefined {
  if (action.outcome !== 'ok') return undefined;
  return doubtsAbout(action, findings).length > 0 ? 'Carried out, and in doubt' : 'Done';
}

/** Who or what allowed the call. */
export function clearanceOf({ approvals = [], checks, admitted, basis }: Step): string {
  if (approvals.length > 0) return approvals.map(({ person }) => person).join(', ');
  if (!admitted || basis !== 'enforced') return 'Nobody';
  return checks ? `The auditor's checks: ${checks.join(', ')}` : 'The contract, as low risk';
}
