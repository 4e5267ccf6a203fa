import { createPrivateKey, generateKeyPairSync, sign } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeSecretFile } from '../ledger/secret-file.js';
import { CustodyError } from '../model/errors.js';
import { type AnswerKind, type Signed, signedBytes } from './signatures.js';
import type { Statement } from './statement.js';

// People's private keys, on the machine where they sign. A file is named for its public key, never for its person.

export function personKeyPath(data: string, key: string): string {
  return join(data, 'keys', 'people', `${Buffer.from(key, 'base64url').toString('hex')}.pem`);
}

/** Gives the public key, for an admin to enrol. */
export function createPersonKey(data: string): string {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519');
  const key = publicKey.export({ format: 'jwk' }).x as string;
  writeSecretFile(personKeyPath(data, key), privateKey.export({ type: 'pkcs8', format: 'pem' }).toString());
  return key;
}

/** The first of a person's enrolled keys whose private half is in the data folder. */
export function heldKey(data: string, enrolled: readonly string[]): string | undefined {
  return enrolled.find((key) => existsSync(personKeyPath(data, key)));
}

export function signAs(data: string, enrolled: readonly string[], answer: AnswerKind, statement: Statement): Signed {
  const key = heldKey(data, enrolled);
  if (key === undefined) {
    throw new CustodyError(
      'missing-keys',
      `None of this person's signing keys is in ${data}. Point --data at the folder that holds theirs.`,
    );
  }
  const privateKey = createPrivateKey(readFileSync(personKeyPath(data, key)));
  return { key, signature: sign(null, signedBytes(answer, statement), privateKey).toString('base64url') };
}
