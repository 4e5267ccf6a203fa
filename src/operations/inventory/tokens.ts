import { shownName } from '../../authority/people.js';
import { type Role, refuseVoid } from '../../authority/tokens.js';
import type { Ledger } from '../../ledger/ledger.js';
import type { Entry } from '../../model/entry.js';
import { CustodyError } from '../../model/errors.js';
import type { Id } from '../../model/ids.js';

interface IssuedToken {
  readonly id: Id;
  readonly name: string;
  readonly role: Role;
  readonly grant?: Id;
  readonly issued: string;
  readonly expires?: string;
  readonly state: 'active' | 'expired' | 'revoked';
}

export async function describeToken(ledger: Ledger, issuer: Entry<'token' | 'grant'>): Promise<IssuedToken> {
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
    state: isExpired ? 'expired' : await refuseVoid(ledger, issuer).then(() => 'active' as const, revoked),
  };
}

async function grantOf(ledger: Ledger, { body }: Entry<'token'>): Promise<Entry<'grant'> | undefined> {
  return body.grant === undefined ? undefined : ((await ledger.get(body.grant)) as Entry<'grant'>);
}

function revoked(error: unknown): 'revoked' {
  if (error instanceof CustodyError && error.code === 'unauthenticated') return 'revoked';
  throw error;
}
