import type { ListedTool } from '../../contract/draft.js';
import { objectIn } from '../../ingest/fields.js';
import { CustodyError, messageOf } from '../../model/errors.js';
import type { JsonObject } from '../../model/json.js';
import { CODES, failure, META, type Message, notification } from './messages.js';
import type { OpenLink } from './wrapped-server.js';
import { WrappedServer } from './wrapped-server.js';

/** Long enough for `npx` to fetch the server first. */
const LISTING_MS = 120_000;

export interface ListToolsOptions {
  readonly version: string;
  readonly warn: (message: string) => void;
  readonly stop: AbortSignal;
}

type Ask = (method: string, params: JsonObject) => Promise<Message>;

/** Every page of a server's tools, in whichever protocol generation it speaks. It calls none of them. */
export async function listTools(openLink: OpenLink, { version, warn, stop }: ListToolsOptions): Promise<ListedTool[]> {
  const decline = ({ id, method }: Message): void => {
    if (id === undefined || method === undefined) return;
    server.tell(
      method === 'ping' ? { jsonrpc: '2.0', id, result: {} } : failure(id, CODES.methodNotFound, 'Not offered.'),
    );
  };
  const server: WrappedServer = await WrappedServer.open(openLink, { onMessage: decline, onGone: () => {}, warn });
  const signal = AbortSignal.any([stop, AbortSignal.timeout(LISTING_MS)]);
  let id = 0;
  const ask: Ask = (method, params) =>
    server.ask({ jsonrpc: '2.0', id: ++id, method, params }, { send: decline, signal });
  try {
    const clientInfo = { name: 'custody', version };
    const { result } = await ask('initialize', { protocolVersion: '2025-11-25', capabilities: {}, clientInfo });
    if (result) server.tell(notification('notifications/initialized'));
    const envelope = { [META.version]: '2026-07-28', [META.client]: clientInfo, [META.capabilities]: {} };
    return await everyPage(ask, result ? undefined : envelope);
  } catch (cause) {
    const reason = signal.aborted && !stop.aborted ? `No list came in ${LISTING_MS / 1000} seconds.` : messageOf(cause);
    throw new CustodyError('unavailable', `The MCP server did not list its tools. ${reason}`, { cause });
  } finally {
    await server.close();
  }
}

async function everyPage(ask: Ask, _meta: JsonObject | undefined): Promise<ListedTool[]> {
  const listed: ListedTool[] = [];
  const cursors = new Set<string | undefined>();
  for (let cursor: string | undefined; !cursors.has(cursor); ) {
    cursors.add(cursor);
    const { result, error } = await ask('tools/list', { cursor, _meta });
    const { tools, nextCursor } = objectIn(result);
    if (!Array.isArray(tools)) throw new Error(`It answered: ${JSON.stringify(error ?? result)}`);
    for (const tool of tools.map(objectIn)) if (typeof tool.name === 'string') listed.push(tool as ListedTool);
    cursor = typeof nextCursor === 'string' ? nextCursor : undefined;
  }
  return listed;
}
