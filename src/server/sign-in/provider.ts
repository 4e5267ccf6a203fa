import * as oidc from 'openid-client';
import type { Vouched } from '../../authority/sign-in.js';
import { CustodyError, messageOf } from '../../model/errors.js';
import type { Attempt } from './attempt.js';
import { type Claims, groupsIn, nameIn } from './claims.js';
import { rightsOf, type SignInSettings } from './settings.js';

const REQUEST_SECONDS = 10;
const DISCOVERY_MS = 3_600_000;
/** Any program on a person's machine can start `custody login`, so it must not pass on a session that they left open. */
const COMMAND_LINE_AGE_SECONDS = 120;

/** The company's OpenID Connect provider. It is first asked when someone signs in, so its outage stops nothing else. */
export class Provider {
  readonly #settings: SignInSettings;
  readonly #warn: (message: string) => void;
  #discovered?: { readonly at: number; readonly configuration: Promise<oidc.Configuration> };

  constructor(settings: SignInSettings, warn: (message: string) => void) {
    this.#settings = settings;
    this.#warn = warn;
  }

  get name(): string {
    return new URL(this.#settings.issuer).host;
  }

  /** The provider's page, to which the person is sent. */
  async pageFor(attempt: Attempt, callback: string): Promise<string> {
    const configuration = await this.#configuration();
    const offered = configuration.serverMetadata().scopes_supported ?? [];
    const { scopes = ['email', 'profile', ...offered.filter((scope) => scope === 'groups')] } = this.#settings;
    return oidc.buildAuthorizationUrl(configuration, {
      redirect_uri: callback,
      scope: [...new Set(['openid', ...scopes])].join(' '),
      state: attempt.state,
      nonce: attempt.nonce,
      code_challenge: await oidc.calculatePKCECodeChallenge(attempt.verifier),
      code_challenge_method: 'S256',
      ...(attempt.isForCommandLine && { prompt: 'login', max_age: String(COMMAND_LINE_AGE_SECONDS) }),
    }).href;
  }

  /** `returned` is the callback's address, with the provider's answer as its query. */
  async vouch(attempt: Attempt, returned: URL): Promise<Vouched> {
    if (returned.searchParams.get('state') !== attempt.state) {
      throw new CustodyError('unauthenticated', 'That answer belongs to another sign-in. Start again.');
    }
    const configuration = await this.#configuration();
    const sources = await this.#claims(configuration, attempt, returned).catch((cause: unknown) => {
      throw this.#refusal(cause);
    });
    const [{ iss: issuer, sub: subject }] = sources;
    const { nameClaim, groupsClaim } = this.#settings;
    const name = nameIn(sources, nameClaim);
    return { account: { issuer, subject }, name, ...rightsOf(this.#settings, groupsIn(sources, groupsClaim)) };
  }

  /** The ID token's claims and, where they lack the name or the groups, those of the UserInfo endpoint. */
  async #claims(
    configuration: oidc.Configuration,
    attempt: Attempt,
    returned: URL,
  ): Promise<[oidc.IDToken, ...Claims[]]> {
    const tokens = await oidc.authorizationCodeGrant(configuration, returned, {
      expectedState: attempt.state,
      expectedNonce: attempt.nonce,
      pkceCodeVerifier: attempt.verifier,
      maxAge: attempt.isForCommandLine ? COMMAND_LINE_AGE_SECONDS : undefined,
      idTokenExpected: true,
    });
    const claims = tokens.claims() as oidc.IDToken;
    const { nameClaim, groupsClaim } = this.#settings;
    const wanted = [nameClaim, groupsClaim, ...(nameClaim === 'email' ? ['email_verified'] : [])];
    if (wanted.every((claim) => claim in claims) || !configuration.serverMetadata().userinfo_endpoint) return [claims];
    return [claims, await oidc.fetchUserInfo(configuration, tokens.access_token, claims.sub)];
  }

  #configuration(): Promise<oidc.Configuration> {
    if (this.#discovered && Date.now() - this.#discovered.at < DISCOVERY_MS) return this.#discovered.configuration;
    const configuration = discover(this.#settings).catch((cause: unknown) => {
      this.#discovered = undefined;
      throw this.#outage(cause);
    });
    this.#discovered = { at: Date.now(), configuration };
    return configuration;
  }

  #refusal(cause: unknown): CustodyError {
    if (cause instanceof oidc.AuthorizationResponseError || cause instanceof oidc.ResponseBodyError) {
      // Whoever calls can write an answer's error, so only what has the form of a code is repeated.
      const code = /^[a-z_]{1,40}$/.test(cause.error) ? cause.error : 'an unknown error';
      return new CustodyError('unauthenticated', `${this.name} refused the sign-in (${code}).`, { cause });
    }
    if (cause instanceof oidc.WWWAuthenticateChallengeError) {
      const message = `${this.name} refused this server. Its operator should check clientId and CUSTODY_SIGN_IN_SECRET.`;
      return new CustodyError('unauthenticated', message, { cause });
    }
    const isOutage = !(cause instanceof oidc.ClientError) || /TIMEOUT|NOT_CONFORM|NOT_JSON/.test(cause.code ?? '');
    if (isOutage) return this.#outage(cause);
    return new CustodyError('unauthenticated', `The provider's answer was not accepted: ${reasonOf(cause)}.`, {
      cause,
    });
  }

  #outage(cause: unknown): CustodyError {
    this.#warn(`The sign-in provider ${this.#settings.issuer} could not be used: ${reasonOf(cause)}.`);
    return new CustodyError('unavailable', `${this.name} could not be used. The server's log says why.`, { cause });
  }
}

async function discover({ issuer, clientId, clientSecret }: SignInSettings): Promise<oidc.Configuration> {
  const url = new URL(issuer);
  // The settings allow plain HTTP only on loopback.
  const plain = url.protocol === 'http:' ? [oidc.allowInsecureRequests] : [];
  const configuration = await oidc.discovery(url, clientId, undefined, authenticationWith(clientSecret), {
    timeout: REQUEST_SECONDS,
    execute: [oidc.enableNonRepudiationChecks, ...plain],
  });
  // The library lets Microsoft's shared addresses through, which would vouch for the accounts of every company.
  const named = configuration.serverMetadata().issuer;
  if (new URL(named).href !== url.href) throw new Error(`it calls itself ${named}`);
  return configuration;
}

/** Basic authentication is the specification's default, and is used unless the provider lists only others. */
function authenticationWith(secret: string | undefined): oidc.ClientAuth {
  if (secret === undefined) return oidc.None();
  return (server, ...rest) => {
    const takesBasic = server.token_endpoint_auth_methods_supported?.includes('client_secret_basic') ?? true;
    return (takesBasic ? oidc.ClientSecretBasic : oidc.ClientSecretPost)(secret)(server, ...rest);
  };
}

/** The library's own message is general, and its cause names the check that failed. */
function reasonOf(error: unknown): string {
  return messageOf(error instanceof Error && error.cause instanceof Error ? error.cause : error);
}
