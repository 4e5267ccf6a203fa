import type { Entry } from './entry.js';

export const OUTCOMES = ['ok', 'error', 'denied', 'pending', 'unknown'] as const;

export type Outcome = (typeof OUTCOMES)[number];

/** The entry that says how an action ended. An imported one counts only for an imported action. */
export function endingOf(action: Entry<'action'>, children: readonly Entry[]): Entry<'outcome'> | undefined {
  return children.findLast(
    (child): child is Entry<'outcome'> =>
      child.kind === 'outcome' && (child.basis !== 'imported' || action.basis === 'imported'),
  );
}

export function outcomeOf(action: Entry<'action'>, children: readonly Entry[]): Outcome {
  return endingOf(action, children)?.body.status ?? 'pending';
}
