import { randomUUID } from 'node:crypto';
import {
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type StoredOAuthClientInformation,
} from '@modelcontextprotocol/client';
import { listenForBrowser } from '../../../http/browser-return.js';
import { CustodyError, messageOf } from '../../../model/errors.js';
import { describedAs, fetchInTime, registeredClient, storedSignIn, storeSignIn } from './stored.js';

export interface SigningIn {
  /** On loopback, where the browser comes back. 0 takes any that is free. */
  readonly port: number;
  /** Given the page that a person must open. */
  readonly onPage: (url: string) => void;
  readonly stop: AbortSignal;
}

/** Has a person authorise the proxy in a browser, and stores the tokens. */
export async function signIn(server: URL, { port, onPage, stop }: SigningIn): Promise<void> {
  const [earlier, client, state] = [storedSignIn(server), registeredClient(), randomUUID()];
  const browser = await listenForBrowser(port);
  try {
    const provider = providerFor(server, `${browser.url}/callback`, state, client, onPage);
    const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(await challengeOf(server));
    const wanted = earlier?.wantedScope ? computeScopeUnion(scope, earlier.tokens.scope, earlier.wantedScope) : scope;
    const options = { serverUrl: server, resourceMetadataUrl, scope: wanted, fetchFn: fetchInTime };
    const [query] = await Promise.all([browser.query(state, stop), auth(provider, options)]);
    const { code, iss, error } = Object.fromEntries(query);
    if (!code) throw new Error(`The authorization server answered "${error}".`);
    await auth(provider, { ...options, authorizationCode: code, iss });
  } catch (cause) {
    throw new CustodyError('unavailable', `The sign-in to ${server.origin} failed. ${messageOf(cause)}`, { cause });
  } finally {
    browser.close();
  }
}

/** A server's refusal says where it is described, and which scope it wants. */
async function challengeOf(server: URL): Promise<Response> {
  const response = await fetchInTime(server, {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
  });
  await response.body?.cancel();
  return response;
}

function providerFor(
  server: URL,
  redirectUrl: string,
  state: string,
  registered: StoredOAuthClientInformation | undefined,
  onPage: SigningIn['onPage'],
): OAuthClientProvider {
  const known: { client?: StoredOAuthClientInformation; verifier: string; discovery?: OAuthDiscoveryState } = {
    client: registered,
    verifier: '',
  };
  return {
    ...describedAs(redirectUrl),
    state: () => state,
    clientInformation: () => known.client,
    // Without this the SDK registers no client, and refuses an issuer other than the one that was named.
    saveClientInformation: registered ? undefined : (client) => void Object.assign(known, { client }),
    codeVerifier: () => known.verifier,
    saveCodeVerifier: (verifier) => void Object.assign(known, { verifier }),
    discoveryState: () => known.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(known, { discovery }),
    redirectToAuthorization: (url) => onPage(url.href),
    tokens: () => undefined,
    saveTokens: (tokens) =>
      storeSignIn(server, { client: known.client as StoredOAuthClientInformation, tokens, redirectUrl }),
  };
}
