import { z } from 'zod';
import { memberOf } from '../authority/enrolment.js';
import { humanOf, requirePerson, shownName } from '../authority/people.js';
import { restrict, restrictionOn } from '../authority/restrictions.js';
import * as tokens from '../authority/tokens.js';
import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { View } from '../ledger/view.js';
import type { Body, Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { TOKEN_ROLES } from '../model/kinds/authority.js';
import { limits } from '../model/limits.js';
import { findEntry } from '../steps/find.js';
import { id, lifeMs, name, reference, requestId } from './fields.js';
import { operation } from './operation.js';
import { pageOf } from './paging.js';

const issued = z
  .object({ id, token: z.string().describe('Shown this once.'), role: z.enum(TOKEN_ROLES), expires: z.iso.datetime() })
  .meta({ id: 'Token' });

export const issueToken = operation({
  method: 'POST',
  path: '/v1/tokens',
  summary: "Issue a token. An agent's comes with its grant",
  roles: ['admin'],
  input: z.strictObject({
    id: requestId,
    role: z.enum(TOKEN_ROLES).exclude(['agent']),
    person: name.optional().describe("Whose it is. An approver's must have one."),
    expiresInMs: lifeMs.default(limits.tokenLifeMs).describe('The default is 90 days.'),
  }),
  output: issued,
  handle: ({ id, role, person: named, expiresInMs }, call) =>
    call.transact(async (transaction, caller) => {
      if (role === 'approver' && named === undefined)
        throw new CustodyError('invalid-input', "An approver's token needs its person.");
      const person = named === undefined ? undefined : await requirePerson(transaction, named);
      await refuseOutlastingSignIn(transaction, caller, { role, person });
      const copy = await tokens.issuedBefore(
        transaction,
        id,
        caller,
        ({ time, body }) => body.role === role && body.person === person && body.expires === time + expiresInMs,
      );
      if (copy) return withTerms(transaction, copy);
      if (person && (await memberOf(transaction, person)).isDisabled)
        throw new CustodyError('conflict', `"${named}" is disabled.`);
      const terms = { role, person, expires: transaction.now + expiresInMs };
      return withTerms(transaction, tokens.issueToken(transaction, terms, caller, id));
    }),
});

export const rotateToken = operation({
  method: 'POST',
  path: '/v1/tokens/{token}/rotation',
  summary: 'Revoke a token with all that it made, and issue another with the same powers and expiry',
  roles: ['admin'],
  input: z.strictObject({
    id: requestId,
    token: reference.describe("The token's id. A grant's first token has the id of the grant."),
  }),
  output: issued,
  async handle({ id, token }, call) {
    await call.caller();
    const old = await findEntry(call.ledger, token, 'token', ['token', 'grant']);
    return call.transact(async (transaction, caller) => {
      if (old.kind === 'token' && old.body.groupRoles) {
        throw new CustodyError(
          'conflict',
          "A sign-in's token cannot be rotated. Revoke it, and have them sign in again.",
        );
      }
      if (old.kind === 'token') await refuseOutlastingSignIn(transaction, caller, old.body);
      const { revocation } = await restrictionOn(transaction, { type: 'token', id: old.id });
      // A rotation is its two entries, side by side.
      const copy = await tokens.issuedBefore(transaction, id, caller, ({ seq }) => seq - 1 === revocation?.seq);
      if (copy) return withTerms(transaction, copy);
      await tokens.refuseVoid(transaction, old).catch((error: unknown) => {
        throw error instanceof CustodyError && error.code === 'unauthenticated'
          ? new CustodyError('conflict', error.message)
          : error;
      });
      await restrict(transaction, 'revocation', {
        subject: { type: 'token', id: old.id },
        actor: tokens.actorFor(caller),
      });
      const terms = await termsAfter(transaction, old, caller);
      return withTerms(transaction, tokens.issueToken(transaction, terms, caller, id));
    });
  },
});

/** An admin by sign-in could otherwise keep that power, or a way in of their own, after leaving the group. */
async function refuseOutlastingSignIn(
  view: View,
  caller: tokens.Caller,
  { role, person }: Pick<Body<'token'>, 'role' | 'person'>,
): Promise<void> {
  if (!caller.signIn) return;
  const { ids } = await humanOf(view, caller.person as Id);
  if (role !== 'admin' && !ids.includes(person as Id)) return;
  throw new CustodyError(
    'forbidden',
    "A company sign-in cannot make an admin's token, or one for its own person, since that would outlast it. Issue it on the store itself.",
  );
}

/** The terms of the token that replaces `old`. */
async function termsAfter(
  view: View,
  old: Entry<'token' | 'grant'>,
  { issuer }: tokens.Caller,
): Promise<Omit<Body<'token'>, 'token'>> {
  if (old.kind === 'grant') return { role: 'agent', grant: old.id };
  const { role, person, grant, expires, madeWith } = old.body;
  // The rotation may void the very token that asks for it, and the new one must not go with that.
  const isOwn = (await tokens.lineageOf(view, issuer)).includes(old.id);
  return {
    ...{ role, person, grant, madeWith: isOwn ? madeWith : issuer },
    expires: grant ? expires : (expires ?? view.now + limits.tokenLifeMs),
  };
}

/** An agent's token lasts as long as its grant. */
async function withTerms(view: View, made: { id: Id; token: string }): Promise<z.output<typeof issued>> {
  const entry = (await view.get(made.id)) as Entry<'token'>;
  const { expires = 0 } = ((await grantOf(view, entry)) ?? entry).body;
  return { ...made, role: entry.body.role, expires: new Date(expires).toISOString() };
}

const PAGE = 200;

const issuedToken = z
  .object({
    id,
    name: z.string().describe('Its person or agent, or else its role.'),
    role: z.enum(TOKEN_ROLES),
    grant: id.optional(),
    issued: z.iso.datetime(),
    expires: z.iso.datetime().optional(),
    state: z.enum(['active', 'expired', 'revoked']),
  })
  .meta({ id: 'IssuedToken' });

export const listTokens = operation({
  method: 'GET',
  path: '/v1/tokens',
  summary: "A page of the tokens, oldest first, without their secrets. A grant's first token is listed as the grant",
  roles: ['viewer', 'admin'],
  input: z.strictObject({ after: id.optional().describe('The `next` of the page before.') }),
  output: z.object({ tokens: z.array(issuedToken), next: id.optional().describe('Present if there may be more.') }),
  async handle({ after }, { ledger }) {
    const { entries, next } = await pageOf<'token'>(ledger, ofKind('token'), after, PAGE);
    return { tokens: await Promise.all(entries.map((entry) => describeToken(ledger, entry))), next };
  },
});

export const getToken = operation({
  method: 'GET',
  path: '/v1/tokens/{token}',
  summary: 'One token, without its secret',
  roles: ['viewer', 'admin'],
  input: z.strictObject({ token: reference }),
  output: issuedToken,
  handle: async ({ token }, { ledger }) =>
    describeToken(ledger, await findEntry(ledger, token, 'token', ['token', 'grant'])),
});

async function describeToken(ledger: Ledger, issuer: Entry<'token' | 'grant'>): Promise<z.output<typeof issuedToken>> {
  const grant = issuer.kind === 'grant' ? issuer : await grantOf(ledger, issuer);
  const role = issuer.kind === 'grant' ? 'agent' : issuer.body.role;
  const { person, expires } = (grant ?? issuer).body;
  const agent = grant && (await ledger.spell([grant.body.agent])).get(grant.body.agent);
  const isExpired = expires !== undefined && ledger.now >= expires;
  return {
    id: issuer.id,
    name: agent ?? (person ? await shownName(ledger, person) : role),
    role,
    grant: grant?.id,
    issued: new Date(issuer.time).toISOString(),
    expires: expires === undefined ? undefined : new Date(expires).toISOString(),
    state: isExpired ? 'expired' : await tokens.refuseVoid(ledger, issuer).then(() => 'active' as const, revoked),
  };
}

async function grantOf(view: View, { body }: Entry<'token'>): Promise<Entry<'grant'> | undefined> {
  return body.grant === undefined ? undefined : ((await view.get(body.grant)) as Entry<'grant'>);
}

function revoked(error: unknown): 'revoked' {
  if (error instanceof CustodyError && error.code === 'unauthenticated') return 'revoked';
  throw error;
}
