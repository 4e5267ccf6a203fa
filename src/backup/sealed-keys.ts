// A backup's keys are one JSON object, `{salt, nonce, sealed}`, in base64url. `sealed` is AES-256-GCM, with its tag at
// the end, under scrypt(passphrase, salt, N = 2^17, r = 8, p = 1). Inside is JSON: for each tenant, the text of each of
// its key files, by the file's path in the data folder. The ledger's own is not under the master key there, so that a
// restore needs only the passphrase.

import { randomBytes, scryptSync } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join, relative, sep } from 'node:path';
import { keysInData, personKeyPath } from '../authority/key-ring.js';
import { ignoreInGit } from '../ledger/ignore-in-git.js';
import { ofKind } from '../ledger/indexing.js';
import { keyFilePath, readKeyFile, writeKeyFile } from '../ledger/key-folder.js';
import type { Ledger } from '../ledger/ledger.js';
import { writeSecretFile } from '../ledger/secret-file.js';
import { decrypt, encrypt, NONCE_BYTES } from '../model/encryption.js';
import { isKind } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { objectIn } from '../proof/verifier/text.js';

export type KeyFiles = Readonly<Record<string, string>>;

const SCRYPT = { N: 2 ** 17, r: 8, p: 1, maxmem: 256 * 1024 * 1024 };
const PASSPHRASE_CHARS = 16;
const KEY_PATH = /^keys\/(people\/)?[\w-]+\.(json|pem)$/;

/** The ledger's own key file, and any of its people's that are still in the data folder. */
export async function keyFilesOf(ledger: Ledger): Promise<KeyFiles> {
  const { data } = ledger.options;
  const enrolled = (await ledger.under([ofKind('enrolment')])).flatMap((entry) =>
    isKind(entry, 'enrolment') ? entry.body.keys : [],
  );
  const { origin } = ledger.genesis;
  const people = enrolled.map((key) => personKeyPath(keysInData(data), key)).filter(existsSync);
  const files: (readonly [path: string, text: string])[] = [
    [keyFilePath(data, origin), JSON.stringify(readKeyFile(data, origin))],
    ...people.map((path) => [path, readFileSync(path, 'utf8')] as const),
  ];
  return Object.fromEntries(files.map(([path, text]) => [relative(data, path).replaceAll(sep, '/'), text]));
}

/** A file that is there already may hold a later key, so it stays. */
export function putKeyFiles(data: string, files: KeyFiles): void {
  for (const [path, text] of Object.entries(files)) {
    if (!KEY_PATH.test(path)) throw new CustodyError('invalid-input', "The backup's keys hold a file that is no key.");
    if (existsSync(join(data, path))) continue;
    if (path.endsWith('.json')) writeKeyFile(data, JSON.parse(text));
    else writeSecretFile(join(data, path), text);
  }
  ignoreInGit(data);
}

export function requireStrong(passphrase: string): void {
  if (passphrase.trim().length >= PASSPHRASE_CHARS) return;
  throw new CustodyError(
    'invalid-input',
    `CUSTODY_BACKUP_PASSPHRASE must have at least ${PASSPHRASE_CHARS} characters.`,
  );
}

export function sealKeys(keys: ReadonlyMap<string, KeyFiles>, passphrase: string): string {
  const salt = randomBytes(16);
  const whole = encrypt(secretFrom(passphrase, salt), '', Buffer.from(JSON.stringify(Object.fromEntries(keys))));
  const [nonce, sealed] = [whole.subarray(0, NONCE_BYTES), whole.subarray(NONCE_BYTES)];
  const spelled = (bytes: Buffer): string => bytes.toString('base64url');
  return JSON.stringify({ salt: spelled(salt), nonce: spelled(nonce), sealed: spelled(sealed) });
}

export function unsealKeys(text: string, passphrase: string): Map<string, KeyFiles> {
  const fields = objectIn(text.trim());
  const field = (name: string): Buffer => Buffer.from(String(fields?.[name]), 'base64url');
  const clear = decrypt(secretFrom(passphrase, field('salt')), '', Buffer.concat([field('nonce'), field('sealed')]));
  if (clear) return new Map(Object.entries(JSON.parse(clear.toString())));
  const message = "CUSTODY_BACKUP_PASSPHRASE does not open the backup's keys. It is wrong, or their file is damaged.";
  throw new CustodyError('missing-keys', message);
}

/** A passphrase is typed again years later, on another keyboard, or read from a file with its line end. */
function secretFrom(passphrase: string, salt: Buffer): Buffer {
  return scryptSync(passphrase.trim().normalize('NFKC'), salt, 32, SCRYPT);
}
