import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { tokenId } from '../../src/authority/tokens.js';
import { newId } from '../../src/model/ids.js';
import { TOKEN_ROLES } from '../../src/model/kinds/authority.js';
import { revoke } from '../../src/operations/orders.js';
import { createApp, routesOf } from '../../src/server/app.js';
import { serverLimits } from '../../src/server/limits.js';
import { documentOf } from '../../src/server/openapi.js';
import { CONTRACT, counting, governed, hold } from '../support/governed.js';
import { serveHere, tokenFor } from '../support/server.js';
import { onBothStores } from '../support/stores.js';
import { eventually, rawSocket } from './loopback.js';
import { requestsFor } from './sample-requests.js';

function routesIn({ paths }) {
  return Object.entries<any>(paths)
    .flatMap(([path, methods]) => Object.entries<any>(methods).map(([method, route]) => ({ path, method, ...route })))
    .map((route) => ({ ...route, roles: route.security.flatMap(({ token }) => token) }));
}

/** Values for the fields whose schema does not say enough for a request to be understood. */
const known = {
  tool: 'pay',
  agent: 'helper',
  tools: ['pay'],
  key: 'A'.repeat(43),
  signature: 'A'.repeat(86),
  yaml: CONTRACT,
  names: ['carol', 'dave'],
  changes: { budget: 'a' },
};

/** Optional fields without which one route's request is not understood. */
const alsoAt = {
  '/v1/runs': (role) => role === 'admin' && { person: 'alice', agent: 'helper' },
  '/v1/grants': (role) => role === 'admin' && { person: 'alice' },
  '/v1/facts': () => ({ derivedFrom: ['0'.repeat(24)] }),
};

/** The same requests must show these routes' secrets to the tenant that owns them. */
const READS = ['explainStep', 'listActions', 'listRuns'];

async function tokensOf(place, gate) {
  const tokens = { agent: (await gate.grant()).token };
  for (const role of TOKEN_ROLES.slice(1)) tokens[role] = await tokenFor(place, role, 'carol');
  return tokens;
}

/** As the OpenAPI document would be, were the internal routes in it too. */
const everyRoute = () => JSON.parse(JSON.stringify(documentOf(routesOf({ limits: serverLimits } as any))));

