// A sign-in to an MCP server is kept in the account that runs the proxy, and never in a ledger's data folder.

import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type {
  OAuthClientProvider,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from '@modelcontextprotocol/client';
import { accountFolder } from '../../../authority/account-folder.js';
import { replaceSecretFile } from '../../../ledger/secret-file.js';
import { CustodyError } from '../../../model/errors.js';

const OAUTH_REQUEST_MS = 30_000;

export interface SignIn {
  readonly client: StoredOAuthClientInformation;
  readonly tokens: StoredOAuthTokens;
  readonly redirectUrl: string;
  /** What the server has since said that a request needs. The next sign-in asks for it. */
  readonly wantedScope?: string;
}

export function signInPath(server: URL): string {
  return join(accountFolder('mcp'), `${hash('sha256', server.href).slice(0, 32)}.json`);
}

/** Read afresh each time, since several proxies share it and a refresh token may serve only once. */
export function storedSignIn(server: URL): SignIn | undefined {
  const path = signInPath(server);
  if (!existsSync(path)) return undefined;
  const text = readFileSync(path, 'utf8');
  try {
    const signIn = JSON.parse(text) as SignIn;
    if (signIn.tokens.access_token && signIn.client.client_id) return signIn;
  } catch {
    // The parser's message would quote the tokens.
  }
  throw new CustodyError('invalid-input', `${path} is damaged. Delete it, and sign in again with --login.`);
}

export function storeSignIn(server: URL, signIn: SignIn): void {
  replaceSecretFile(signInPath(server), JSON.stringify(signIn));
}

/** A client that was registered by hand. Its issuer must be named, or the MCP server could choose who gets the secret. */
export function registeredClient(): (StoredOAuthClientInformation & { readonly issuer: string }) | undefined {
  const { CUSTODY_UPSTREAM_CLIENT_ID: id, CUSTODY_UPSTREAM_CLIENT_SECRET: secret } = process.env;
  const { CUSTODY_UPSTREAM_ISSUER: issuer } = process.env;
  if (!id && !secret && !issuer) return undefined;
  if (id && issuer) return { client_id: id, client_secret: secret || undefined, issuer };
  throw new CustodyError(
    'invalid-input',
    'An OAuth client needs both CUSTODY_UPSTREAM_CLIENT_ID and CUSTODY_UPSTREAM_ISSUER, the URL of the authorization server that issued it.',
  );
}

export function describedAs(redirectUrl: string): Pick<OAuthClientProvider, 'redirectUrl' | 'clientMetadata'> {
  return {
    redirectUrl,
    clientMetadata: {
      client_name: 'Custody',
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
  };
}

export function fetchInTime(url: string | URL, init?: RequestInit): Promise<Response> {
  return fetch(url, { ...init, signal: AbortSignal.timeout(OAUTH_REQUEST_MS) });
}
