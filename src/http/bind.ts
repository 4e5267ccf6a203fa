import { once } from 'node:events';
import { createServer, type RequestListener, type Server, type ServerOptions } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { CustodyError, messageOf } from '../model/errors.js';

/** Where a server listens. */
export interface Binding {
  readonly host: string;
  /** 0 takes any that is free. */
  readonly port: number;
  /** In PEM. With them it speaks HTTPS, and nothing else. */
  readonly tls?: { readonly cert: Buffer; readonly key: Buffer };
}

export async function bind(
  { host, port, tls }: Binding,
  answer: RequestListener,
  options: ServerOptions = {},
): Promise<{ readonly server: Server; readonly url: string }> {
  const server = tls ? await secureServer({ ...options, ...tls }) : createServer(options);
  await once(server.on('request', answer).listen(port, host), 'listening').catch((cause) => {
    const message = `The server cannot listen there (${messageOf(cause)}). Choose another --port or --host.`;
    throw new CustodyError('invalid-input', message, { cause });
  });
  const { address, port: bound } = server.address() as AddressInfo;
  return { server, url: `${tls ? 'https' : 'http'}://${isIPv6(address) ? `[${address}]` : address}:${bound}` };
}

/** A shutdown cannot close a connection that is still in its handshake, and so waits this long for it. */
const HANDSHAKE_MS = 10_000;

async function secureServer(options: ServerOptions & Binding['tls']): Promise<Server> {
  const https = await import('node:https');
  try {
    return https.createServer({ ...options, minVersion: 'TLSv1.2', handshakeTimeout: HANDSHAKE_MS });
  } catch (cause) {
    throw new CustodyError(
      'invalid-input',
      `--tls-cert and --tls-key must be a certificate and its key, in PEM and with no passphrase (${messageOf(cause)}).`,
      { cause },
    );
  }
}
