import { undeclared } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import type { Body, Entry, Payloads } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import type { Name } from '../model/names.js';
import { basisUnder } from './context.js';
import { appendGrant, type Granted, repeatGrant, settleTerms } from './granting.js';
import { contractInForce, type InForce } from './in-force.js';
import { findPerson, humanOf, meetPerson } from './people.js';
import { type Denied, refuse, repeatRefusal } from './refusals.js';
import { chainOf, standingDenial } from './standing.js';
import { type Caller, mintToken, tokenDigest } from './tokens.js';

export interface RunRequest {
  readonly id: Id;
  /** With a grant's token these come from the grant, and may only repeat it. */
  readonly person?: string;
  readonly agent?: string;
  readonly sender?: string;
  readonly channel?: string;
  readonly trace?: string;
  readonly payloads: Payloads;
}

/** A trigger, delegation or handoff, beneath which an agent may now work. */
export interface Opened {
  readonly status: 'opened';
  readonly id: Id;
  /** The grant that was made for it, if one was. */
  readonly grant?: Granted;
  /** The standing grant under which a run was opened, if it was. */
  readonly standing?: { readonly id: Id; readonly agent: Name };
  /** Of a run under a contract: the token that is bound to it. */
  readonly token?: string;
}

export async function openRun(transaction: Transaction, caller: Caller, request: RunRequest): Promise<Opened | Denied> {
  if (caller.run !== undefined) {
    throw new CustodyError('forbidden', 'This token is bound to one run, and cannot open another.');
  }
  const copy = await transaction.get(request.id);
  if (copy) return repeat(transaction, caller, copy, request);
  const inForce = await contractInForce(transaction);
  if (caller.grant) return openUnderGrant(transaction, caller, caller.grant, request, inForce);

  const { id, agent, payloads } = request;
  if (request.sender !== undefined) {
    throw new CustodyError(
      'invalid-input',
      "A sender goes with a grant's token. Without one, name them as the person.",
    );
  }
  if (request.person === undefined || agent === undefined) {
    throw new CustodyError('invalid-input', "A run needs a person and an agent, or a grant's token.");
  }
  const person = await meetPerson(transaction, request.person, 'reported');
  const refusing = { id, request: 'run', actor: { type: 'person', id: person }, payloads } as const;
  if (!inForce) {
    const name = transaction.name(agent, 'reported');
    const denial = await standingDenial(transaction, { person, chain: [], agent: name });
    return denial
      ? refuse(transaction, { ...refusing, inForce }, denial)
      : begin(transaction, request, { person, agent: name });
  }

  const terms = await settleTerms(transaction, { person, chain: [] }, { agent }, { ...refusing, inForce });
  if ('status' in terms) return terms;
  const grant = transaction.newId();
  const opened = begin(transaction, request, { person, agent: terms.agent, grant, inForce });
  const granted = appendGrant(transaction, caller, { id: grant, run: id, parent: id }, { ...terms, person });
  return { ...opened, grant: granted, token: granted.token };
}

/** The token that is bound to a run, for the holder of the standing token that opened it. */
export function tokenOfRun(view: View, caller: Caller, { id, body }: Entry<'trigger'>): string | undefined {
  const token = mintToken(view, id, caller);
  return tokenDigest(token) === body.token ? token : undefined;
}

async function openUnderGrant(
  transaction: Transaction,
  caller: Caller,
  grant: Entry<'grant'>,
  request: RunRequest,
  inForce: InForce | undefined,
): Promise<Opened | Denied> {
  await refuseImpersonation(transaction, grant, request);
  const { person, agent } = grant.body;
  const sender = request.sender === undefined ? undefined : await meetPerson(transaction, request.sender, 'reported');
  const denial =
    (await standingDenial(transaction, { person, chain: await chainOf(transaction, grant.id) })) ??
    (sender && (await standingDenial(transaction, { person: sender, chain: [] })));
  if (!denial) {
    const token = mintToken(transaction, request.id, caller);
    const bound = { token: tokenDigest(token), madeWith: caller.issuer };
    const opened = begin(transaction, request, { person, agent, sender, grant: grant.id, inForce, ...bound });
    return { ...opened, standing: standingOf(grant), token };
  }
  const { id, payloads } = request;
  return refuse(
    transaction,
    { id, request: 'run', actor: { type: 'agent', id: agent }, grant: grant.id, inForce, payloads },
    denial,
  );
}

function standingOf({ id, body }: Entry<'grant'>): Opened['standing'] {
  return { id, agent: body.agent };
}

async function refuseImpersonation(view: View, { body }: Entry<'grant'>, { person, agent }: RunRequest): Promise<void> {
  if (agent !== undefined && agent !== body.agent && undeclared(agent, view.digest) !== body.agent) {
    throw new CustodyError('forbidden', `This token is not the agent "${agent}"'s.`);
  }
  if (
    person !== undefined &&
    !(await humanOf(view, body.person)).ids.includes((await findPerson(view, person)) as Id)
  ) {
    throw new CustodyError('forbidden', `This token's grant was not made for "${person}".`);
  }
}

function begin(
  transaction: Transaction,
  { id, channel, trace, payloads }: RunRequest,
  { grant, inForce, ...named }: Body<'trigger'> & { person: Id; grant?: Id; inForce?: InForce },
): Opened {
  const body = { ...named, trace, channel: channel && transaction.name(channel, 'reported') };
  const actor = { type: 'person', id: named.person } as const;
  transaction.append({ kind: 'trigger', id, run: id, basis: basisUnder(inForce), actor, grant, body, payloads });
  return { status: 'opened', id };
}

async function repeat(view: View, caller: Caller, copy: Entry, request: RunRequest): Promise<Opened | Denied> {
  const isCallers = copy.grant === caller.grant?.id && copy.basis !== 'imported';
  if (isCallers && copy.kind === 'refusal' && copy.body.request === 'run') return repeatRefusal(view, copy);
  if (isCallers && copy.kind === 'trigger') {
    const standing = caller.grant && standingOf(caller.grant);
    return { status: 'opened', id: copy.id, standing, token: tokenOfRun(view, caller, copy) };
  }
  if (copy.kind === 'trigger' && copy.grant) {
    const grant = await repeatGrant(view, caller, copy.grant, request);
    return { status: 'opened', id: copy.id, grant, token: grant.token };
  }
  throw new CustodyError('conflict', `The id ${copy.id} belongs to another request. Give each request its own.`);
}
