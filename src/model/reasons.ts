/** Why the gate said no. These are stored, so one is never renamed or removed. */
export const DENIALS = [
  'no-context',
  'unknown-kind',
  'stopped',
  'revoked',
  'suspended',
  'person-disabled',
  'grant-expired',
  'run-ended',
  'undeclared-agent',
  'undeclared-tool',
  'outside-grant',
  'withdrawn-tool',
  'data-class',
  'over-budget',
  'invalid-arguments',
  'policy',
  'policy-error',
  'check-failed',
  'no-approver',
  'rejected',
  'proposal-expired',
  'contract-changed',
  'already-admitted',
  'not-owner',
  'not-delegable',
  'not-narrowing',
  'too-deep',
  'untrusted-destination',
] as const;

export type DenialReason = (typeof DENIALS)[number];

/** Why an action may go ahead, and why one waits for a person. It may also wait as an `untrusted-destination`. */
export const CLEARANCES = ['low-risk', 'confirmed'] as const;
export const HOLDS = ['high-risk', 'unchecked', 'duplicate', 'policy-approval'] as const;

export const REASONS = [...DENIALS, ...CLEARANCES, ...HOLDS] as const;

export type Reason = (typeof REASONS)[number];

/** A denial is a result, not an error. */
export interface Denial {
  readonly reason: DenialReason;
  /** For people. It may quote an argument, so it is stored only as a payload. */
  readonly message: string;
  /** The policy, budget or check that decided. */
  readonly rule?: string;
}
