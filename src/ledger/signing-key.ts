import { createPrivateKey, createPublicKey, generateKeyPairSync, sign } from 'node:crypto';
import type { Sign } from '../proof/note.js';

/** A private Ed25519 key. */
export interface SigningKey {
  /** PKCS #8. */
  readonly pem: string;
  readonly publicKey: Uint8Array;
  readonly sign: Sign;
}

export function newSigningKey(): SigningKey {
  return signingKeyIn(generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString());
}

export function signingKeyIn(pem: string): SigningKey {
  const secret = createPrivateKey(pem);
  const { x = '' } = createPublicKey(secret).export({ format: 'jwk' });
  return { pem, publicKey: Buffer.from(x, 'base64url'), sign: (message) => sign(null, message, secret) };
}
