import { shownName } from '../../authority/people.js';
import { authenticate } from '../../authority/tokens.js';
import type { Entry } from '../../model/entry.js';
import type { Session } from '../../operations/console.js';
import { respond } from '../responses.js';
import type { Route } from '../route.js';

export function sessionRoute(routes: readonly Route[]): Route {
  return {
    name: 'getSession',
    method: 'GET',
    path: '/v1/session',
    summary: 'Whose token this is, and which operations it may call',
    roles: ['viewer', 'approver', 'admin'],
    isInternal: true,
    describe: () => ({}),
    async answer({ host: { ledger }, token }) {
      const { role, person, signIn } = await authenticate(ledger, token);
      const terms = signIn === undefined ? undefined : ((await ledger.get(signIn)) as Entry<'token'>).body;
      const session: Session = {
        origin: ledger.genesis.origin,
        tenant: ledger.options.tenant,
        role,
        person: person && (await shownName(ledger, person)),
        signIn: terms && { expires: new Date(terms.expires ?? 0).toISOString(), roles: terms.groupRoles ?? [] },
        operations: routes.filter(({ roles }) => roles.some((allowed) => allowed === role)).map(({ name }) => name),
      };
      return respond(200, JSON.stringify(session));
    },
  };
}
