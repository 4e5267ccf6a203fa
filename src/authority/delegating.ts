import { withMore } from '../ledger/prepared.js';
import type { Transaction } from '../ledger/transaction.js';
import type { Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Name } from '../model/names.js';
import { basisUnder, contextOf, earlierCopy, nameAmong, type Whereabouts } from './context.js';
import { appendGrant, repeatGrant, settleTerms } from './granting.js';
import type { GrantRequest } from './narrowing.js';
import { type Denied, NO_CONTEXT, refuse, repeatRefusal } from './refusals.js';
import type { Opened } from './runs.js';
import { standingDenial } from './standing.js';
import type { Caller } from './tokens.js';

export interface Passing extends Whereabouts {
  readonly kind: 'delegation' | 'handoff';
  readonly id: Id;
  readonly to: GrantRequest;
  /** Whether the receiver carries on beneath this entry, and so needs a grant. A delegate always does. */
  readonly continues: boolean;
  readonly causes?: readonly Id[];
  readonly attempt?: number;
  readonly payloads: Payloads;
}

/** Records a delegation or handoff and, under a contract, makes the receiver's narrower grant. */
export async function pass(transaction: Transaction, caller: Caller, passing: Passing): Promise<Opened | Denied> {
  const { kind, id, to, causes, attempt, payloads } = passing;
  const context = await contextOf(transaction, caller, passing);
  const { links, inForce, person } = context;
  const copy = await earlierCopy(transaction, id, [kind, 'refusal'], links);
  if (copy?.kind === 'refusal') return repeatRefusal(transaction, copy);
  if (copy)
    return {
      status: 'opened',
      id,
      grant: copy.body.grant ? await repeatGrant(transaction, caller, copy.body.grant, to) : undefined,
    };

  const refusing = { ...links, id, request: kind, inForce, payloads: withMore(payloads, { asked: { ...to } }) };
  const record = (agent: Name, tools: Name[] | undefined, grant?: Id): void => {
    const fields = { ...links, id, basis: basisUnder(inForce), causes, attempt, payloads };
    transaction.append(
      kind === 'handoff'
        ? { ...fields, kind, body: { agent, grant } }
        : { ...fields, kind, body: { agent, tools, grant } },
    );
  };
  if (inForce && !caller.grant) return refuse(transaction, refusing, NO_CONTEXT);
  if (!inForce || !passing.continues) {
    const denial = await standingDenial(transaction, context);
    if (denial) return refuse(transaction, refusing, denial);
    record(
      nameAmong(transaction, inForce?.contract.agents, to.agent),
      to.tools?.map((tool) => transaction.name(tool, 'reported')),
    );
    return { status: 'opened', id };
  }

  const terms = await settleTerms(transaction, context, to, { ...refusing, inForce });
  if ('status' in terms) return terms;
  const placing = { id: transaction.newId(), run: links.run, parent: id, grant: links.grant };
  record(terms.agent, terms.tools, placing.id);
  return { status: 'opened', id, grant: appendGrant(transaction, caller, placing, { ...terms, person }) };
}
