import { get, set, update, values } from 'idb-keyval';
import type { OfferedKeys } from '../src/authority/sign-in.js';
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
  const name = nameOf(origin, person);
  if (!(await get(name))) {
    const made = await newPair();
    await update(name, (kept) => kept ?? made); // Another tab may have got there first.
  }
  const pair = (await get(name)) as CryptoKeyPair;
  const publicKey = await publicKeyOf(pair);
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

/** For a company sign-in, which enrols the new key unless one that this browser holds is the person's already. */
export async function keysToOffer(): Promise<{
  readonly offered: OfferedKeys;
  keep(origin: string, person: string, key: string): Promise<void>;
}> {
  const pairs = [await newPair(), ...(await values<CryptoKeyPair>())];
  const keys = await Promise.all(pairs.map(publicKeyOf));
  return {
    offered: { newKey: keys[0], heldKeys: keys.slice(1) },
    keep: (origin, person, key) => set(nameOf(origin, person), pairs[keys.indexOf(key)]),
  };
}

function nameOf(origin: string, person: string): string {
  return `${origin} ${person}`;
}

function newPair(): Promise<CryptoKeyPair> {
  return crypto.subtle.generateKey('Ed25519', false, ['sign', 'verify']);
}

async function publicKeyOf({ publicKey }: CryptoKeyPair): Promise<string> {
  return encode(new Uint8Array(await crypto.subtle.exportKey('raw', publicKey)), 'base64url');
}
