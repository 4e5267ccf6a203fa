import { sha256, utf8 } from '../proof/primitives.js';

const BLOCK_BYTES = 64;

/**
 * HMAC-SHA-256 (RFC 2104) under one key. An import needs several for each span, and `createHmac`, against which this
 * is tested, spends most of its time on setting the key up again.
 */
export function hmacUnder(key: Uint8Array): (text: string) => Uint8Array {
  const block = new Uint8Array(BLOCK_BYTES);
  block.set(key.length > BLOCK_BYTES ? sha256(key) : key);
  const inner = block.map((byte) => byte ^ 0x36);
  const outer = block.map((byte) => byte ^ 0x5c);
  return (text) => sha256(outer, sha256(inner, utf8(text)));
}
