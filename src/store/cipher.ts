// All content is stored in this form, in a database and in a backup:
//
//   sealed = nonce (12 random bytes) || AES-256-GCM ciphertext || tag (16 bytes)
//   key    = HKDF-SHA-256(the ledger's content key, no salt, "custody entries " || floor(seq / 2^20))
//   associated data = seq || " " || label, with numbers in decimal
//
// Nonces are random, because a restored or forked ledger uses a position twice. Random nonces are safe for 2^32
// messages under one key, so the key changes every 2^20 entries.
import { createCipheriv, createDecipheriv, createSecretKey, hkdfSync, type KeyObject } from 'node:crypto';
import { randomBytes } from '../model/ids.js';

const ALGORITHM = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
const ENTRIES_PER_KEY = 2 ** 20;

/** Encrypts one ledger's content. What is sealed opens only at the same position and under the same label. */
export class ContentCipher {
  readonly #contentKey: KeyObject;
  readonly #keys = new Map<number, KeyObject>();

  constructor(contentKey: KeyObject) {
    this.#contentKey = contentKey;
  }

  seal(seq: number, label: string, clear: Uint8Array): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(ALGORITHM, this.#keyAt(seq), nonce).setAAD(Buffer.from(`${seq} ${label}`));
    return Buffer.concat([nonce, cipher.update(clear), cipher.final(), cipher.getAuthTag()]);
  }

  /** Undefined if it is not what `seal` gave. */
  open(seq: number, label: string, sealed: Uint8Array): Buffer | undefined {
    // SQLite lets any column hold text or a number.
    if (!(sealed instanceof Uint8Array) || sealed.length < NONCE_BYTES + TAG_BYTES) return undefined;
    const decipher = createDecipheriv(ALGORITHM, this.#keyAt(seq), sealed.subarray(0, NONCE_BYTES))
      .setAAD(Buffer.from(`${seq} ${label}`))
      .setAuthTag(sealed.subarray(-TAG_BYTES));
    const clear = decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES));
    try {
      decipher.final();
      return clear;
    } catch {
      return undefined;
    }
  }

  #keyAt(seq: number): KeyObject {
    const stretch = Math.floor(seq / ENTRIES_PER_KEY);
    let key = this.#keys.get(stretch);
    if (!key) {
      key = createSecretKey(Buffer.from(hkdfSync('sha256', this.#contentKey, '', `custody entries ${stretch}`, 32)));
      this.#keys.set(stretch, key);
    }
    return key;
  }
}
