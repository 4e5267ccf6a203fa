import type { OAuthClientProvider, StoredOAuthTokens } from '@modelcontextprotocol/client';
import type { Credential } from '../upstream.js';
import { describedAs, fetchInTime, registeredClient, type SignIn, storedSignIn, storeSignIn } from './stored.js';

const SIGN_IN = 'Sign in with `custody mcp --login --upstream URL`.';

/** A header that was set by hand, or else a stored sign-in, or else the client credentials in the environment. */
export function credentialFor(server: URL): Credential {
  const fixed = process.env.CUSTODY_UPSTREAM_AUTHORIZATION;
  if (!fixed) return new OAuthCredential(server);
  const advice = `Replace CUSTODY_UPSTREAM_AUTHORIZATION, or unset it to use OAuth. ${SIGN_IN}`;
  return { current: () => fixed, renew: () => Promise.reject(new Error(advice)) };
}

/** The official SDK does the protocol. It is slow to load, so that waits until a token is refused. */
class OAuthCredential implements Credential {
  readonly #server: URL;
  readonly #client = registeredClient();
  #tokens: StoredOAuthTokens | undefined;
  #scope: string | undefined;
  #renewal: Promise<void> | undefined;

  constructor(server: URL) {
    this.#server = server;
    this.#tokens = storedSignIn(server)?.tokens;
  }

  current(): string | undefined {
    return this.#tokens && `Bearer ${this.#tokens.access_token}`;
  }

  async renew(refused: string | undefined, challenge: string): Promise<void> {
    if (this.current() !== refused) return;
    this.#renewal ??= this.#authorize(challenge).finally(() => {
      this.#renewal = undefined;
    });
    await this.#renewal;
  }

  async #authorize(challenge: string): Promise<void> {
    const [serverUrl, client] = [this.#server, this.#client];
    const sdk = await import('@modelcontextprotocol/client');
    const response = new Response(null, { headers: { 'www-authenticate': challenge } });
    const { resourceMetadataUrl, scope, error } = sdk.extractWWWAuthenticateParams(response);
    const options = { serverUrl, resourceMetadataUrl, fetchFn: fetchInTime };
    const signIn = storedSignIn(serverUrl);
    if (signIn) {
      if (this.#adopts(signIn)) return;
      if (error === 'insufficient_scope') {
        storeSignIn(serverUrl, { ...signIn, wantedScope: sdk.computeScopeUnion(signIn.wantedScope, scope) });
        throw new Error(`It wants a wider scope. ${SIGN_IN}`);
      }
      const failure = await sdk.auth(refreshing(serverUrl, signIn), options).catch((cause: unknown) => cause);
      // Even after a failure, another proxy may have used the refresh token first.
      if (this.#adopts(storedSignIn(serverUrl)) || failure === 'AUTHORIZED') return;
      throw new Error(
        `The sign-in could not be renewed${failure instanceof Error ? ` (${failure.message})` : ''}. ${SIGN_IN}`,
      );
    }
    if (!client?.client_secret) throw new Error(SIGN_IN);
    const provider = new sdk.ClientCredentialsProvider({
      clientId: client.client_id,
      clientSecret: client.client_secret,
      expectedIssuer: client.issuer,
    });
    this.#scope = sdk.computeScopeUnion(this.#scope, this.#tokens?.scope, scope);
    await sdk.auth(provider, { ...options, scope: this.#scope });
    this.#tokens = provider.tokens();
  }

  /** Takes up the stored tokens, if they are not the ones that were refused. */
  #adopts(signIn: SignIn | undefined): boolean {
    if (!signIn || signIn.tokens.access_token === this.#tokens?.access_token) return false;
    this.#tokens = signIn.tokens;
    return true;
  }
}

/** It can only refresh. Nobody is there to open a browser, and the server may not move it to another issuer. */
function refreshing(server: URL, signIn: SignIn): OAuthClientProvider {
  return {
    ...describedAs(signIn.redirectUrl),
    clientInformation: () => signIn.client,
    tokens: () => signIn.tokens,
    saveTokens: (tokens) => storeSignIn(server, { ...signIn, tokens: { scope: signIn.tokens.scope, ...tokens } }),
    redirectToAuthorization() {},
    saveCodeVerifier() {},
    codeVerifier: () => '',
  };
}
