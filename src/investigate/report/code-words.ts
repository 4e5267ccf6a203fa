// The ledger's codes, for a reader who has not seen the manual.
import type { DenialReason } from '../../model/reasons.js';

const REFUSALS: Readonly<Record<string, string>> = {
  'no-context': 'it was made outside any run',
  'unknown-kind': 'the ledger holds entries from a newer Custody',
  stopped: 'all agents had been stopped',
  revoked: "the agent's authority had been revoked",
  suspended: "the agent's authority was suspended",
  'person-disabled': 'the person for whom it worked had been disabled',
  'grant-expired': "the agent's authority had expired",
  'run-ended': 'its run had ended',
  'undeclared-agent': 'the contract does not name the agent',
  'undeclared-tool': 'the contract does not name the tool',
  'outside-grant': 'the agent had not been given the tool',
  'withdrawn-tool': 'the tool had been taken from the agent',
  'data-class': 'it touches data that the agent may not use',
  'over-budget': 'it would have gone over a budget',
  'invalid-arguments': 'its arguments were missing or could not be used',
  policy: 'the policies did not permit it',
  'policy-error': 'a policy could not be applied to it',
  'check-failed': 'it did not pass an automatic check',
  'no-approver': 'too few people could have approved it',
  rejected: 'a person rejected it',
  'proposal-expired': 'it expired while it waited',
  'contract-changed': 'the contract changed while it waited',
  'already-admitted': 'it had been let through once already',
  'not-owner': 'the decision belongs to another agent',
  'not-delegable': 'the agent may not delegate to that one',
  'not-narrowing': 'it asked for more authority than the agent held',
  'too-deep': 'the chain of delegation was too long',
  'untrusted-destination': 'its destination came from untrusted content',
} satisfies Record<DenialReason, string>;

/** A clause that can follow "because". A newer Custody may have recorded a reason that this one does not know. */
export function refusalWords(reason: string): string {
  return REFUSALS[reason] ?? `of the reason "${reason}"`;
}

export function findingWords(kind: string): string {
  return kind.replaceAll('-', ' ');
}
