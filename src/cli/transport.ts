import { embed, embedWithContract } from '../client/embedded.js';
import { overHttp } from '../client/http.js';
import type { Auditor } from '../gate/auditor.js';
import type { Transport } from '../operations/operation.js';
import type { Watching } from '../watch/watch.js';
import { closingAfter, type GlobalOptions } from './options.js';
import { complain } from './output.js';

/** For a question that makes the server read much of the ledger. */
export const PATIENT_MS = 300_000;

export interface Reaching {
  /** `govern` creates the ledger if need be, and puts the contract file in force if the ledger has none. */
  readonly access: 'read' | 'write' | 'create' | 'govern';
  readonly auditor?: Auditor;
  readonly watching?: Watching;
  /** How long to wait for a server's answer. */
  readonly timeoutMs?: number;
}

/** With `--server`, the token in CUSTODY_TOKEN is the credential. Otherwise the data folder is. */
export async function openTransport(
  options: GlobalOptions,
  { access, auditor, watching, timeoutMs }: Reaching,
): Promise<Transport> {
  const { server, data, database, erasureDatabase, tenant, contract } = options;
  if (server) return overHttp({ url: server, token: process.env.CUSTODY_TOKEN, timeoutMs });
  const embedding = {
    data,
    database,
    erasureDatabase,
    tenant,
    contract,
    auditor,
    ...watching,
    onWarning: (message: string) => complain('warning', message),
  };
  return access === 'govern' ? embedWithContract(embedding) : embed(embedding, access);
}

export async function withTransport<T>(
  options: GlobalOptions,
  reaching: Reaching,
  work: (transport: Transport) => Promise<T>,
): Promise<T> {
  const transport = await openTransport(options, reaching);
  return closingAfter(transport, () => work(transport));
}
