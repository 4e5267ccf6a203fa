import { createHmac, createSecretKey, hkdfSync, type KeyObject } from 'node:crypto';
import type { Body } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import { type Id, idFromHash, newId, randomBytes } from '../model/ids.js';
import { formatVerifierKey, isSignedBy, type Note, signNote, type VerifierKey, verifierKey } from '../proof/note.js';
import { encode, sameBytes, sha256 } from '../proof/primitives.js';
import { type KeyFile, keyFilePath, readKeyFile, sealIfClear, unreadable, writeKeyFile } from './key-folder.js';
import { newSigningKey, type SigningKey, signingKeyIn } from './signing-key.js';

/** One ledger's secrets. They live in the data folder, under the master key, and never in the store. */
export class LedgerKeys {
  /** The body of entry 0. */
  readonly genesis: Body<'genesis'>;
  /** The root of the keys that encrypt this ledger's content. What is stored depends on how it is derived. */
  readonly contentKey: KeyObject;
  readonly #data: string;
  readonly #digestKey: KeyObject;
  #signingKeys: [SigningKey, ...SigningKey[]];

  private constructor(data: string, file: KeyFile, genesis: Body<'genesis'>) {
    this.genesis = genesis;
    this.#data = data;
    this.#digestKey = createSecretKey(Buffer.from(file.digestKey, 'base64url'));
    this.contentKey = createSecretKey(Buffer.from(hkdfSync('sha256', this.#digestKey, '', 'custody content', 32)));
    this.#signingKeys = this.#signingKeysIn(file);
  }

  /** Makes the keys of a new ledger, and has them on disk before it returns. */
  static create(data: string): LedgerKeys {
    const [origin, { pem, publicKey }] = [`custody/${newId()}`, newSigningKey()];
    const file: KeyFile = { origin, signingKey: pem, digestKey: randomBytes(32).toString('base64url') };
    writeKeyFile(data, file);
    const key = formatVerifierKey(verifierKey(origin, publicKey));
    return new LedgerKeys(data, file, { origin, key, digestKey: fingerprintOf(file) });
  }

  /** Only the ledger can say which signing key is in force, so a writer goes on to `require` that one. */
  static load(data: string, genesis: Body<'genesis'>): LedgerKeys {
    const file = readKeyFile(data, genesis.origin);
    if (file.origin === genesis.origin && fingerprintOf(file) === genesis.digestKey) {
      return new LedgerKeys(data, file, genesis);
    }
    throw unreadable(keyFilePath(data, genesis.origin), 'they are not the keys that entry 0 names');
  }

  /** A writer calls this first, since the first release stored the keys in clear. */
  sealIfClear(): void {
    sealIfClear(this.#data, this.genesis.origin);
  }

  /** The file is read again for a key that is not at hand, since another process may have rotated it in. */
  require(key: VerifierKey): SigningKey {
    const find = (): SigningKey | undefined =>
      this.#signingKeys.find(({ publicKey }) => sameBytes(publicKey, key.publicKey));
    if (!find()) this.#signingKeys = this.#signingKeysIn(readKeyFile(this.#data, this.genesis.origin));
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

  get #path(): string {
    return keyFilePath(this.#data, this.genesis.origin);
  }

  #signingKeysIn({ signingKey, nextSigningKey }: KeyFile): [SigningKey, ...SigningKey[]] {
    try {
      return [signingKeyIn(signingKey), ...(nextSigningKey === undefined ? [] : [signingKeyIn(nextSigningKey)])];
    } catch {
      throw unreadable(this.#path, 'the file is damaged');
    }
  }

  #verifierOf({ publicKey }: SigningKey): VerifierKey {
    return verifierKey(this.genesis.origin, publicKey);
  }

  #save(key: SigningKey, next?: SigningKey): void {
    const digestKey = this.#digestKey.export().toString('base64url');
    const file = { origin: this.genesis.origin, signingKey: key.pem, nextSigningKey: next?.pem, digestKey };
    writeKeyFile(this.#data, file);
    this.#signingKeys = next ? [key, next] : [key];
  }
}

function fingerprintOf({ digestKey }: KeyFile): string {
  return encode(sha256(Buffer.from(digestKey, 'base64url')), 'base64url');
}
