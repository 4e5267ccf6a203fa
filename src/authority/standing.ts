import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import { type Entry, isKind } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { idOfName, isOpaqueName, type Name } from '../model/names.js';
import type { Denial } from '../model/reasons.js';
import { disabling } from './enrolment.js';
import { humanOf, nameOf } from './people.js';
import { NO_CONTEXT } from './refusals.js';
import { orderAgainst, orderIn, type Restriction, restrictionOn, type Subject, TENANT } from './restrictions.js';
import { type Closed, closedFor } from './run-end.js';
import { lastRevokedToken, revocationBehind } from './tokens.js';

const NOW = Number.POSITIVE_INFINITY;

/** A grant and those above it, the person's own first. */
export type GrantChain = readonly Entry<'grant'>[];

export async function chainOf(view: View, grant: Id | undefined): Promise<GrantChain> {
  const chain: Entry<'grant'>[] = [];
  for (let id = grant; id !== undefined; id = chain.at(-1)?.grant) {
    const entry = await view.get(id);
    if (!isKind(entry, 'grant') || entry.seq >= (chain.at(-1)?.seq ?? Number.POSITIVE_INFINITY)) {
      throw new CustodyError('tampered', `The grant ${id} is not in the ledger. Run \`custody verify\`.`);
    }
    chain.push(entry);
  }
  return chain.reverse();
}

/** The person, grants and run on which a request rests. */
export interface Authority {
  readonly person: Id;
  readonly chain: GrantChain;
  readonly run?: Entry<'trigger'>;
  /** An agent that is to act without a grant in the chain: one about to get its first, or one with no contract. */
  readonly agent?: Name;
  /** The position of the call, if it was proposed earlier and has waited. */
  readonly proposed?: number;
}

/** The facts for the gate's first step, which also governs opening a run, delegating and shared memory. */
export interface Standing {
  readonly now: number;
  readonly chain: GrantChain;
  /** There is a contract, and the agent acts without a grant. */
  readonly lacksGrant?: boolean;
  /** A kind of entry in the ledger that this version does not know. */
  readonly unknownKind?: string;
  /** A stop, revocation or suspension in force, with the name of its subject. */
  readonly order?: { readonly entry: Entry<'revocation' | 'suspension'>; readonly name: string };
  readonly isPersonDisabled?: boolean;
  /** Set if the run is over for this agent. */
  readonly closed?: Closed;
}

export async function standingOf(
  view: View & Partial<Pick<Transaction, 'unknownKind' | 'requireSound'>>,
  authority: Authority,
  { needsGrant = false } = {},
): Promise<Standing> {
  view.requireSound?.();
  const { chain, run, proposed } = authority;
  return {
    now: view.now,
    chain,
    lacksGrant: needsGrant && chain.length === 0,
    unknownKind: view.unknownKind,
    order: await firstOrderAgainst(view, authority),
    isPersonDisabled: (await disablingOf(view, authority)) !== undefined,
    // A call that was waiting when its run ended has its own expiry.
    closed: run && chain.length > 0 && proposed === undefined ? await closedFor(view, run.id, chain) : undefined,
  };
}

/** Why nothing at all may be done under this authority. This holds even where the gate only observes. */
export function checkStanding({
  now,
  chain,
  lacksGrant,
  unknownKind,
  order,
  isPersonDisabled,
  closed,
}: Standing): Denial | undefined {
  if (lacksGrant) return NO_CONTEXT;
  if (unknownKind !== undefined) {
    const message = `The ledger holds "${unknownKind}" entries, which a newer Custody wrote. Upgrade this one.`;
    return { reason: 'unknown-kind', message };
  }
  if (order) return denialFrom(order.entry, order.name);
  if (isPersonDisabled) {
    return { reason: 'person-disabled', message: 'The person on whose behalf this agent acts was disabled.' };
  }
  const expired = chain.find(({ body }) => now >= body.expires);
  if (!expired) return closed && runEnded(closed);
  return {
    reason: 'grant-expired',
    message: `The grant ${expired.id} expired at ${new Date(expired.body.expires).toISOString()}.`,
  };
}

function runEnded({ time, wasLeftOpen }: Closed): Denial {
  const when = new Date(time).toISOString();
  const message = wasLeftOpen
    ? `The run has ended, and stayed open for this work until ${when}. Open a new run, or raise runs.stayOpen.`
    : `The run ended at ${when}, and its authority with it. Open a new run.`;
  return { reason: 'run-ended', message };
}

