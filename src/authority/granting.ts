import { undeclared } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import type { Draft, Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { earlierCopy, nameAmong } from './context.js';
import { memberOf } from './enrolment.js';
import { type InForce, requireContract } from './in-force.js';
import { type GrantRequest, narrow, type Terms } from './narrowing.js';
import { findPerson, requirePerson } from './people.js';
import { type Denied, type Refusing, refuse, refuseBreach, repeatRefusal } from './refusals.js';
import { agentKey } from './restrictions.js';
import { type Authority, chainOf, standingDenial } from './standing.js';
import { actorFor, type Caller, mintToken, tokenDigest } from './tokens.js';

/** A grant as its holder sees it. The token is shown this once. */
export interface Granted {
  readonly id: Id;
  readonly token: string;
  readonly tools: readonly string[];
  /** RFC 3339. */
  readonly expires: string;
}

/** The terms on which the agent may be given a grant on this authority, or the recorded refusal. */
export async function settleTerms(
  transaction: Transaction,
  authority: Authority,
  request: GrantRequest,
  refusing: Refusing & { readonly inForce: InForce },
): Promise<Terms | Denied> {
  const { contract } = refusing.inForce;
  const agent = nameAmong(transaction, contract.agents, request.agent);
  const barred = await standingDenial(transaction, { ...authority, agent });
  if (barred) return refuse(transaction, refusing, barred);
  const above = {
    chain: authority.chain.map(({ body }) => body),
    roles: (await memberOf(transaction, authority.person)).roles,
  };
  const { terms, denial } = narrow(contract, above, request, transaction.now);
  return (denial && refuseBreach(transaction, refusing, denial)) ?? { ...terms, agent };
}

type Placing = Pick<Draft, 'run' | 'parent' | 'grant'> & { readonly id: Id };

export function appendGrant(
  transaction: Transaction,
  caller: Caller,
  placing: Placing,
  body: Omit<Entry<'grant'>['body'], 'token'>,
): Granted {
  const token = mintToken(transaction, placing.id, caller);
  const draft = { ...placing, basis: 'enforced', actor: actorFor(caller) } as const;
  return grantedFrom(
    transaction.append({
      ...draft,
      kind: 'grant',
      body: { ...body, token: tokenDigest(token), madeWith: caller.issuer },
    }),
    token,
  );
}

/** The same answer again, for the caller that first asked for the grant, and only if it asks for the same. */
export async function repeatGrant(view: View, caller: Caller, id: Id, asked: Asked): Promise<Granted> {
  const entry = (await view.get(id)) as Entry<'grant'>;
  const token = mintToken(view, id, caller);
  if (tokenDigest(token) === entry.body.token && (await answers(view, entry, asked))) return grantedFrom(entry, token);
  throw new CustodyError('conflict', 'That id belongs to another request. Give each request its own.');
}

type Asked = Partial<GrantRequest> & { readonly person?: string };

/** Whether the grant is for the same agent and person, and in no way wider than what is asked for now. */
async function answers(view: View, { time, body }: Entry<'grant'>, asked: Asked): Promise<boolean> {
  const isWithin = (held?: readonly string[], bound?: readonly string[]): boolean =>
    !bound || (held?.every((name) => bound.includes(name)) ?? false);
  const isCapped = ([name, max]: [string, number]): boolean =>
    body.budgets?.some((held) => held.budget === name && held.max <= max) ?? false;
  return (
    agentKey(body.agent, view.digest) === undeclared(asked.agent ?? '', view.digest) &&
    (asked.person === undefined || body.person === (await findPerson(view, asked.person))) &&
    body.expires - time <= (asked.expiresInMs ?? Number.POSITIVE_INFINITY) &&
    isWithin(body.tools, asked.tools) &&
    isWithin(body.dataClasses, asked.dataClasses) &&
    Object.entries(asked.budgets ?? {}).every(isCapped)
  );
}

function grantedFrom({ id, body }: Entry<'grant'>, token: string): Granted {
  return { id, token, tools: body.tools, expires: new Date(body.expires).toISOString() };
}

/** Standing authority: an admin's grant for a person, or the narrower one that a standing grant passes on. */
export async function grantStanding(
  transaction: Transaction,
  caller: Caller,
  request: GrantRequest & { readonly id: Id; readonly person?: string },
): Promise<({ status: 'granted' } & Granted) | Denied> {
  const { id, person: name, ...asked } = request;
  const above = caller.grant;
  if ((name === undefined) === (above === undefined)) {
    throw new CustodyError(
      above ? 'forbidden' : 'invalid-input',
      'An admin names the person of a grant; an agent can only pass on its own.',
    );
  }
  const copy = await earlierCopy(transaction, id, ['grant', 'refusal'], { grant: above?.id });
  if (copy?.kind === 'refusal') return repeatRefusal(transaction, copy);
  if (copy) return { status: 'granted', ...(await repeatGrant(transaction, caller, id, request)) };

  const person = above?.body.person ?? (await requirePerson(transaction, name as string));
  const links = { id, actor: actorFor(caller), grant: above?.id };
  const refusing = {
    ...links,
    request: 'delegation',
    inForce: await requireContract(transaction),
    payloads: { asked },
  } as const;
  const terms = await settleTerms(
    transaction,
    { person, chain: await chainOf(transaction, above?.id) },
    asked,
    refusing,
  );
  if ('status' in terms) return terms;
  return { status: 'granted', ...appendGrant(transaction, caller, links, { ...terms, person }) };
}
