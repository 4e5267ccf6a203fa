import { CustodyError } from '../../model/errors.js';
import { httpLink } from './http-link.js';
import { credentialFor } from './oauth/credential.js';
import { processLink } from './process-link.js';
import { upstreamUrl } from './upstream.js';
import type { OpenLink } from './wrapped-server.js';

/** The server that the user named: by its command, or by its URL. */
export function linkTo(command: readonly string[], upstream: string | undefined): OpenLink {
  if (command.length > 0 === (upstream !== undefined)) {
    throw new CustodyError('invalid-input', 'Name one MCP server: its command after --, or its URL with --upstream.');
  }
  if (upstream === undefined) return processLink(command);
  const url = upstreamUrl(upstream);
  return httpLink(url, credentialFor(url));
}
