import type { IncomingHttpHeaders } from 'node:http';
import { isIP } from 'node:net';
import { CustodyError } from '../../model/errors.js';

export interface ServerNames {
  readonly host: string;
  /** Where people reach this server, for sign-in and the links in webhooks. */
  readonly publicUrl?: string;
  /** Further names by which clients reach the server. */
  readonly allowHost?: readonly string[];
}

/**
 * Makes the check that keeps out a web page which has pointed its own name at this machine, or which calls it from
 * another site. An address cannot be pointed anywhere, so any passes as a `Host`.
 */
export function foreignRequestCheck({
  host,
  publicUrl,
  allowHost = [],
}: ServerNames): (headers: IncomingHttpHeaders) => void {
  const publicly = urlOf(publicUrl);
  const named = allowHost.map(nameIn);
  const known = new Set(['localhost', urlOf(`http://${host}`)?.hostname, publicly?.hostname, ...named]);
  let lastHost: string | undefined;
  return (headers) => {
    // Agents send one Host and no page's headers, and parsing a URL costs as much as checking their token.
    const isPlain = headers.origin === undefined && !isFromAnotherSite(headers);
    if (isPlain && lastHost !== undefined && headers.host === lastHost) return;
    const asked = urlOf(`http://${headers.host ?? ''}`);
    if (!asked || !(known.has(asked.hostname) || isIP(asked.hostname.replace(/^\[|\]$/g, '')))) {
      throw new CustodyError('forbidden', 'The Host is not a name of this server. Start it with --allow-host NAME.');
    }
    lastHost = headers.host;
    // A proxy may have rewritten the Host, and then the page's origin is one that the operator named.
    const from = urlOf(headers.origin);
    const isOwn =
      from && (from.host === asked.host || from.origin === publicly?.origin || named.includes(from.hostname));
    if ((headers.origin !== undefined && !isOwn) || isFromAnotherSite(headers)) {
      throw new CustodyError(
        'forbidden',
        "A page of another site cannot call this server. If it is this server's own, name it with --public-url or --allow-host.",
      );
    }
  };
}

/** Following a link from elsewhere, such as an alert, is let through. It carries no token, so it gets only the page. */
function isFromAnotherSite(headers: IncomingHttpHeaders): boolean {
  const isLink = headers['sec-fetch-mode'] === 'navigate' && headers['sec-fetch-dest'] === 'document';
  return !isLink && !['same-origin', 'none'].includes(String(headers['sec-fetch-site'] ?? 'none'));
}

function nameIn(text: string): string {
  const url = /^[^\s/:*@]+$/.test(text) ? urlOf(`http://${text}`) : undefined;
  if (url) return url.hostname;
  throw new CustodyError(
    'invalid-input',
    '--allow-host takes a name such as custody.example.com, with no port or path.',
  );
}

function urlOf(text: string | undefined): URL | undefined {
  return text !== undefined && URL.canParse(text) ? new URL(text) : undefined;
}