export async function standingDenial(view: View, authority: Authority): Promise<Denial | undefined> {
  return checkStanding(await standingOf(view, authority));
}

/** The denial that would remain if every stop and suspension were lifted. */
export async function lastingDenial(view: View, authority: Authority): Promise<Denial | undefined> {
  const standing = await standingOf(view, authority);
  const order = standing.order && (await firstOrderAgainst(view, authority, 'revocation'));
  return checkStanding({ ...standing, unknownKind: undefined, order });
}

/** Whether something that it rests on was revoked or has expired, so that no resumption would restore it. */
export async function hasEnded(view: View, authority: Authority): Promise<boolean> {
  if (authority.chain.some(({ body }) => view.now >= body.expires)) return true;
  if (await revokedToken(view, authority)) return true;
  for (const [subject, since] of subjectsOf(authority)) {
    if ((await orderAgainst(view, subject, since))?.kind === 'revocation') return true;
  }
  return (await disablingOf(view, authority))?.kind === 'revocation';
}

/** The tenant, run, agents and grants whose revocation would block the request, each with the position it dates from. */
function subjectsOf({ chain, run, agent }: Authority): [Subject, since: number][] {
  const subjects: [Subject, since: number][] = [[TENANT, NOW]];
  if (run) subjects.push([{ type: 'run', id: run.id }, run.seq]);
  if (agent) subjects.push([{ type: 'agent', id: agent }, NOW]);
  for (const { id, seq, body } of chain)
    subjects.push([{ type: 'grant', id }, seq], [{ type: 'agent', id: body.agent }, seq]);
  return subjects;
}

/** The revocation of a token that made one of the grants, opened the run or proposed the call. */
async function revokedToken(
  view: View,
  { chain, run, proposed = NOW }: Authority,
): Promise<Entry<'revocation'> | undefined> {
  for (const [at, { id, body, run: boundTo }] of chain.entries()) {
    // A grant's tokens replace one another, so whatever was made under it before a revocation was a revoked token's.
    const opened = boundTo === undefined && run?.grant === id ? run.seq : undefined;
    const made = opened ?? chain[at + 1]?.seq ?? proposed;
    const revocation = await lastRevokedToken(view, id);
    const found =
      revocation && revocation.seq > made ? revocation : body.madeWith && (await revocationBehind(view, body.madeWith));
    if (found) return found;
  }
  return run?.body.madeWith === undefined ? undefined : revocationBehind(view, run.body.madeWith);
}

async function disablingOf(view: View, { person, chain, run }: Authority): Promise<Restriction['block']> {
  return disabling(view, await humanOf(view, person), (chain[0] ?? run)?.seq ?? NOW);
}

async function firstOrderAgainst(view: View, authority: Authority, only?: 'revocation'): Promise<Standing['order']> {
  const revocation = await revokedToken(view, authority);
  if (revocation) return { entry: revocation, name: revocation.body.subject.id as Id };
  for (const [subject, since] of subjectsOf(authority)) {
    const entry = orderIn(await restrictionOn(view, subject), since);
    if (!entry || (only && entry.kind !== only)) continue;
    const { id = '' } = entry.body.subject;
    return { entry, name: isOpaqueName(id) ? await nameOf(view, idOfName(id)) : id };
  }
  return undefined;
}

function denialFrom({ kind, time, body }: Entry<'revocation' | 'suspension'>, name: string): Denial {
  const { subject } = body;
  const when = new Date(time).toISOString();
  if (subject.type === 'tenant') {
    return {
      reason: 'stopped',
      message: `Everything was stopped at ${when}. A person can lift that with \`custody resume --all\`.`,
    };
  }
  const what = `The ${subject.type} ${name}`;
  if (subject.type === 'token') {
    return { reason: 'revoked', message: `${what} was revoked or rotated at ${when}, which ended all that it made.` };
  }
  if (kind === 'revocation') return { reason: 'revoked', message: `${what} was revoked at ${when}.` };
  const resume = `custody resume ${subject.type === 'agent' ? '--agent ' : ''}${name}`;
  return {
    reason: 'suspended',
    message: `${what} was suspended at ${when}. A person can lift that with \`${resume}\`.`,
  };
}
