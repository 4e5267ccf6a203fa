import { memberOf } from '../authority/enrolment.js';
import { findPerson, humanOf, requirePerson } from '../authority/people.js';
import type { Caller } from '../authority/tokens.js';
import type { View } from '../ledger/view.js';
import { type Actor, SYSTEM } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { name } from './fields.js';

export const as = name
  .optional()
  .describe("The person who does this. With a token it may only repeat the token's own person.");

/** Only a process that holds the data folder may say who is acting. A token acts as its own person, or as nobody. */
export async function actingPerson(view: View, caller: Caller, named: string | undefined): Promise<Id | undefined> {
  if (named === undefined) return caller.person;
  if (caller.role !== 'local') {
    // One answer whether or not the name is known, so that a token cannot learn who is in the ledger.
    const own = caller.person === undefined ? [] : (await humanOf(view, caller.person)).ids;
    const isOwn = own.includes((await findPerson(view, named)) as Id);
    if (!isOwn) throw new CustodyError('forbidden', `This token was not issued to "${named}".`);
  }
  const person = await requirePerson(view, named);
  if ((await memberOf(view, person)).isDisabled) throw new CustodyError('forbidden', `"${named}" is disabled.`);
  return person;
}

export function actorOf(person: Id | undefined): Actor {
  return person === undefined ? SYSTEM : { type: 'person', id: person };
}
