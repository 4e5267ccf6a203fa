import { nameAmong, type RunContext, type Whereabouts } from '../authority/context.js';
import type { Transaction } from '../ledger/transaction.js';
import type { Basis, Body, Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { Keys } from './index-gate.js';
import type { Audit, Verdict } from './verdict.js';

export interface Proposal extends Whereabouts {
  readonly id: Id;
  readonly tool: string;
  readonly arguments: Json;
  /** The arguments without their credentials. They are what is stored, unless the exact ones will be needed again. */
  readonly redacted: Json;
  readonly confidence?: number;
  readonly causes?: readonly Id[];
  readonly attempt?: number;
  /** Picks up the grant's identical call that is still held, if there is one, in place of making another. */
  readonly rejoin?: boolean;
  /** The caller has no way to run the tool itself. */
  readonly committerOnly?: boolean;
  readonly audit: Audit;
  /** What a search of the run found, if the policies ask. */
  readonly untrustedDestination?: boolean;
}

interface Judged extends Pick<Body<'action'>, 'executor' | 'expires'> {
  readonly basis: Basis;
  readonly verdict?: Verdict;
  readonly keys?: Keys;
}

export function appendAction(
  transaction: Transaction,
  { links, inForce }: RunContext,
  proposal: Proposal,
  { basis, verdict, executor, expires, keys }: Judged,
): Entry<'action'> {
  const { id, causes, attempt } = proposal;
  const tool = nameAmong(transaction, inForce?.contract.tools, proposal.tool);
  const { reason, rule, risk } = verdict ?? {};
  return transaction.append({
    ...{ ...links, kind: 'action', id, basis, causes, attempt },
    body: { tool, contract: inForce?.entry.id, verdict: verdict?.verdict, reason, rule, risk, executor, expires },
    payloads: {
      // What a person approves, and what the committer runs, must be the call itself.
      arguments: expires === undefined ? proposal.redacted : proposal.arguments,
      message: verdict && 'message' in verdict ? verdict.message : undefined,
      keys,
    },
  });
}
