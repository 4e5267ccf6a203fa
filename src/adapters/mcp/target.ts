import { CustodyError } from '../../model/errors.js';
import { httpLink } from './http-link.js';
import { processLink } from './process-link.js';
import type { OpenLink } from './wrapped-server.js';

/** The server that the user named: by its command, or by its URL. */
export function linkTo(command: readonly string[], upstream: string | undefined): OpenLink {
  if (command.length > 0 === (upstream !== undefined)) {
    throw new CustodyError('invalid-input', 'Name one MCP server: its command after --, or its URL with --upstream.');
  }
  return upstream === undefined ? processLink(command) : httpLink(upstream, process.env.CUSTODY_UPSTREAM_AUTHORIZATION);
}
