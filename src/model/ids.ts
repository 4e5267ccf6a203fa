import { randomFillSync } from 'node:crypto';

/** 120 bits in 24 characters of Crockford's base 32, in lower case. */
export type Id = string;

export const ID_PATTERN = /^[0-9a-hjkmnp-tv-z]{24}$/;

const ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz';
const ID_CHARS = 24;
const TIME_CHARS = 9;

/** A fresh id. It starts with the time, so that ids made together sit together in an index. */
export function newId(): Id {
  let id = '';
  for (let rest = Date.now(); id.length < TIME_CHARS; rest = Math.floor(rest / 32)) id = ALPHABET[rest % 32] + id;
  return id + spell(randomBytes(ID_CHARS - TIME_CHARS));
}

/** The id that a hash stands for: the low five bits of each of its first 24 bytes. */
export function idFromHash(hash: Uint8Array): Id {
  return spell(hash.subarray(0, ID_CHARS));
}

function spell(bytes: Uint8Array): string {
  let text = '';
  for (const byte of bytes) text += ALPHABET[byte & 31];
  return text;
}

const POOL_BYTES = 16 * 1024;
let pool = Buffer.alloc(0);

/** Random bytes, drawn from the system in bulk because a call for each salt costs more than hashing it. */
export function randomBytes(count: number): Buffer {
  if (pool.length < count) pool = randomFillSync(Buffer.alloc(Math.max(POOL_BYTES, count)));
  const bytes = pool.subarray(0, count);
  pool = pool.subarray(count);
  return bytes;
}
