// All that `proof` needs from its platform. A browser build replaces this one file.
import { createHash, createPublicKey, hash, verify } from 'node:crypto';

type Encoding = 'base64' | 'base64url' | 'hex';

const scratch = new Uint8Array(64 * 1024);

/** SHA-256 of the parts, one after another. */
export function sha256(...parts: readonly Uint8Array[]): Uint8Array {
  // Node gives a digest its own allocation, which costs more than the hashing. A string goes into the shared pool.
  return Buffer.from(digest(parts, 'binary'), 'binary');
}

/** The same, in base64url. */
export function sha256Text(...parts: readonly Uint8Array[]): string {
  return digest(parts, 'base64url');
}

function digest(parts: readonly Uint8Array[], encoding: 'binary' | 'base64url'): string {
  let length = 0;
  for (const part of parts) {
    if (length + part.length > scratch.length) {
      return parts.reduce((hasher, each) => hasher.update(each), createHash('sha256')).digest(encoding);
    }
    scratch.set(part, length);
    length += part.length;
  }
  return hash('sha256', scratch.subarray(0, length), encoding);
}

export function verifyEd25519(publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array): boolean {
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: encode(publicKey, 'base64url') };
  return verify(null, message, createPublicKey({ key: jwk, format: 'jwk' }), signature);
}

export function encode(bytes: Uint8Array, encoding: Encoding): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength).toString(encoding);
}

/** Undefined unless the text is the one spelling of some bytes. */
export function decode(text: string, encoding: Encoding): Uint8Array | undefined {
  const bytes = Buffer.from(text, encoding);
  return bytes.toString(encoding) === text ? bytes : undefined;
}

export function utf8(text: string): Uint8Array {
  return Buffer.from(text);
}

export function sameBytes(a: Uint8Array, b: Uint8Array): boolean {
  return Buffer.compare(a, b) === 0;
}
