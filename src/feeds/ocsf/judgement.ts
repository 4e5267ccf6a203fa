// What an OCSF event may claim about a request: whether the gate let it through, and how it ended.
import { type Entry, isKind } from '../../model/entry.js';

/** A field that is `undefined` is left out. */
export type Fields = Readonly<Record<string, unknown>>;

export interface Judgement {
  readonly fields: Fields;
  readonly unmapped?: Fields;
}

export const SEVERITY = {
  informational: { severity_id: 1, severity: 'Informational' },
  low: { severity_id: 2, severity: 'Low' },
  medium: { severity_id: 3, severity: 'Medium' },
  high: { severity_id: 4, severity: 'High' },
  critical: { severity_id: 5, severity: 'Critical' },
} as const;

const STATUS = {
  unknown: { status_id: 0, status: 'Unknown' },
  ok: { status_id: 1, status: 'Success' },
  error: { status_id: 2, status: 'Failure' },
  denied: { status_id: 2, status: 'Failure' },
} as const;

/** Only an outcome says how a call ended. */
const OPEN = { ...SEVERITY.informational, ...STATUS.unknown };
const DELAYED = { ...OPEN, disposition_id: 14, disposition: 'Delayed' };
const OBSERVED = { ...OPEN, action_id: 3, action: 'Observed' };

const VERDICTS = {
  allowed: { ...OPEN, action_id: 1, action: 'Allowed', disposition_id: 1, disposition: 'Allowed' },
  held: { ...DELAYED, action_id: 99, action: 'Held' },
  denied: {
    ...SEVERITY.low,
    ...STATUS.denied,
    action_id: 2,
    action: 'Denied',
    disposition_id: 2,
    disposition: 'Blocked',
  },
} as const;

type Verdict = keyof typeof VERDICTS;

/** Gives nothing for an entry that adds nothing to the events around it. */
export function judgementOf(entry: Entry, parent: Entry | undefined): Judgement | undefined {
  switch (entry.kind) {
    case 'action': {
      const { verdict, reason, rule, risk, contract, replaces } = entry.body;
      const control = verdict && { ...controlOf(verdict, entry), policy: policyOf(rule, contract) };
      return { fields: { ...OPEN, ...control, status_code: reason }, unmapped: { verdict, risk, replaces } };
    }
    case 'refusal':
    case 'access-refusal':
      return { fields: { ...controlOf('denied', entry), status_code: entry.body.reason } };
    case 'admission': {
      // A call that did not wait was admitted together with its verdict.
      const hasWaited = isKind(parent, 'action') && parent.body.expires !== undefined;
      if (!hasWaited && entry.attempt === parent?.attempt) return undefined;
      return { fields: controlOf('allowed', entry), unmapped: { approvals: entry.causes } };
    }
    // One signature may not be enough, so only the admission says that the call was allowed.
    case 'approval':
      return { fields: { ...OPEN, disposition_id: 8, disposition: 'Approved' } };
    case 'rejection':
      return { fields: { ...OPEN, ...SEVERITY.low, disposition_id: 25, disposition: 'Rejected' } };
    case 'escalation':
      return { fields: DELAYED, unmapped: { roles: entry.body.roles } };
    case 'outcome':
      return parent && parent.kind !== 'action' ? undefined : endingOf(entry);
    default:
      return undefined;
  }
}

/** A gate that only observes stops nothing, whatever its verdict would have been. */
function controlOf(verdict: Verdict, { basis }: Entry): Fields {
  if (basis === 'enforced') return VERDICTS[verdict];
  if (verdict === 'allowed') return { ...OBSERVED, disposition_id: 17, disposition: 'Logged' };
  return { ...OBSERVED, ...SEVERITY.low, disposition_id: 15, disposition: 'Detected' };
}

function endingOf({ basis, body: { status, reason, rule, noEffect } }: Entry<'outcome'>): Judgement {
  const isBlocked = status === 'denied' && basis === 'enforced';
  return {
    fields: {
      ...(status === 'unknown' ? SEVERITY.medium : SEVERITY.informational),
      ...STATUS[status],
      ...(isBlocked && { ...VERDICTS.denied, policy: policyOf(rule) }),
      status_code: reason,
    },
    unmapped: { outcome: status, no_effect: noEffect },
  };
}

function policyOf(rule: string | undefined, contract?: string): Fields | undefined {
  return rule || contract ? { name: rule, uid: contract } : undefined;
}
