import { contextOf, earlierCopy, type Whereabouts } from '../authority/context.js';
import { standingDenial } from '../authority/standing.js';
import type { Caller } from '../authority/tokens.js';
import type { Transaction } from '../ledger/transaction.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import { actionOf, type Progress, progressOf } from './actions.js';
import { admittedAgain } from './admit.js';

/** A read is recorded as an action of this name, so that whatever looks at tools' results sees what was read too. */
export const READ = 'resources/read';

export interface Read extends Whereabouts {
  readonly id: Id;
  /** What is to be read, without its credentials. */
  readonly arguments: Json;
}

/** The contract has no say in a read, so one that goes ahead is only `reported`. Its authority must still stand. */
export async function beginRead(transaction: Transaction, caller: Caller, read: Read): Promise<Progress> {
  const context = await contextOf(transaction, caller, read);
  const { id } = read;
  const tool = transaction.name(READ, 'reported');
  const copy = await earlierCopy(transaction, id, ['action'], context.links);
  if (copy) {
    if (copy.body.tool !== tool) throw new CustodyError('conflict', `The id ${id} was used for a tool call.`);
    const action = await actionOf(transaction, copy);
    return copy.basis === 'reported' ? admittedAgain(transaction, context, action) : progressOf(transaction, action);
  }

  const denial = await standingDenial(transaction, context);
  transaction.append({
    ...{ ...context.links, kind: 'action', id, basis: denial ? 'enforced' : 'reported' },
    body: { tool, verdict: denial && 'denied', reason: denial?.reason },
    payloads: { arguments: read.arguments, message: denial?.message },
  });
  return denial ? { status: 'denied', id, ...denial } : { status: 'admitted', id };
}
