import type { IncomingHttpHeaders } from 'node:http';
import type { HttpBindings } from '@hono/node-server';
import { Hono } from 'hono';
import { tokenId } from '../authority/tokens.js';
import { CustodyError } from '../model/errors.js';
import { TOKEN_ROLES } from '../model/kinds/authority.js';
import { readBody } from './body.js';
import { bundleRoute } from './console/bundle.js';
import { consoleFiles } from './console/files.js';
import { sessionRoute } from './console/session.js';
import { documentRoutes } from './documents.js';
import { eventsRoute } from './events.js';
import type { ServerLimits } from './limits.js';
import { requestCountsOf } from './metrics/requests.js';
import { metricsRoute } from './metrics/route.js';
import { openApiRoute } from './openapi.js';
import { operationRoutes } from './operation-routes.js';
import { requireReady } from './readiness.js';
import { type Answered, note, requestLog } from './request-log.js';
import { type Failure, failureOf, respond } from './responses.js';
import { ANYONE, InFlight } from './room.js';
import type { HttpContext, Route } from './route.js';
import { type SignIn, signInRoutes } from './sign-in/routes.js';
import type { Tenants } from './tenants.js';
import { receiverRoutes } from './traces.js';

export interface Serving {
  readonly tenants: Tenants;
  readonly limits: ServerLimits;
  readonly stopping: AbortSignal;
  readonly refuseStrangers: (headers: IncomingHttpHeaders) => void;
  readonly warn: (message: string) => void;
  readonly signIn?: SignIn;
  readonly onAnswered?: (answered: Answered) => void;
}

const NO_ROUTE = new CustodyError('not-found', 'There is no such route. GET /v1/openapi.json lists them.');

export function createApp(serving: Serving): Hono<{ Bindings: HttpBindings }> {
  const { tenants, warn } = serving;
  const app = new Hono<{ Bindings: HttpBindings }>();
  app.get('/healthz', () => respond(200, '{"status":"ok"}'));
  app.get('/readyz', async (http) => {
    await requireReady(tenants, http.req.query('exclude'));
    return respond(200, '{"status":"ok"}');
  });
  // A probe may use any name, so health comes first. Nor does it fill the log.
  if (serving.onAnswered) app.use(requestLog(serving.onAnswered));
  app.use((http, next) => {
    serving.refuseStrangers(http.env.incoming.headers);
    return next();
  });

  const guarded = guard(serving);
  const failed = (error: unknown, http: HttpContext): Failure => {
    const failure = failureOf(error, warn);
    note(http, { code: failure.error.code });
    return failure;
  };
  for (const route of routesOf(serving)) {
    app.on(route.method, route.path.replaceAll(/\{(\w+)\}/g, ':$1'), (http) =>
      guarded(route, http).catch((error) => (route.refuse ?? refuse)(failed(error, http), http)),
    );
  }
  app.route('/v1/sign-in', signInRoutes(serving.signIn));
  app.get('/', consoleFiles).get('/assets/*', consoleFiles);
  return app.notFound((http) => refuse(failed(NO_ROUTE, http))).onError((error, http) => refuse(failed(error, http)));
}

/** Every route that needs a token. */
export function routesOf(serving: Serving): Route[] {
  const routes = [
    ...operationRoutes(),
    ...documentRoutes(),
    ...receiverRoutes,
    metricsRoute,
    eventsRoute(serving),
    bundleRoute(serving.limits),
  ];
  routes.push(sessionRoute(routes));
  return [...routes, openApiRoute(routes)];
}

/** Settles the tenant and the role from the token alone, before any of the body is read. */
function guard({ tenants, limits }: Serving): (route: Route, http: HttpContext) => Promise<Response> {
  const strangers = new InFlight(limits);
  const orders = new InFlight(limits);
  const ofRoles = new Map(TOKEN_ROLES.map((role) => [role, new InFlight(limits)]));
  return async (route, http) => {
    const started = performance.now();
    const { incoming } = http.env;
    note(http, { operation: route.name });
    const token = bearerIn(incoming.headers.authorization);
    const { host, role, share } =
      tenants.known(token) ?? (await strangers.carry(ANYONE, () => tenants.holderOf(token)));
    note(http, { tenant: host.ledger.options.tenant, role, issuer: tokenId(token) });
    if (!route.roles.includes(role)) {
      throw new CustodyError('forbidden', `This needs a token with the role ${route.roles.join(' or ')}, not ${role}.`);
    }
    const counts = requestCountsOf(host.ledger);
    try {
      return await (route.isUrgent ? orders : (ofRoles.get(role) as InFlight)).carry(share, (room) =>
        route.answer({ http, host, token, share, body: () => readBody(incoming, limits.requestBytes, room) }),
      );
    } catch (error) {
      if (error instanceof CustodyError && error.code === 'unauthenticated') tenants.forget(token);
      if (error instanceof CustodyError && error.code === 'overloaded') counts.overloaded++;
      throw error;
    } finally {
      counts.observe(route.name, performance.now() - started);
    }
  };
}

function bearerIn(authorization = ''): string {
  const token = /^bearer +(\S+)$/i.exec(authorization)?.[1];
  if (token === undefined) throw new CustodyError('unauthenticated', 'Send a token, as "Authorization: Bearer cst_…".');
  return token;
}

function refuse({ status, error }: Failure): Response {
  return respond(status, JSON.stringify({ error }));
}
