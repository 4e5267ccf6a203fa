import { contextOf, earlierCopy, type Whereabouts } from '../authority/context.js';
import type { Transaction } from '../ledger/transaction.js';
import type { AgentContext } from '../memory/access.js';
import type { Entry, Kind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { requestId, whereabouts } from './fields.js';
import type { Call } from './operation.js';

/** What every request of an agent has. */
export const placed = { id: requestId, ...whereabouts };

/** An admin's token can record for any person and agent. Under a contract, only a grant's token can act. */
export const agentRoles = ['agent', 'admin'] as const;

/** Runs `work` under the lock, from where the caller really stands. `copy` is what an earlier try at the request made. */
export function asAgent<K extends Kind, T>(
  call: Call,
  request: Whereabouts & { readonly id: Id; readonly causes?: readonly Id[] },
  makes: K | undefined,
  work: (transaction: Transaction, at: AgentContext, copy: Entry<K> | undefined) => Promise<T>,
): Promise<T> {
  return call.transact(
    async (transaction, caller) => {
      const at = await contextOf(transaction, caller, request);
      return work(transaction, at, makes && (await earlierCopy(transaction, request.id, [makes], at.links)));
    },
    [request.id, request.run, ...(request.causes ?? [])],
  );
}
