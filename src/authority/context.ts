import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import { type Actor, type Basis, type Entry, isKind } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import type { Name } from '../model/names.js';
import type { Denial } from '../model/reasons.js';
import { contractInForce, type InForce } from './in-force.js';
import { type Authority, chainOf, checkStanding, type GrantChain, standingOf } from './standing.js';
import type { Caller } from './tokens.js';

/** The run and step that a request names. */
export interface Whereabouts {
  /** A grant that is bound to a run needs none. */
  readonly run?: Id;
  /** The delegation or handoff beneath which it acts. It counts only without a token: a grant knows its own. */
  readonly parent?: Id;
}

/** A request's run, authority and contract, as its token and the ledger show them. */
export interface RunContext extends Authority {
  readonly run: Entry<'trigger'>;
  /** Empty where the caller has no grant. */
  readonly chain: GrantChain;
  readonly inForce?: InForce;
  /** The fields of any entry that the agent makes here. */
  readonly links: {
    readonly run: Id;
    readonly parent: Id;
    readonly actor: Actor & { type: 'agent' };
    readonly grant?: Id;
  };
}

export async function contextOf(view: View, caller: Caller, whereabouts: Whereabouts): Promise<RunContext> {
  const { grant } = caller;
  const run = await runOf(view, whereabouts.run ?? caller.run);
  if (caller.run !== undefined && caller.run !== run.id) {
    throw new CustodyError('forbidden', `This token has no part in the run ${run.id}.`);
  }
  const { parent, agent } = grant
    ? placeOfGrant(grant, run)
    : await placeOfStep(view, whereabouts.parent ?? run.id, run);
  return contextWith(view, run, { run: run.id, parent, actor: { type: 'agent', id: agent }, grant: grant?.id });
}

/** The context in which an earlier entry was made, under the contract that is in force now. */
export async function contextAround(view: View, entry: Entry): Promise<RunContext> {
  const { run, parent, actor, grant } = entry;
  const links = { run, parent, actor, grant } as RunContext['links'];
  return { ...(await contextWith(view, await runOf(view, run), links)), proposed: entry.seq };
}

async function contextWith(view: View, run: Entry<'trigger'>, links: RunContext['links']): Promise<RunContext> {
  const chain = await chainOf(view, links.grant);
  const agent = links.grant === undefined ? links.actor?.id : undefined;
  return { run, person: run.body.person as Id, chain, agent, inForce: await contractInForce(view), links };
}

/** Why no call may start in this context, whatever it is. */
export async function contextDenial(view: View, context: RunContext): Promise<Denial | undefined> {
  return checkStanding(await standingOf(view, context, { needsGrant: context.inForce !== undefined }));
}

async function runOf(view: View, id: Id | undefined): Promise<Entry<'trigger'>> {
  if (id === undefined) throw new CustodyError('invalid-input', 'Name the run. A standing grant must open one first.');
  const run = await view.get(id);
  if (isKind(run, 'trigger') && run.basis !== 'imported') return run;
  throw new CustodyError('not-found', `No run with the id ${id} was opened here.`);
}

function placeOfGrant(grant: Entry<'grant'>, run: Entry<'trigger'>): { parent: Id; agent: Name } {
  if (grant.run === run.id || run.grant === grant.id)
    return { parent: grant.parent ?? run.id, agent: grant.body.agent };
  throw new CustodyError('forbidden', `This token's grant has no part in the run ${run.id}.`);
}

async function placeOfStep(view: View, parent: Id, run: Entry<'trigger'>): Promise<{ parent: Id; agent: Name }> {
  const step = await view.get(parent);
  const isLink = step?.kind === 'trigger' || step?.kind === 'delegation' || step?.kind === 'handoff';
  if (isLink && step.run === run.id && step.body.agent) return { parent, agent: step.body.agent };
  throw new CustodyError('not-found', `The run ${run.id} has no delegation or handoff with the id ${parent}.`);
}

/** How Custody knows of what the gate passes under this contract. */
export function basisUnder(inForce: InForce | undefined): Basis {
  if (!inForce) return 'reported';
  return inForce.contract.mode === 'observe' ? 'observed' : 'enforced';
}

/** The name itself if the contract declares it, and otherwise its opaque id. */
export function nameAmong(
  transaction: Transaction,
  declared: ReadonlyMap<string, unknown> | undefined,
  text: string,
): Name {
  return declared?.has(text) ? text : transaction.name(text, 'reported');
}

/**
 * The entry that an earlier copy of this request made, if there was one: a request's id is its idempotency key.
 * An id that belongs to something else is refused.
 */
export async function earlierCopy<K extends Entry['kind']>(
  view: View,
  id: Id,
  kinds: readonly K[],
  { run, parent, grant }: Partial<RunContext['links']>,
): Promise<Entry<K> | undefined> {
  const entry = await view.get(id);
  if (!entry) return undefined;
  const isHere = entry.parent === parent && entry.grant === grant && (run === undefined || entry.run === run);
  if (isHere && entry.basis !== 'imported' && kinds.includes(entry.kind as K)) return entry as Entry<K>;
  throw new CustodyError('conflict', `The id ${id} belongs to another request. Give each request its own.`);
}
