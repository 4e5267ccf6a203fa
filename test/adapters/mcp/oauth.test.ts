import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { InvalidGrantError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { mcpAuthRouter } from '@modelcontextprotocol/sdk/server/auth/router.js';
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { expect, onTestFinished, test } from 'vitest';
import { custody, lines, start } from '../../support/cli.js';
import { CONTRACT } from '../../support/governed.js';
import { scratch } from '../../support/scratch.js';
import { upstream } from './http-support.js';
import { connected, eventually, launch, setUp } from './support.js';

/** The official SDK's authorization server, in front of its MCP server. A person always agrees, and a refresh token serves once. */
async function protectedServer() {
  const [clients, codes, access, refresh] = [new Map(), new Map(), new Map(), new Map()];
  const state = { needs: 'read', secrets: 0 };
  const issue = (scope) => {
    const tokens = { access_token: randomUUID(), refresh_token: randomUUID(), token_type: 'Bearer', scope };
    access.set(`Bearer ${tokens.access_token}`, scope);
    refresh.set(tokens.refresh_token, scope);
    return tokens;
  };
  const provider: any = {
    clientsStore: {
      getClient: (id) => clients.get(id),
      registerClient: (client) => clients.set(client.client_id, client) && client,
    },
    authorize(_, asked, response) {
      const code = randomUUID();
      codes.set(code, asked);
      response.redirect(`${asked.redirectUri}?${new URLSearchParams({ code, state: asked.state })}`);
    },
    challengeForAuthorizationCode: (_, code) => codes.get(code).codeChallenge,
    exchangeAuthorizationCode: (_, code) => issue(codes.get(code).scopes.join(' ')),
    exchangeRefreshToken(_, token) {
      const scope = refresh.get(token);
      if (!refresh.delete(token)) throw new InvalidGrantError('It has been used or revoked.');
      return issue(scope);
    },
  };
  const app = createMcpExpressApp();
  const listener = app.listen(0, '127.0.0.1');
  await once(listener, 'listening');
  onTestFinished(() => void listener.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${listener.address().port}/`;
  const server = await upstream(true, ({ headers }) => {
    const scope = access.get(headers.get('authorization'));
    if (scope?.includes(state.needs)) return undefined;
    const error = scope ? 'insufficient_scope' : 'invalid_token';
    const challenge = `Bearer error="${error}", scope="${state.needs}", resource_metadata="${issuer}.well-known/oauth-protected-resource/mcp"`;
    return new Response(null, { status: scope ? 403 : 401, headers: { 'www-authenticate': challenge } });
  });
  // The SDK's router has no client credentials grant.
  app.post('/token', async (request, response, next) => {
    if (clients.size > 0) return next();
    const form = new URLSearchParams((await request.toArray()).join(''));
    state.secrets++;
    const isRight = form.get('grant_type') === 'client_credentials' && form.get('client_secret') === 'secret';
    response.json(isRight ? issue(form.get('scope')) : { error: 'invalid_client' });
  });
  app.use(mcpAuthRouter({ provider, issuerUrl: new URL(issuer), resourceServerUrl: new URL(server.flags[1]) }));

  const world = await setUp({ contract: CONTRACT.replace('risk: 0.9', 'risk: 0, blastRadius: external') });
  const env = { XDG_CONFIG_HOME: scratch() };
  return {
    ...{ ...server, issuer, access, refresh, state, world },
    async login() {
      const login = start({ env }, 'mcp', '--json', '--login', ...server.flags);
      await eventually(() => login.seen.stdout.endsWith('\n') || login.child.exitCode !== null);
      expect(login.seen.stderr).toBe('');
      const page = new URL(JSON.parse(login.seen.stdout).url);
      expect((await fetch(`${page.searchParams.get('redirect_uri')}?code=stray&state=stray`)).status).toBe(404);
      await fetch(page);
      expect([await login.ended, login.seen.stderr]).toEqual([0, '']);
      return lines(login.seen.stdout)[1].file;
    },
    async paying(more = {}) {
      const proxy = launch(world, ...server.flags);
      const transport = new StdioClientTransport({ ...proxy, env: { ...proxy.env, ...env, ...more } });
      const client = await connected(new Client({ name: 'test', version: '1' }), transport);
      return () => client.callTool({ name: 'pay' });
    },
  };
}

test('one sign-in serves every proxy of the account, through expiries, until it is revoked', async () => {
  const server = await protectedServer();
  await expect(server.paying()).rejects.toThrow('custody mcp --login');
  expect(statSync(await server.login()).mode & 0o777).toBe(0o600);
  const [pay, payElsewhere] = [await server.paying(), await server.paying()];
  for (const calls of [[pay, pay], [payElsewhere]]) {
    server.access.clear();
    await Promise.all(calls.map((call) => call()));
  }
  await pay();
  expect(server.effects).toHaveLength(4);

  server.state.needs = 'pay';
  await expect(pay()).rejects.toThrow(/nothing was run.*wider scope/);
  await server.login();
  await pay();
  server.access.clear();
  server.refresh.clear();
  await expect(pay()).rejects.toThrow(/nothing was run.*--login/);
  expect(server.effects).toHaveLength(5);
  expect(await server.world.outcomes()).toEqual(['error', 'error', 'ok', 'ok', 'ok', 'ok', 'ok']);
});

test("client credentials get a token whenever one is refused, and go only to the client's own issuer", async () => {
  const server = await protectedServer();
  const client = { CUSTODY_UPSTREAM_CLIENT_ID: 'proxy', CUSTODY_UPSTREAM_CLIENT_SECRET: 'secret' };
  const unnamed = await custody({ env: { ...client, XDG_CONFIG_HOME: scratch() } }, 'mcp', ...server.flags);
  expect(unnamed).toMatchObject({ status: 2, stderr: expect.stringContaining('CUSTODY_UPSTREAM_ISSUER') });
  await expect(server.paying({ ...client, CUSTODY_UPSTREAM_ISSUER: `${server.issuer}other` })).rejects.toThrow('401');
  expect(server.state.secrets).toBe(0);

  const pay = await server.paying({ ...client, CUSTODY_UPSTREAM_ISSUER: server.issuer });
  server.access.clear();
  await pay();
  server.state.needs = 'pay';
  await pay();
  expect(server.effects).toHaveLength(2);
  expect([...server.access.values()].at(-1)).toBe('read pay');
});
