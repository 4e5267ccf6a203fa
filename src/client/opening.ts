// What `openCustody` and `connect` make of their options, and of the variables that stand in for those left out.
import { resolve } from 'node:path';
import { type OptionNames, refuseUnknownOptions } from '../contract/known-options.js';
import { CustodyError } from '../model/errors.js';
import { findContract, findData, variable } from '../operations/project.js';
import type { Polling } from './belief-poll.js';
import type { Embedding } from './embedded.js';
import type { Connection } from './http.js';

export interface CustodyOptions extends Embedding, Polling {
  /**
   * A standing grant's token, under which runs are opened. The default is `CUSTODY_TOKEN`. Without one, each run names
   * its person and agent.
   */
  readonly token?: string;
}

export interface ConnectOptions extends Partial<Connection>, Polling, Pick<Embedding, 'onWarning'> {}

const SHARED = { token: true, onWarning: true, model: true, poll: true } as const;

const CONNECTING: OptionNames<ConnectOptions> = { ...SHARED, url: true, timeoutMs: true };

const EMBEDDING: OptionNames<CustodyOptions> = {
  ...{ data: true, database: true, tenant: true, contract: true },
  ...{ auditor: true, detectors: true, embeddings: true, ...SHARED },
};

export function embeddingFrom(options: CustodyOptions): CustodyOptions {
  refuseUnknownOptions('openCustody()', options, EMBEDDING);
  if (variable('SERVER') && !options.data && !options.database) {
    throw new CustodyError(
      'invalid-input',
      'CUSTODY_SERVER is set, so commands such as `custody stop` go to that server and would not reach this program. Use connect(), or unset it.',
    );
  }
  // Absolute, since the program may change its working folder later.
  const data = resolve(options.data || (variable('DATA') ?? findData()));
  return {
    ...options,
    data,
    database: options.database || variable('DATABASE'),
    tenant: options.tenant ?? variable('TENANT'),
    contract: options.contract || (variable('CONTRACT') ?? findContract(data)),
    token: options.token ?? variable('TOKEN'),
  };
}

export function connectionFrom(options: ConnectOptions): ConnectOptions & Connection {
  refuseUnknownOptions('connect()', options, CONNECTING);
  const { url = variable('SERVER'), token = variable('TOKEN') } = options;
  if (url !== undefined) return { ...options, url, token };
  throw new CustodyError('invalid-input', "Give connect() the server's url, or set CUSTODY_SERVER.");
}
