import { hash } from 'node:crypto';
import { redact } from '../ledger/redact.js';
import { CustodyError } from '../model/errors.js';
import { canonicalJson, exactJson, type Json } from '../model/json.js';

/** Key order, and `1.0` against `1`, make no difference to it. `undefined` is a record that does not exist. */
export function fingerprint(value: Json | undefined): string {
  return hash('sha256', value === undefined ? '' : canonicalJson(value), 'base64url');
}

/** Refuses a value that holds a credential. Redacting it, as in other payloads, would change what the agent reads back. */
export async function keepable(value: unknown): Promise<Json> {
  const exact = exactJson(value, 'value');
  if (canonicalJson(await redact(exact)) === canonicalJson(exact)) return exact;
  throw new CustodyError(
    'invalid-input',
    'The value holds a credential, which the ledger never stores. Keep a reference to it, or wrap your own store.',
  );
}
