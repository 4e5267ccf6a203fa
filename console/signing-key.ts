import { get, update } from 'idb-keyval';
import { type AnswerKind, type Signed, signedBytes } from '../src/authority/signatures.js';
import type { Statement } from '../src/authority/statement.js';
import { encode } from './primitives.js';

/** An approver's key. The browser keeps the private half, and will sign with it but never hand it over, even to us. */
export interface SigningKey {
  readonly publicKey: string;
  sign(answer: AnswerKind, statement: Statement): Promise<Signed>;
}

/** Made on first use, one for each person of each ledger. */
export async function signingKey(origin: string, person: string): Promise<SigningKey> {
  if (!isSecureContext)
    throw new Error('A browser signs only on a page that is served over HTTPS, or from this machine.');
  const name = `${origin} ${person}`;
  if (!(await get(name))) {
    const made = await crypto.subtle.generateKey('Ed25519', false, ['sign', 'verify']);
    await update(name, (kept) => kept ?? made); // Another tab may have got there first.
  }
  const pair = (await get(name)) as CryptoKeyPair;
  const publicKey = encode(new Uint8Array(await crypto.subtle.exportKey('raw', pair.publicKey)), 'base64url');
  return {
    publicKey,
    async sign(answer, statement) {
      const signature = await crypto.subtle.sign(
        'Ed25519',
        pair.privateKey,
        new Uint8Array(signedBytes(answer, statement)),
      );
      return { key: publicKey, signature: encode(new Uint8Array(signature), 'base64url') };
    },
  };
}
