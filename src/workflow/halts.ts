import { type Order, restrictionOn } from '../authority/restrictions.js';
import type { View } from '../ledger/view.js';
import { CustodyError } from '../model/errors.js';
import { findOpening } from './opening.js';

/** Whoever halted a run that follows a plan, only a person resumes it, and says why. */
export async function refuseUnaccountable(view: View, { subject, actor, reason }: Order): Promise<void> {
  if (subject.type !== 'run' || !(await findOpening(view, subject.id as string))) return;
  if ((await restrictionOn(view, subject)).block?.kind !== 'suspension') return;
  if (actor.type !== 'person')
    throw new CustodyError(
      'forbidden',
      'Only a person can resume a workflow. Pass --as, or use a token that was issued to one.',
    );
  if (String(reason ?? '').trim() === '')
    throw new CustodyError('invalid-input', 'Say why the workflow may go on, with --reason.');
}
