// A real OpenID Connect provider on loopback. Only its login page and its directory of accounts are the test's own.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import Provider from 'oidc-provider';
import { onTestFinished, vi } from 'vitest';
import { scratch } from '../support/scratch.js';

export const SECRET = 'a secret: with + signs';

const signingKey = () => ({
  ...generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' }),
  kid: 'one',
});
const KEY = signingKey();

const GROUPS = `groups:
  finance: { roles: [controller] }
  audit: { access: viewer }
  it: { access: admin }
`;

const account = (name, ...groups) => ({ email: `${name}@example.com`, email_verified: true, groups });

/** `settings` are more lines of the sign-in file. The provider serves once `register` has named Custody's address. */
export async function company({ settings = '', isPublic = false, claimsInToken = false } = {}) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const issuer = `http://127.0.0.1:${(server.address() as any).port}`;
  const accounts: Record<string, any> = {
    erin: account('erin', 'finance', 'cycling'),
    frank: account('frank', 'finance'),
    vera: account('vera', 'audit'),
    ian: account('ian', 'it'),
    nick: account('nick', 'cycling', 'Finance', 'constructor'),
  };
  /** By path, what changes the provider's answer before it is sent. */
  const faults: Record<string, (context) => unknown> = {};
  const file = join(scratch(), 'sign-in.yaml');
  writeFileSync(file, `issuer: ${issuer}\nclientId: custody\n${GROUPS}${settings}`);

  function register(serverUrl: string) {
    const authentication = isPublic ? { token_endpoint_auth_method: 'none' } : { client_secret: SECRET };
    // It warns that it keeps its sessions in memory.
    const warn = vi.spyOn(console, 'warn').mockImplementation(() => {});
    const provider = new Provider(issuer, {
      clients: [{ client_id: 'custody', redirect_uris: [`${serverUrl}/v1/sign-in/callback`], ...authentication }],
      jwks: { keys: [KEY] },
      cookies: { keys: ['for tests'] },
      claims: { email: ['email', 'email_verified'], profile: ['upn'], groups: ['groups'] },
      conformIdTokenClaims: !claimsInToken,
      pkce: { required: () => true },
      features: { devInteractions: { enabled: false } },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
    });
    warn.mockRestore();
    provider.use(async (context, next) => {
      await next();
      await faults[context.path]?.(context);
    });
    const answer = provider.callback();
    server.on('request', (request, response) =>
      request.url.startsWith('/interaction/') ? logIn(provider, request, response) : answer(request, response),
    );
  }
  return { issuer, file, accounts, faults, register, otherKey: signingKey };
}

async function logIn(provider, request, response) {
  if (request.method === 'GET') {
    response.setHeader('content-type', 'text/html');
    return response.end(
      '<form method="post"><input name="account" aria-label="Account"><button>Log in</button></form>',
    );
  }
  const accountId = new URLSearchParams(await text(request)).get('account');
  if (!accountId) return provider.interactionFinished(request, response, { error: 'access_denied' });
  const grant = new provider.Grant({ accountId, clientId: 'custody' });
  grant.addOIDCScope((await provider.interactionDetails(request, response)).params.scope);
  await provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

/** Logs in as a browser would, and gives the address to which the provider then sends it. No account means Cancel. */
export async function logInAt(page: string, account = ''): Promise<URL> {
  const cookies = new Map();
  let url = new URL(page);
  while (url.origin === new URL(page).origin) {
    const form = url.pathname.startsWith('/interaction/') && { method: 'POST', body: new URLSearchParams({ account }) };
    const headers = { cookie: [...cookies.values()].join('; ') };
    const response = await fetch(url, { ...form, headers, redirect: 'manual' });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    if (!response.headers.has('location')) throw new Error(`The provider said: ${await response.text()}`);
    url = new URL(response.headers.get('location'), url);
  }
  return url;
}
