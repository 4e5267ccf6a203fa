import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { CustodyError, messageOf } from '../model/errors.js';
import type { ServerLimits } from './limits.js';

export interface Listener {
  readonly url: string;
  /** Takes no more connections, and resolves once the requests in flight have been answered. */
  close(): Promise<void>;
}

/** Longer than the common clients and load balancers keep a connection, so that they are the ones to close it. */
const KEEP_ALIVE_MS = 65_000;
const IDLE_CHECK_MS = 50;

export async function listen(
  fetch: Parameters<typeof getRequestListener>[0],
  { host, port }: { readonly host: string; readonly port: number },
  { receiveMs, shutdownMs }: ServerLimits,
): Promise<Listener> {
  const answer = getRequestListener(fetch);
  const inFlight = new Map<ServerResponse, Promise<void>>();
  const timeouts = { requestTimeout: receiveMs, keepAliveTimeout: KEEP_ALIVE_MS, connectionsCheckingInterval: 1000 };
  const server = createServer(timeouts, (incoming, outgoing) => {
    if (!server.listening) outgoing.shouldKeepAlive = false;
    inFlight.set(
      outgoing,
      answer(incoming, outgoing).finally(() => inFlight.delete(outgoing)),
    );
  });
  await once(server.listen(port, host), 'listening').catch((cause) => {
    const message = `The server cannot listen there (${messageOf(cause)}). Choose another --port or --host.`;
    throw new CustodyError('invalid-input', message, { cause });
  });

  const bound = server.address() as AddressInfo;
  return {
    url: `http://${isIPv6(bound.address) ? `[${bound.address}]` : bound.address}:${bound.port}`,
    async close() {
      for (const outgoing of inFlight.keys()) outgoing.shouldKeepAlive = false;
      const deadline = Date.now() + shutdownMs;
      const timer = setInterval(() => {
        if (Date.now() >= deadline) server.closeAllConnections();
        else server.closeIdleConnections();
      }, IDLE_CHECK_MS);
      await once(server.close(), 'close');
      clearInterval(timer);
      await Promise.allSettled(inFlight.values());
    },
  };
}
