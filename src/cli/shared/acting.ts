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
    "who does this: their key must be in your key folder, or the server's token be theirs",
  );
}

export function reasonOption(): Option {
  return new Option('--reason <text>', 'why, for the record');
}

/** For what only a person can do. A server learns who that is from the token. */
export function requireAs({ as, server }: GlobalOptions & Acting): void {
  if (as === undefined && !server) throw new CustodyError('invalid-input', 'Say who you are, with --as PERSON.');
}
