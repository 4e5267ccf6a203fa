// What the gate needs of a waiting call and the record must not hold: its arguments with their credentials. They are
// kept beside the ledger, so no export, backup or feed has them, and encrypted, so the store alone does not either.
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import type { Entry } from '../model/entry.js';
import type { Json } from '../model/json.js';
import { tampered } from './decode.js';
import type { Digest } from './indexing.js';

const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** The nonce, the tag and the ciphertext, in base64. */
export function encryptFor(entry: Entry, value: Json, digest: Digest): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, keyFor(entry, digest), nonce);
  const bytes = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
  return Buffer.concat([nonce, cipher.getAuthTag(), bytes]).toString('base64');
}

export function decryptFor(entry: Entry, stored: string, digest: Digest): Json {
  const bytes = Buffer.from(stored, 'base64');
  const key = keyFor(entry, digest);
  try {
    const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_BYTES), { authTagLength: TAG_BYTES });
    decipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
    return JSON.parse(
      Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]).toString(),
    );
  } catch {
    throw tampered(`The credentials of entry ${entry.seq} are not what was stored`);
  }
}

/** Each entry has its own, so one entry's row is of no use as another's. */
function keyFor({ id }: Entry, digest: Digest): Buffer {
  return Buffer.from(hkdfSync('sha256', digest('withheld-key', id), '', 'custody withheld', 32));
}
