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
import { orderAgainst, type Restriction, type Subject, TENANT } from './restrictions.js';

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
}

export async function standingOf(
  view: View & Partial<Pick<Transaction, 'unknownKind'>>,
  authority: Authority,
  { needsGrant = false } = {},
): Promise<Standing> {
  const { chain } = authority;
  return {
    now: view.now,
    chain,
    lacksGrant: needsGrant && chain.length === 0,
    unknownKind: view.unknownKind,
    order: await firstOrderAgainst(view, authority),
    isPersonDisabled: (await disablingOf(view, authority)) !== undefined,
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
  if (!expired) return undefined;
  return {
    reason: 'grant-expired',
    message: `The grant ${expired.id} expired at ${new Date(expired.body.expires).toISOString()}.`,
  };
}

export async function standingDenial(view: View, authority: Authority): Promise<Denial | undefined> {
  return checkStanding(await standingOf(view, authority));
}

/** Whether something that it rests on was revoked or has expired, so that no resumption would restore it. */
export async function hasEnded(view: View, authority: Authority): Promise<boolean> {
  if (authority.chain.some(({ body }) => view.now >= body.expires)) return true;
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

async function disablingOf(view: View, { person, chain, run }: Authority): Promise<Restriction['block']> {
  return disabling(view, await humanOf(view, person), (chain[0] ?? run)?.seq ?? NOW);
}

async function firstOrderAgainst(view: View, authority: Authority): Promise<Standing['order']> {
  for (const [subject, since] of subjectsOf(authority)) {
    const entry = await orderAgainst(view, subject, since);
    if (!entry) continue;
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
  if (kind === 'revocation') return { reason: 'revoked', message: `${what} was revoked at ${when}.` };
  const resume = `custody resume ${subject.type === 'agent' ? '--agent ' : ''}${name}`;
  return {
    reason: 'suspended',
    message: `${what} was suspended at ${when}. A person can lift that with \`${resume}\`.`,
  };
}
