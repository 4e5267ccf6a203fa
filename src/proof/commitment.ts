import { sha256Text, utf8 } from './primitives.js';

export const SALT_BYTES = 32;

const DOMAIN = utf8('custody-payload-v1');

/** What an entry holds in place of a payload. Once the salt is erased, it says nothing about the content. */
export function commitment(salt: Uint8Array, bytes: Uint8Array): string {
  return sha256Text(DOMAIN, salt, bytes);
}
