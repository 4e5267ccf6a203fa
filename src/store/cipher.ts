// All content is stored in this form, in a database and in a backup:
//
//   sealed = nonce (12 random bytes) || AES-256-GCM ciphertext || tag (16 bytes)
//   key    = HKDF-SHA-256(the ledger's content key, no salt, "custody entries " || floor(seq / 2^20))
//   associated data = seq || " " || label, with numbers in decimal
//
// Nonces are random, because a restored or forked ledger uses a position twice. Random nonces are safe for 2^32
// messages under one key, so the key changes every 2^20 entries.
import { createSecretKey, hkdfSync, type KeyObject } from 'node:crypto';
import { decrypt, encrypt } from '../model/encryption.js';

const ENTRIES_PER_KEY = 2 ** 20;

/** Encrypts one ledger's content. What is sealed opens only at the same position and under the same label. */
export class ContentCipher {
  readonly #contentKey: KeyObject;
  readonly #keys = new Map<number, KeyObject>();

  constructor(contentKey: KeyObject) {
    this.#contentKey = contentKey;
  }

  seal(seq: number, label: string, clear: Uint8Array): Buffer {
    return encrypt(this.#keyAt(seq), `${seq} ${label}`, clear);
  }

  /** Undefined if it is not what `seal` gave. */
  open(seq: number, label: string, sealed: Uint8Array): Buffer | undefined {
    // SQLite lets any column hold text or a number.
    return sealed instanceof Uint8Array ? decrypt(this.#keyAt(seq), `${seq} ${label}`, sealed) : undefined;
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
