import type { KeyObject } from 'node:crypto';
import { createHmac, createPrivateKey, createPublicKey, createSecretKey, generateKeyPairSync, sign } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Body } from '../model/entry.js';
import { CustodyError, messageOf } from '../model/errors.js';
import { type Id, idFromHash, newId, randomBytes } from '../model/ids.js';
import { formatVerifierKey, signNote, type VerifierKey, verifierKey } from '../proof/note.js';
import { encode, sha256 } from '../proof/primitives.js';
import { writeSecretFile } from './secret-file.js';

interface KeyFile {
  readonly origin: string;
  /** PKCS #8, in PEM. */
  readonly signingKey: string;
  /** 32 bytes in base64url. */
  readonly digestKey: string;
}

/** One ledger's secrets. They live in the data folder, never in the store. */
export class LedgerKeys {
  readonly verifierKey: VerifierKey;
  /** The body of entry 0, which binds the ledger to these keys. */
  readonly genesis: Body<'genesis'>;
  readonly #signingKey: KeyObject;
  readonly #digestKey: KeyObject;

  private constructor({ origin, signingKey, digestKey }: KeyFile) {
    const secret = Buffer.from(digestKey, 'base64url');
    this.#signingKey = createPrivateKey(signingKey);
    this.#digestKey = createSecretKey(secret);
    const { x = '' } = createPublicKey(this.#signingKey).export({ format: 'jwk' });
    this.verifierKey = verifierKey(origin, Buffer.from(x, 'base64url'));
    this.genesis = { origin, key: formatVerifierKey(this.verifierKey), digestKey: encode(sha256(secret), 'base64url') };
  }

  /** Makes the keys of a new ledger, and has them on disk before it returns. */
  static create(data: string): LedgerKeys {
    const file: KeyFile = {
      origin: `custody/${newId()}`,
      signingKey: generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
      digestKey: randomBytes(32).toString('base64url'),
    };
    writeSecretFile(pathOf(data, file.origin), `${JSON.stringify(file, null, 2)}\n`);
    return new LedgerKeys(file);
  }

  static load(data: string, genesis: Body<'genesis'>): LedgerKeys {
    const path = pathOf(data, genesis.origin);
    try {
      const keys = new LedgerKeys(JSON.parse(readFileSync(path, 'utf8')));
      if (keys.genesis.key === genesis.key && keys.genesis.digestKey === genesis.digestKey) return keys;
      throw new Error('they are not the keys that entry 0 names');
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

  sign(text: string): string {
    return signNote(text, this.verifierKey, (message) => sign(null, message, this.#signingKey));
  }

  /** A keyed hash in the shape of an id. The first part says what it is for. */
  readonly digest = (...parts: readonly string[]): Id =>
    idFromHash(createHmac('sha256', this.#digestKey).update(JSON.stringify(parts)).digest());
}

/** Named for the origin, so that two ledgers which share a data folder never share keys. */
function pathOf(data: string, origin: string): string {
  return join(data, 'keys', `${origin.replaceAll(/\W/g, '-')}.json`);
}
