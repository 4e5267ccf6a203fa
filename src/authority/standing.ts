import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import { type Entry, isKind } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { idOfName, isOpaqueName, type Name } from '../model/names.js';
import type { Denial } from '../model/reasons.js';
import { disabling } from './enrolment.js';
import { humanOf, nameOf } from './people.js';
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

/** All on which a request's authority rests. */
export interface Authority {
  readonly person: Id;
  readonly chain: GrantChain;
  readonly run?: Entry<'trigger'>;
  /** An agent that is to act without a grant in the chain: one about to get its first, or one with no contract. */
  readonly agent?: Name;
}

/** Why nothing may be done on this authority, whatever it is. This holds even where the gate only observes. */
export async function standingDenial(
  view: View & Partial<Pick<Transaction, 'unknownKind'>>,
  authority: Authority,
): Promise<Denial | undefined> {
  const { chain } = authority;
  if (view.unknownKind !== undefined) {
    const message = `The ledger holds "${view.unknownKind}" entries, which a newer Custody wrote. Upgrade this one.`;
    return { reason: 'unknown-kind', message };
  }
  for (const [subject, since] of subjectsOf(authority)) {
    const order = await orderAgainst(view, subject, since);
    if (order) return denialFrom(view, order);
  }
  if (await disablingOf(view, authority)) {
    return { reason: 'person-disabled', message: 'The person on whose behalf this agent acts was disabled.' };
  }
  const expired = chain.find(({ body }) => view.now >= body.expires);
  if (!expired) return undefined;
  return {
    reason: 'grant-expired',
    message: `The grant ${expired.id} expired at ${new Date(expired.body.expires).toISOString()}.`,
  };
}

/** Whether something that it rests on was revoked or has expired, so that no resumption would restore it. */
export async function hasEnded(view: View, authority: Authority): Promise<boolean> {
  if (authority.chain.some(({ body }) => view.now >= body.expires)) return true;
  for (const [subject, since] of subjectsOf(authority)) {
    if ((await orderAgainst(view, subject, since))?.kind === 'revocation') return true;
  }
  return (await disablingOf(view, authority))?.kind === 'revocation';
}

/** All that an order can name to bar this authority, each with the position from which its authority dates. */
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

async function denialFrom(
  view: View,
  { kind, time, body: { subject } }: Entry<'revocation' | 'suspension'>,
): Promise<Denial> {
  const when = new Date(time).toISOString();
  if (subject.type === 'tenant') {
    return {
      reason: 'stopped',
      message: `Everything was stopped at ${when}. A person can lift that with \`custody resume --all\`.`,
    };
  }
  const { id = '' } = subject;
  const name = isOpaqueName(id) ? await nameOf(view, idOfName(id)) : id;
  const what = `The ${subject.type} ${name}`;
  if (kind === 'revocation') return { reason: 'revoked', message: `${what} was revoked at ${when}.` };
  const resume = `custody resume ${subject.type === 'agent' ? '--agent ' : ''}${name}`;
  return {
    reason: 'suspended',
    message: `${what} was suspended at ${when}. A person can lift that with \`${resume}\`.`,
  };
}
