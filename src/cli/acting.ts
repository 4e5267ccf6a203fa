import { Option } from 'commander';
import { heldKey } from '../authority/key-ring.js';
import { CustodyError } from '../model/errors.js';
import type { Transport } from '../operations/operation.js';
import { getPerson } from '../operations/people.js';
import type { GlobalOptions } from './options.js';
import { type Reaching, withTransport } from './transport.js';

export interface Acting {
  readonly as?: string;
  readonly reason?: string;
}

export function asOption(): Option {
  return new Option('--as <person>', "who does this: their key must be in --data, or the server's token be theirs");
}

export function reasonOption(): Option {
  return new Option('--reason <text>', 'why, for the record');
}

/** For what only a person can do. A server learns who that is from the token. */
export function requireAs({ as, server }: GlobalOptions & Acting): void {
  if (as === undefined && !server) throw new CustodyError('invalid-input', 'Say who you are, with --as PERSON.');
}

/** Like `withTransport`. A server checks `--as` against the token; here, holding the person's key stands for that. */
export function withActing<T>(
  options: GlobalOptions & Acting,
  reaching: Reaching | Reaching['access'],
  work: (transport: Transport) => Promise<T>,
): Promise<T> {
  const { as, data, server } = options;
  return withTransport(options, typeof reaching === 'string' ? { access: reaching } : reaching, async (transport) => {
    if (as !== undefined && !server && !heldKey(data, (await transport.call(getPerson, { name: as })).keys)) {
      throw new CustodyError('forbidden', `You cannot act as "${as}": none of their signing keys is in ${data}.`);
    }
    return work(transport);
  });
}
