import { once } from 'node:events';
import type { RequestListener, ServerResponse } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { type Binding, bind } from '../http/bind.js';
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
  binding: Binding,
  { receiveMs, shutdownMs }: ServerLimits,
): Promise<Listener> {
  const answer = getRequestListener(fetch);
  const inFlight = new Map<ServerResponse, Promise<void>>();
  const timeouts = { requestTimeout: receiveMs, keepAliveTimeout: KEEP_ALIVE_MS, connectionsCheckingInterval: 1000 };
  let isClosing = false;
  const onRequest: RequestListener = (incoming, outgoing) => {
    if (isClosing) outgoing.shouldKeepAlive = false;
    inFlight.set(
      outgoing,
      answer(incoming, outgoing).finally(() => inFlight.delete(outgoing)),
    );
  };
  const { server, url } = await bind(binding, onRequest, timeouts);
  return {
    url,
    async close() {
      isClosing = true;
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
