import type { Entry } from './entry.js';

export const OUTCOMES = ['ok', 'error', 'denied', 'pending', 'unknown'] as const;

export type Outcome = (typeof OUTCOMES)[number];

/** One tool call, folded from its separate entries. */
export interface Action {
  readonly proposal: Entry<'action'>;
  readonly confirmation?: Entry<'confirmation'>;
  readonly approvals: readonly Entry<'approval'>[];
  readonly rejection?: Entry<'rejection'>;
  readonly escalation?: Entry<'escalation'>;
  /** The latest. There is more than one only where an idempotent tool was tried again. */
  readonly admission?: Entry<'admission'>;
  /** How the latest attempt ended. */
  readonly ending?: Entry<'outcome'>;
}

/** `children` are the entries whose parent is the proposal, in ledger order. */
export function foldAction(proposal: Entry<'action'>, children: readonly Entry[]): Action {
  return children.reduce(withChild, { proposal, approvals: [] });
}

export function withChild(action: Action, child: Entry): Action {
  // Another system's log has no say in what Custody recorded at first hand.
  if (child.basis === 'imported' && action.proposal.basis !== 'imported') return action;
  switch (child.kind) {
    case 'confirmation':
      return { ...action, confirmation: child };
    case 'approval':
      return { ...action, approvals: [...action.approvals, child] };
    case 'rejection':
      return { ...action, rejection: child };
    case 'escalation':
      return { ...action, escalation: child };
    case 'admission':
      return Object.assign({}, action, { admission: child, ending: undefined });
    case 'outcome':
      return Object.assign({}, action, { ending: child });
    default:
      return action;
  }
}

/** A deadline that has passed counts whether or not anyone has recorded its passing. */
export function outcomeOf({ proposal, admission, ending }: Action, now: number): Outcome {
  if (ending) return ending.body.status;
  if (admission) return now > admission.body.deadline ? 'unknown' : 'pending';
  const { verdict, expires } = proposal.body;
  if (expires !== undefined) return now >= expires ? 'denied' : 'pending';
  return verdict === 'denied' ? 'denied' : 'pending';
}

/** Whether it waits for a person or for the committer, and nothing in the ledger has ended the wait. */
export function isWaiting({ proposal, admission, ending }: Action): boolean {
  return proposal.body.expires !== undefined && !admission && !ending;
}
