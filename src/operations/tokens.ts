import { z } from 'zod';
import { memberOf } from '../authority/enrolment.js';
import { requirePerson } from '../authority/people.js';
import { restrict, restrictionOn } from '../authority/restrictions.js';
import * as tokens from '../authority/tokens.js';
import { CustodyError } from '../model/errors.js';
import { TOKEN_ROLES } from '../model/kinds/authority.js';
import { findEntry } from '../steps/find.js';
import { id, lifeMs, name, reference, requestId } from './fields.js';
import { operation } from './operation.js';

const issued = z
  .object({ id, token: z.string().describe('Shown this once.'), role: z.enum(TOKEN_ROLES) })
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
    expiresInMs: lifeMs.optional(),
  }),
  output: issued,
  handle: ({ id, role, person: named, expiresInMs }, call) =>
    call.transact(async (transaction, caller) => {
      if (role === 'approver' && named === undefined)
        throw new CustodyError('invalid-input', "An approver's token needs its person.");
      const person = named === undefined ? undefined : await requirePerson(transaction, named);
      const endFrom = (time: number): number | undefined => expiresInMs && time + expiresInMs;
      const copy = await tokens.issuedBefore(
        transaction,
        id,
        caller,
        ({ time, body }) => body.role === role && body.person === person && body.expires === endFrom(time),
      );
      if (copy) return copy;
      if (person && (await memberOf(transaction, person)).isDisabled)
        throw new CustodyError('conflict', `"${named}" is disabled.`);
      return {
        ...tokens.issueToken(transaction, { role, person, expires: endFrom(transaction.now) }, caller, id),
        role,
      };
    }),
});

export const rotateToken = operation({
  method: 'POST',
  path: '/v1/tokens/{token}/rotation',
  summary: 'Revoke a token, and issue another with the same powers and expiry',
  roles: ['admin'],
  input: z.strictObject({
    id: requestId,
    token: reference.describe("The token's id. A grant's first token has the id of the grant."),
  }),
  output: issued,
  async handle({ id, token }, call) {
    await call.caller();
    const old = await findEntry(call.ledger, token, 'token', ['token', 'grant']);
    const { token: _, ...terms } =
      old.kind === 'token' ? old.body : { role: 'agent' as const, grant: old.id, token: '' };
    return call.transact(async (transaction, caller) => {
      const { revocation } = await restrictionOn(transaction, { type: 'token', id: old.id });
      // A rotation is its two entries, side by side.
      const copy = await tokens.issuedBefore(transaction, id, caller, ({ seq }) => seq - 1 === revocation?.seq);
      if (copy) return copy;
      await tokens.refuseVoid(transaction, old).catch((error: unknown) => {
        throw error instanceof CustodyError && error.code === 'unauthenticated'
          ? new CustodyError('conflict', error.message)
          : error;
      });
      await restrict(transaction, 'revocation', {
        subject: { type: 'token', id: old.id },
        actor: tokens.actorFor(caller),
      });
      return { ...tokens.issueToken(transaction, terms, caller, id), role: terms.role };
    });
  },
});
