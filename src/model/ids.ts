import { randomFillSync } from 'node:crypto';

/** 120 bits in 24 characters of Crockford's base 32, in lower case. */
export type Id = string;

export const ID_PATTERN = /^[0-9a-hjkmnp-tv-z]{24}$/;

const ALPHABET = '0123456789abcdefghjkmnpqrstvwxyz';
const ID_CHARS = 24;
const TIME_CHARS = 9;

/** A fresh id. It starts with the time, so that ids made together sit together in an index. */
export function newId(): Id {
  const digits = randomBytes(ID_CHARS);
  for (let at = TIME_CHARS - 1, rest = Date.now(); at >= 0; at--, rest = Math.floor(rest / 32)) digits[at] = rest % 32;
  return idFromHash(digits);
}

/** A string that is built by adding characters is a chain of pieces, which every later use would have to follow. */
const spelling = Buffer.alloc(ID_CHARS);

/** The id that a hash stands for: the low five bits of each of its first 24 bytes. */
export function idFromHash(hash: Uint8Array): Id {
  for (let at = 0; at < ID_CHARS; at++) spelling[at] = ALPHABET.charCodeAt((hash[at] as number) & 31);
  return spelling.toString('latin1');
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
