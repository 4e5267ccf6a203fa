// Takes the place of `src/proof/primitives.ts` in the browser, whose own SHA-256 is asynchronous.
import { ed25519 } from '@noble/curves/ed25519.js';
import { equalBytes } from '@noble/curves/utils.js';
import { sha256 as hasher } from '@noble/hashes/sha2.js';
import { base64, base64urlnopad, hex } from '@scure/base';
import type * as Node from '../src/proof/primitives.js';

const CODECS = { base64, base64url: base64urlnopad, hex };

export const sha256: typeof Node.sha256 = (...parts) =>
  parts.reduce((hash, part) => hash.update(part), hasher.create()).digest();

export const sha256Text: typeof Node.sha256Text = (...parts) => encode(sha256(...parts), 'base64url');

export const verifyEd25519: typeof Node.verifyEd25519 = (publicKey, message, signature) =>
  signature.length === 64 && ed25519.verify(signature, message, publicKey, { zip215: false });

export const encode: typeof Node.encode = (bytes, encoding) => CODECS[encoding].encode(bytes);

export const decode: typeof Node.decode = (text, encoding) => {
  try {
    const bytes = CODECS[encoding].decode(text);
    return encode(bytes, encoding) === text ? bytes : undefined;
  } catch {
    return undefined;
  }
};

export const utf8: typeof Node.utf8 = (text) => new TextEncoder().encode(text);

export const sameBytes: typeof Node.sameBytes = equalBytes;
