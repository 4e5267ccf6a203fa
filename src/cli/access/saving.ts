import { createWriteStream, existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { download } from '../../client/http.js';
import { CustodyError } from '../../model/errors.js';
import { newId } from '../../model/ids.js';
import type { Document } from '../../operations/documents.js';
import { checked } from '../../operations/operation.js';
import { aboutWhat } from '../../retention/disclosures.js';
import type { GlobalOptions } from '../options.js';
import { recordExport } from './disclosing.js';
import { withLedger } from './ledger.js';
import { tokenFor } from './logins.js';
import { PATIENT_MS } from './transport.js';

/** Saves a document as the file `out`. `via` is the command, for the record of the export. */
export async function fetchInto(
  out: string,
  via: string,
  document: Document,
  input: object,
  options: GlobalOptions,
): Promise<void> {
  const { server } = options;
  if (server) {
    return save(out, await download({ url: server, token: tokenFor(server), timeoutMs: PATIENT_MS }, document, input));
  }
  return withLedger(options, 'write', async (ledger) => {
    await save(out, document.write(ledger, checked(document.input, input)));
    await recordExport(ledger, { via, ...(await aboutWhat(ledger, input)) });
  });
}

/** It takes its name only when it is whole, so that half a report never passes for one. */
export async function save(out: string, parts: AsyncIterable<unknown>): Promise<void> {
  if (!existsSync(dirname(out)))
    throw new CustodyError('not-found', `There is no folder ${dirname(out)}. Make it first.`);
  const partial = `${out}.${newId()}.partial`;
  async function* bytes(): AsyncGenerator<string | Uint8Array> {
    for await (const part of parts) yield part instanceof Uint8Array ? part : String(part);
  }
  try {
    await pipeline(bytes, createWriteStream(partial, { flags: 'wx', mode: 0o600 }));
    await rename(partial, out);
  } finally {
    await rm(partial, { force: true });
  }
}
