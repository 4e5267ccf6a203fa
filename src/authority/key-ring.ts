// People's private keys, in their own account on the machine where they sign. A file is named for its public key,
// never for its person.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';
import { writeSecretFile } from '../ledger/secret-file.js';
import { newSigningKey, signingKeyIn } from '../ledger/signing-key.js';
import { CustodyError } from '../model/errors.js';
import { encode } from '../proof/primitives.js';
import { accountFolder } from './account-folder.js';
import { type AnswerKind, type Signed, signedBytes } from './signatures.js';
import type { Statement } from './statement.js';

/** The folders in which keys are sought. New ones go in the first. */
export type KeyRing = readonly [own: string, ...others: string[]];

/** This account's key folder, and then the place in the data folder where the first release stored keys. */
export function keyRingFor(data: string): KeyRing {
  const own = resolve(process.env.CUSTODY_KEYS || accountFolder('keys'));
  if (!(own + sep).startsWith(resolve(data) + sep)) return [own, keysInData(data)];
  throw new CustodyError(
    'invalid-input',
    `The key folder ${own} lies inside the data folder, whose readers could then sign. Set CUSTODY_KEYS to another.`,
  );
}

export function keysInData(data: string): string {
  return join(data, 'keys', 'people');
}

export function personKeyPath(folder: string, key: string): string {
  return join(folder, `${Buffer.from(key, 'base64url').toString('hex')}.pem`);
}

/** Gives the public key, for an admin to enrol. */
export function createPersonKey([own]: KeyRing): string {
  const { publicKey, pem } = newSigningKey();
  const key = encode(publicKey, 'base64url');
  writeSecretFile(personKeyPath(own, key), pem);
  return key;
}

/** The public keys in this account's own folder. */
export function ownKeys([own]: KeyRing): string[] {
  const names = existsSync(own) ? readdirSync(own).filter((name) => /^[0-9a-f]{64}\.pem$/.test(name)) : [];
  return names.map((name) => Buffer.from(name.slice(0, 64), 'hex').toString('base64url'));
}

/** The first of these public keys whose private half is in the ring, with its file. */
export function heldKey(ring: KeyRing, keys: readonly string[]): { key: string; path: string } | undefined {
  const places = keys.flatMap((key) => ring.map((folder) => ({ key, path: personKeyPath(folder, key) })));
  return places.find(({ path }) => existsSync(path));
}

export function signAs(ring: KeyRing, enrolled: readonly string[], answer: AnswerKind, statement: Statement): Signed {
  const held = heldKey(ring, enrolled);
  if (!held) {
    throw new CustodyError(
      'missing-keys',
      `None of this person's signing keys is in ${ring[0]}. Sign from their own account, or point CUSTODY_KEYS at their keys.`,
    );
  }
  const { sign } = signingKeyIn(readFileSync(held.path, 'utf8'));
  return { key: held.key, signature: encode(sign(signedBytes(answer, statement)), 'base64url') };
}
