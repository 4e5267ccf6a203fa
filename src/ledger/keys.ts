import { createHmac, createSecretKey, hkdfSync, type KeyObject } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Body } from '../model/entry.js';
import { CustodyError, messageOf } from '../model/errors.js';
import { type Id, idFromHash, newId, randomBytes } from '../model/ids.js';
import { formatVerifierKey, isSignedBy, type Note, signNote, type VerifierKey, verifierKey } from '../proof/note.js';
import { encode, sameBytes, sha256 } from '../proof/primitives.js';
import { replaceSecretFile, writeSecretFile } from './secret-file.js';
import { newSigningKey, type SigningKey, signingKeyIn } from './signing-key.js';

interface KeyFile {
  readonly origin: string;
  /** PKCS #8, in PEM. */
  readonly signingKey: string;
  /** During a rotation, when either may turn out to be the key in force. */
  readonly nextSigningKey?: string;
  /** 32 bytes in base64url. */
  readonly digestKey: string;
}

/** One ledger's secrets. They live in the data folder, never in the store. */
export class LedgerKeys {
  /** The body of entry 0. */
  readonly genesis: Body<'genesis'>;
  /** The root of the keys that encrypt this ledger's content. What is stored depends on how it is derived. */
  readonly contentKey: KeyObject;
  readonly #path: string;
  readonly #digestKey: KeyObject;
  #signingKeys: [SigningKey, ...SigningKey[]];

  private constructor(path: string, file: KeyFile, genesis: Body<'genesis'>) {
    this.genesis = genesis;
    this.#path = path;
    this.#digestKey = createSecretKey(Buffer.from(file.digestKey, 'base64url'));
    this.contentKey = createSecretKey(Buffer.from(hkdfSync('sha256', this.#digestKey, '', 'custody content', 32)));
    this.#signingKeys = signingKeysIn(file);
  }

  /** Makes the keys of a new ledger, and has them on disk before it returns. */
  static create(data: string): LedgerKeys {
    const [origin, { pem, publicKey }] = [`custody/${newId()}`, newSigningKey()];
    const file: KeyFile = { origin, signingKey: pem, digestKey: randomBytes(32).toString('base64url') };
    writeSecretFile(keyFilePath(data, origin), textOf(file));
    const key = formatVerifierKey(verifierKey(origin, publicKey));
    return new LedgerKeys(keyFilePath(data, origin), file, { origin, key, digestKey: fingerprintOf(file) });
  }

  /** Only the ledger can say which signing key is in force, so a writer goes on to `require` that one. */
  static load(data: string, genesis: Body<'genesis'>): LedgerKeys {
    const path = keyFilePath(data, genesis.origin);
    return reading(path, (file) => {
      if (file.origin === genesis.origin && fingerprintOf(file) === genesis.digestKey) {
        return new LedgerKeys(path, file, genesis);
      }
      throw new Error('they are not the keys that entry 0 names');
    });
  }

  /** The file is read again for a key that is not at hand, since another process may have rotated it in. */
  require(key: VerifierKey): SigningKey {
    const find = (): SigningKey | undefined =>
      this.#signingKeys.find(({ publicKey }) => sameBytes(publicKey, key.publicKey));
    if (!find()) this.#signingKeys = reading(this.#path, signingKeysIn);
    const found = find();
    if (found) return found;
    throw new CustodyError(
      'missing-keys',
      `${this.#path} does not hold the ledger's signing key, ${encode(key.id, 'hex')}. ` +
        'If the key was rotated, copy that file from where `custody key --rotate` was run. Otherwise restore it.',
    );
  }

  hasSigned(note: Note): boolean {
    return this.#signingKeys.some((held) => isSignedBy(note, this.#verifierOf(held)));
  }

  sign(text: string, key = this.#verifierOf(this.#signingKeys[0])): string {
    return signNote(text, key, this.require(key).sign);
  }

  /** Makes the key that will follow `current`, and has both on disk. Call it under the ledger's lock. */
  prepareNext(current: VerifierKey): VerifierKey {
    const next = newSigningKey();
    this.#save(this.require(current), next);
    return this.#verifierOf(next);
  }

  /** Destroys every other signing key. Call it under the ledger's lock. */
  keepOnly(current: VerifierKey): void {
    this.#save(this.require(current));
  }

  /** A keyed hash in the shape of an id. The first part says what it is for. */
  readonly digest = (...parts: readonly string[]): Id =>
    idFromHash(createHmac('sha256', this.#digestKey).update(JSON.stringify(parts)).digest());

  #verifierOf({ publicKey }: SigningKey): VerifierKey {
    return verifierKey(this.genesis.origin, publicKey);
  }

  #save(key: SigningKey, next?: SigningKey): void {
    const digestKey = this.#digestKey.export().toString('base64url');
    const file = { origin: this.genesis.origin, signingKey: key.pem, nextSigningKey: next?.pem, digestKey };
    replaceSecretFile(this.#path, textOf(file));
    this.#signingKeys = next ? [key, next] : [key];
  }
}

function reading<T>(path: string, use: (file: KeyFile) => T): T {
  try {
    return use(JSON.parse(readFileSync(path, 'utf8')));
  } catch (cause) {
    // A parser's message would quote the secret.
    const reason = cause instanceof SyntaxError ? 'the file is damaged' : messageOf(cause);
    throw new CustodyError(
      'missing-keys',
      `This ledger's keys could not be read from ${path} (${reason}). ` +
        'Point --data at the folder that the ledger was created with, or restore that file.',
    );
  }
}

function signingKeysIn({ signingKey, nextSigningKey }: KeyFile): [SigningKey, ...SigningKey[]] {
  return [signingKeyIn(signingKey), ...(nextSigningKey === undefined ? [] : [signingKeyIn(nextSigningKey)])];
}

function fingerprintOf({ digestKey }: KeyFile): string {
  return encode(sha256(Buffer.from(digestKey, 'base64url')), 'base64url');
}

function textOf(file: KeyFile): string {
  return `${JSON.stringify(file, null, 2)}\n`;
}

/** Named for the origin, so that two ledgers which share a data folder never share keys. */
export function keyFilePath(data: string, origin: string): string {
  return join(data, 'keys', `${origin.replaceAll(/\W/g, '-')}.json`);
}
