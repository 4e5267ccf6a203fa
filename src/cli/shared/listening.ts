import { readFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { InvalidArgumentError, Option } from 'commander';
import type { Binding } from '../../http/bind.js';
import { isLoopback } from '../../http/loopback.js';
import { CustodyError, messageOf } from '../../model/errors.js';

export interface ListeningOptions {
  readonly host?: string;
  readonly port?: number;
  readonly tlsCert?: string;
  readonly tlsKey?: string;
  readonly allowPlainHttp?: boolean;
}

/** The options of every command that listens. */
export function listeningOptions(aboutPort: string): Option[] {
  return [
    new Option('--host <address>', 'where to listen (default: "127.0.0.1")').argParser(address),
    new Option('--port <number>', aboutPort).argParser(port),
    new Option('--tls-cert <file>', 'serve HTTPS with this certificate chain, in PEM'),
    new Option('--tls-key <file>', "the certificate's private key, in PEM"),
    new Option('--allow-plain-http', 'listen beyond loopback without TLS, as behind a TLS proxy or in a container'),
  ];
}

export function bindingIn(options: ListeningOptions, defaultPort: number): Binding {
  const { host = '127.0.0.1', port = defaultPort, tlsCert, tlsKey } = options;
  if (tlsCert !== undefined || tlsKey !== undefined) {
    return { host, port, tls: { cert: pem('--tls-cert', tlsCert), key: pem('--tls-key', tlsKey) } };
  }
  // Commander would take any value of the variable for a yes, even "false".
  const isAllowed = options.allowPlainHttp || /^(1|true)$/i.test(process.env.CUSTODY_ALLOW_PLAIN_HTTP ?? '');
  if (isAllowed || isLoopback(host)) return { host, port };
  throw new CustodyError(
    'invalid-input',
    `Plain HTTP on ${host} could be read on the network, with any token in it. Give --tls-cert and --tls-key. If only a TLS proxy or this machine can reach the port, as with a container's, give --allow-plain-http or set CUSTODY_ALLOW_PLAIN_HTTP=1.`,
  );
}

function pem(flag: string, path: string | undefined): Buffer {
  if (!path) throw new CustodyError('invalid-input', `HTTPS needs ${flag} too.`);
  // The error about a missing file would print the key itself.
  if (path.includes('-----')) throw new CustodyError('invalid-input', `${flag} takes a file's name, not its text.`);
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (cause) {
    throw new CustodyError('invalid-input', `${flag} could not be read (${messageOf(cause)}).`, { cause });
  }
  // Node would start with an empty one, and fail every handshake.
  if (bytes.includes('-----BEGIN ')) return bytes;
  throw new CustodyError('invalid-input', `${flag} must be in PEM, and ${path} is not.`);
}

/** An empty address is refused, since Node would take it to mean every interface. */
function address(text: string): string {
  const bare = text.trim().replace(/^\[(.*)\]$/, '$1');
  if (isIP(bare) || /^[\w.-]+$/.test(bare)) return bare;
  throw new InvalidArgumentError('Give an address such as 127.0.0.1 or ::1, and the port with --port.');
}

export function port(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('Give a number up to 65535, or 0 for any free port.');
}
