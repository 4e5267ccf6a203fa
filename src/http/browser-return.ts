import { EventEmitter, once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { bind } from './bind.js';

/** Where a browser comes back to this machine, at the end of a sign-in. */
export interface BrowserReturn {
  readonly url: string;
  readonly port: number;
  /** The query of the next request that has this OAuth `state`. Any other request is turned away. */
  query(state: string | undefined, signal: AbortSignal): Promise<URLSearchParams>;
  close(): void;
}

/** Listens on loopback. The port 0 takes any that is free. */
export async function listenForBrowser(port: number): Promise<BrowserReturn> {
  const browser = new EventEmitter();
  let expected: string | undefined;
  const { server, url } = await bind({ host: '127.0.0.1', port }, (request, response) => {
    const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
    const isOurs = query.get('state') === expected;
    response.writeHead(isOurs ? 200 : 404, { 'content-type': 'text/plain; charset=utf-8' });
    response.end(isOurs ? 'You can close this page. The terminal says how the sign-in ended.' : 'Not found.', () => {
      if (isOurs) browser.emit('return', query);
    });
  });
  return {
    url,
    port: (server.address() as AddressInfo).port,
    async query(state, signal) {
      expected = state;
      return (await once(browser, 'return', { signal }))[0];
    },
    close: () => server.close().closeAllConnections(),
  };
}
