import { Option } from 'commander';
import { CustodyError } from '../../model/errors.js';
import type { GlobalOptions } from '../options.js';

export interface Acting {
  readonly as?: string;
  readonly reason?: string;
}

export function asOption(): Option {
  return new Option(
    '--as <person>',
    'the person who does this; you must hold their signing key or, with --server, their token',
  );
}

export function reasonOption(): Option {
  return new Option('--reason <text>', 'the reason, which is recorded');
}

/** For what only a person can do. A server learns who that is from the token. */
export function requireAs({ as, server }: GlobalOptions & Acting): void {
  if (as === undefined && !server) throw new CustodyError('invalid-input', 'Say who you are, with --as PERSON.');
}
