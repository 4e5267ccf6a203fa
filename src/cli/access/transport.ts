import { dirname } from 'node:path';
import type { z } from 'zod';
import { heldKey, keyRingFor } from '../../authority/key-ring.js';
import { embed, embedWithContract } from '../../client/embedded.js';
import { overHttp } from '../../client/http.js';
import type { Auditor } from '../../gate/checks.js';
import { CustodyError } from '../../model/errors.js';
import type { Operation, Transport } from '../../operations/operation.js';
import { getPerson } from '../../operations/people.js';
import type { Watching } from '../../watch/watch.js';
import { contractOf, type GlobalOptions } from '../options.js';
import { complain } from '../output.js';
import type { Acting } from '../shared/acting.js';
import { closingAfter } from './ledger.js';
import { tokenFor } from './logins.js';

/** For a question that makes the server read much of the ledger. */
export const PATIENT_MS = 300_000;

export interface TransportOptions {
  /** `govern` creates the ledger if need be, and puts the contract file in force if the ledger has none. */
  readonly access: 'read' | 'write' | 'create' | 'govern';
  readonly auditor?: Auditor;
  readonly watching?: Watching;
  /** How long to wait for a server's answer. */
  readonly timeoutMs?: number;
}

type Access = TransportOptions | TransportOptions['access'];

export const LONG_READ: TransportOptions = { access: 'read', timeoutMs: PATIENT_MS };

/** With `--server`, a token is the credential. Otherwise the data folder is. */
export async function openTransport(
  options: GlobalOptions,
  { access, auditor, watching, timeoutMs }: TransportOptions,
): Promise<Transport> {
  const { server, data, database, erasureDatabase, tenant } = options;
  if (server) return overHttp({ url: server, token: tokenFor(server), timeoutMs });
  const embedding = {
    data,
    database,
    erasureDatabase,
    tenant,
    auditor,
    ...watching,
    onWarning: (message: string) => complain('warning', message),
  };
  return access === 'govern'
    ? embedWithContract({ ...embedding, contract: contractOf(options) })
    : embed(embedding, access);
}

/** A server checks `--as` against the token. Without one, holding the person's key stands for that. */
export async function withTransport<T>(
  options: GlobalOptions & Acting,
  access: Access,
  work: (transport: Transport) => Promise<T>,
): Promise<T> {
  const { as, data, server } = options;
  const transport = await openTransport(options, typeof access === 'string' ? { access } : access);
  return closingAfter(transport, async () => {
    if (as !== undefined && !server) await requireKeyOf(transport, as, data);
    return work(transport);
  });
}

async function requireKeyOf(transport: Transport, name: string, data: string): Promise<void> {
  const ring = keyRingFor(data);
  const held = heldKey(ring, (await transport.call(getPerson, { name })).keys);
  if (!held) {
    throw new CustodyError('forbidden', `You cannot act as "${name}": none of their signing keys is in ${ring[0]}.`);
  }
  if (dirname(held.path) === ring[0]) return;
  complain('warning', `The key of "${name}" is in the data folder. Move ${held.path} to their own key folder.`);
}

/** For a command that calls one operation. */
export function ask<Input extends z.ZodObject, Output extends z.ZodType>(
  options: GlobalOptions & Acting,
  access: Access,
  operation: Operation<Input, Output>,
  input: z.input<Input>,
): Promise<z.output<Output>> {
  return withTransport(options, access, (transport) => transport.call(operation, input));
}
