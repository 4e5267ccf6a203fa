import { z } from 'zod';
import { findEntry } from '../../explain/find.js';
import { ofKind } from '../../ledger/indexing.js';
import { TOKEN_ROLES } from '../../model/kinds/authority.js';
import { pageOf } from '../inventory/page.js';
import { describeToken } from '../inventory/tokens.js';
import { operation } from '../operation.js';
import { id, reference } from './fields.js';

const PAGE = 200;

const after = id.optional().describe('The `next` of the page before.');
const next = id.optional().describe('Present if there may be more.');

const token = z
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
  input: z.strictObject({ after }),
  output: z.object({ tokens: z.array(token), next }),
  async handle({ after }, call) {
    await call.caller();
    const { entries, next } = await pageOf<'token'>(call.ledger, ofKind('token'), after, PAGE);
    return { tokens: await Promise.all(entries.map((entry) => describeToken(call.ledger, entry))), next };
  },
});

export const getToken = operation({
  method: 'GET',
  path: '/v1/tokens/{token}',
  summary: 'One token, without its secret',
  roles: ['viewer', 'admin'],
  input: z.strictObject({ token: reference }),
  output: token,
  async handle({ token }, call) {
    await call.caller();
    return describeToken(call.ledger, await findEntry(call.ledger, token, 'token', ['token', 'grant']));
  },
});