onBothStores('who may ask a server', (fresh) => {
  it("lists every route that it serves, but for the internal ones, sign-in and the console's files", async () => {
    const server = await serveHere(await fresh());
    const listed = routesIn((await server.request(await server.token('viewer'), '/v1/openapi.json')).body);
    const internal = routesOf({ limits: serverLimits } as any).filter(({ isInternal }) => isInternal);
    const served = createApp({ limits: serverLimits } as any).routes.filter(({ path }) => path !== '/*');
    const names = (routes) =>
      routes.map(({ method, path }) => `${method.toUpperCase()} ${path.replace(/:(\w+)/g, '{$1}')}`);
    const signIn = ['GET /v1/sign-in', 'POST /v1/sign-in/start', 'GET /v1/sign-in/callback', 'POST /v1/sign-in/finish'];
    expect(names(served).sort()).toEqual(
      [...names(listed), ...names(internal), ...signIn, 'GET /', 'GET /assets/*'].sort(),
    );
  });

  it('refuses every route but health to no token, a wrong one, a revoked one and each lesser role', async () => {
    const location = await fresh();
    const gate = await governed(location);
    const [tokens, server] = [await tokensOf(location, gate), await serveHere(location)];
    const routes = routesIn(everyRoute());
    expect(routes.filter(({ roles }) => roles.length === 0).map(({ path }) => path)).toEqual(['/healthz', '/readyz']);
    const revoked = await tokensOf(location, gate);
    for (const token of Object.values(revoked)) await gate.call(revoke, { token: tokenId(token) });
    const wrong = `${tokens.admin.slice(0, -43)}${'A'.repeat(43)}`;
    const size = await gate.ledger.size();

    for (const { path, method, roles } of routes.filter(({ roles }) => roles.length > 0)) {
      // A body that is not JSON would be a 400, were it read.
      const status = async (token) =>
        (await server.request(token, path.replace(/\{\w+\}/g, '0'.repeat(24)), method === 'post' ? '{' : undefined))
          .status;
      for (const token of [undefined, 'LOCAL', wrong, revoked[roles[0]]]) expect(await status(token), path).toBe(401);
      for (const role of TOKEN_ROLES.filter((role) => !roles.includes(role))) {
        expect(await status(tokens[role]), `${role} at ${path}`).toBe(403);
      }
    }
    expect(await gate.ledger.size()).toBe(size);
  });

  it("shows and changes nothing for another tenant's tokens, on any route", async () => {
    const location = await fresh();
    const gate = await governed(location);
    const server = await serveHere(location);
    const pay = counting();
    const grant = await gate.grant();
    const stop = new AbortController();
    await gate.run(async (run) => {
      const { id, ended } = await hold(run.tool('pay', pay), { memo: 'confidential' }, { signal: stop.signal });
      // This tenant is made after the server started.
      const other = { ...location, tenant: 'other' };
      const tokens = await tokensOf(other, await governed(location, { tenant: 'other' }));
      const ids = { id, run: run.id, action: id, proposal: id, grant: grant.id, token: grant.id };
      const nobodys = Object.fromEntries(Object.keys(ids).map((name) => [name, newId()]));
      const secrets = ['confidential', id, run.id, grant.id, gate.ledger.genesis.origin];
      const owner = await tokenFor(location, 'viewer');
      const size = await gate.ledger.size();
      const ask = async (token, role, route, { path, body }) => {
        const sent = body && { ...body, ...alsoAt[route.path]?.(role) };
        const { status, body: answer } = await server.request(token, path, sent, { 'x-tenant': 'default' });
        const [question, text] = [`${path} ${JSON.stringify(sent)}`, JSON.stringify(answer)];
        const leaked = secrets.filter((secret) => text.includes(secret) && !question.includes(secret));
        return { status, leaked, told: `${role} at ${question}: ${text}` };
      };

      const routes = routesIn(everyRoute());
      const [misunderstood, shownToOwner] = [new Map(), new Set()];
      // The stream never ends, and has its own test.
      for (const route of routes.filter(({ operationId }) => operationId !== 'streamEntries')) {
        const twins = requestsFor(route, nobodys, known);
        for (const [index, request] of requestsFor(route, ids, known).entries()) {
          for (const role of route.roles) {
            const { status, leaked, told } = await ask(tokens[role], role, route, request);
            expect.soft(leaked, told).toEqual([]);
            if (status === 400 || status === 401) misunderstood.set(route, told);
            // The first tenant's ids are to the second what ids that nobody has are.
            if (request.isAimed)
              expect.soft(status, told).toBe((await ask(tokens[role], role, route, twins[index])).status);
          }
          if (READS.includes(route.operationId) && (await ask(owner, 'viewer', route, request)).leaked.length > 0) {
            shownToOwner.add(route.operationId);
          }
        }
      }
      expect([...shownToOwner].sort()).toEqual(READS);
      // A request that was not understood shows little about who may see what.
      const advice = `Give these their fields in \`known\` or \`alsoAt\`:\n${[...misunderstood.values()].join('\n')}`;
      expect(misunderstood.size, advice).toBeLessThan(routes.length / 10);
      // The owner's own views are on record.
      const since = await gate.ledger.between(size, await gate.ledger.size());
      expect(since.filter(({ kind, body }) => kind !== 'disclosure' || body.token !== tokenId(owner))).toEqual([]);
      stop.abort();
      await ended;
    }, grant.token);
    expect(pay.calls).toEqual([]);
  });

  it("finds a token's tenant though an earlier tenant holds an entry with its id", async () => {
    const location = await fresh();
    const [first, second] = [await governed(location), await governed(location, { tenant: 'second' })];
    const { id, token } = await second.grant('reader');
    await first.grant('clerk', { id });
    expect((await (await serveHere(location)).request(token, '/v1/context')).body.agent).toBe('reader');
  });

  it("takes an agent's identity from its token, whatever a header or the body says", async () => {
    const location = await fresh();
    const gate = await governed(location);
    const server = await serveHere(location);
    const { token } = await gate.grant('reader');
    const post = async (path, body) => server.request(token, path, body, { 'X-Agent-ID': 'clerk' });
    expect((await post('/v1/runs', { trigger: {}, agent: 'clerk' })).status).toBe(403);
    expect((await post('/v1/runs', { trigger: {}, person: 'carol' })).status).toBe(403);
    const run = (await post('/v1/runs', { trigger: {} })).body.id;
    for (const field of ['agent', 'tenant', 'grant', 'token']) {
      expect((await post('/v1/actions', { run, tool: 'write', [field]: 'clerk' })).status).toBe(400);
    }
    const clerks = await gate.run((run) => run.id);
    expect((await post('/v1/actions', { run: clerks, tool: 'read' })).status).toBe(403);
    const { status, body } = await post('/v1/actions', { run, parent: clerks, tool: 'write' });
    expect([status, body.status]).toEqual([200, 'denied']);
    expect(await gate.step(body.id)).toMatchObject({ agent: 'reader', outcome: 'denied' });
  });

  it('denies an expired grant', async () => {
    const location = await fresh();
    const { token } = await (await governed(location)).grant('clerk', { expiresInMs: 1 });
    await sleep(5);
    const { body } = await (await serveHere(location)).request(token, '/v1/runs', { trigger: {} });
    expect(body).toMatchObject({ status: 'denied', reason: expect.stringContaining('expired') });
  });

  it('refuses a token that was revoked after the server had seen it', async () => {
    const location = await fresh();
    const gate = await governed(location);
    const server = await serveHere(location);
    const token = await server.token('viewer');
    expect((await server.request(token, '/v1/runs')).status).toBe(200);
    await gate.call(revoke, { token: tokenId(token) });
    expect(await server.request(token, '/v1/runs')).toMatchObject({
      status: 401,
      body: { error: { code: 'unauthenticated' } },
    });
  });

  it('answers a lesser role before its body has been sent', async () => {
    const server = await serveHere(await fresh());
    const { begin, seen } = await rawSocket(server.url);
    begin('POST /v1/tokens', await server.token('viewer'), 'Content-Length: 1000');
    await eventually(() => expect(seen.text).toMatch(/^HTTP\/1.1 403/));
  });
});
