import { CustodyError } from '../../model/errors.js';
import { isObject } from '../../model/json.js';

export type Claims = Readonly<Record<string, unknown>>;

/** Many providers let a person type any email address, so one counts only where it comes with its verification. */
export function nameIn(sources: readonly Claims[], claim: string): string {
  const named = sources.filter((claims) => typeof claims[claim] === 'string');
  if (named.length === 0) {
    throw new CustodyError(
      'forbidden',
      `The provider sent no "${claim}" claim. The server's operator should check nameClaim and scopes.`,
    );
  }
  const trusted = named.find(({ email_verified: isVerified }) => claim !== 'email' || String(isVerified) === 'true');
  if (trusted) return trusted[claim] as string;
  throw new CustodyError('forbidden', 'The provider does not say that your email address is verified.');
}

/** Some providers send a lone group as text, and leave the claim out for a person who has none. */
export function groupsIn(sources: readonly Claims[], claim: string): string[] {
  const groups = sources.find((claims) => claim in claims)?.[claim];
  if (groups === undefined && sources.some(({ _claim_names: names }) => isObject(names) && claim in names)) {
    throw new CustodyError(
      'forbidden',
      'The provider sent a link in place of your groups, as it may when they are many. Have it send only those that Custody uses.',
    );
  }
  return [groups].flat().filter((group) => typeof group === 'string');
}
