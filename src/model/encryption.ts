// The one cipher, for content, key files and a backup's keys alike:
//
//   sealed = nonce (12 random bytes) || AES-256-GCM ciphertext || tag (16 bytes)
//
// Random nonces are safe for 2^32 messages under one key.

import { type CipherKey, createCipheriv, createDecipheriv } from 'node:crypto';
import { randomBytes } from './ids.js';

const ALGORITHM = 'aes-256-gcm';
export const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** The result opens only with the same `associated` data, which it does not hold. */
export function encrypt(key: CipherKey, associated: string, clear: Uint8Array): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(ALGORITHM, key, nonce).setAAD(Buffer.from(associated));
  return Buffer.concat([nonce, cipher.update(clear), cipher.final(), cipher.getAuthTag()]);
}

/** Undefined if it is not what `encrypt` gave. */
export function decrypt(key: CipherKey, associated: string, sealed: Uint8Array): Buffer | undefined {
  if (sealed.length < NONCE_BYTES + TAG_BYTES) return undefined;
  const decipher = createDecipheriv(ALGORITHM, key, sealed.subarray(0, NONCE_BYTES))
    .setAAD(Buffer.from(associated))
    .setAuthTag(sealed.subarray(-TAG_BYTES));
  const clear = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
  try {
    decipher.final();
    return clear;
  } catch {
    return undefined;
  }
}
