import { closeSync, existsSync, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreInGit } from '../ledger/ignore-in-git.js';
import { newSigningKey, type SigningKey, signingKeyIn } from '../ledger/signing-key.js';
import { CustodyError } from '../model/errors.js';
import { newId } from '../model/ids.js';
import { limits } from '../model/limits.js';
import { witnessKey } from '../proof/cosignature.js';
import { formatVerifierKey, type VerifierKey } from '../proof/note.js';
import { encode, sha256, utf8 } from '../proof/primitives.js';
import { Sqlite } from '../sqlite/addon.js';

export interface FollowedLedger {
  readonly origin: string;
  /** The verifier key in force. */
  readonly key: string;
  /** The latest checkpoint that was cosigned, with the ledger's signature and the cosignature. */
  readonly head: string | null;
}

/** A key that no longer signs, and the size of the ledger when it was replaced. */
export interface RetiredKey {
  readonly key: string;
  readonly size: number;
}

/** Two heads of one ledger, each with the ledger's signature. */
export interface Fork {
  readonly origin: string;
  readonly kind: 'fork' | 'retired-key' | 'rollback' | 'unproven';
  /** When it was first refused, in RFC 3339. */
  readonly time: string;
  readonly cosigned: string;
  readonly refused: string;
  /** The consistency proof that came with it: hashes in base64, one on each line. */
  readonly proof: string;
}

const VERSION = 1;

// The key shares a file with the heads, so that the witness cannot lose its memory and go on signing.
const SCHEMA = `
  CREATE TABLE identity (name TEXT NOT NULL, pem TEXT NOT NULL);
  CREATE TABLE ledgers (hash TEXT PRIMARY KEY, origin TEXT NOT NULL, key TEXT NOT NULL, head TEXT);
  CREATE TABLE retired (origin TEXT NOT NULL, key TEXT NOT NULL, size INTEGER NOT NULL, PRIMARY KEY (origin, key));
  CREATE TABLE forks (
    origin TEXT NOT NULL, kind TEXT NOT NULL, time TEXT NOT NULL,
    cosigned TEXT NOT NULL, refused TEXT NOT NULL, proof TEXT NOT NULL,
    PRIMARY KEY (origin, kind, refused));
  PRAGMA user_version = ${VERSION}`;

export function originHash(origin: string): string {
  return encode(sha256(utf8(origin)), 'hex');
}

/** All that a witness knows. Several processes may have it open. */
export class WitnessMemory {
  readonly key: VerifierKey;
  readonly signingKey: SigningKey;
  readonly #database: Sqlite.Database;

  private constructor(database: Sqlite.Database) {
    const { name, pem } = database.prepare('SELECT name, pem FROM identity').get() as { name: string; pem: string };
    this.#database = database;
    this.signingKey = signingKeyIn(pem);
    this.key = witnessKey(name, this.signingKey.publicKey);
  }

  /** With `create`, a folder that holds no witness gets a new one, called `name`. */
  static open(data: string, { create, name }: { readonly create: boolean; readonly name?: string }): WitnessMemory {
    if (name !== undefined && !/^\w[\w.:/@-]{0,254}$/.test(name)) {
      throw new CustodyError(
        'invalid-input',
        "A witness's name is up to 255 letters, digits and . - _ : / @, such as witness.example.com.",
      );
    }
    const file = join(data, 'witness.sqlite');
    if (!existsSync(file)) {
      if (!create) throw new CustodyError('not-found', `There is no witness in ${data}. Check --data.`);
      mkdirSync(data, { recursive: true, mode: 0o700 });
      closeSync(openSync(file, 'a', 0o600));
    }
    ignoreInGit(data);
    let database: Sqlite.Database | undefined;
    try {
      database = new Sqlite(file, { timeout: limits.lockWaitMs });
      prepare(database, name);
      const memory = new WitnessMemory(database);
      if (name === undefined || name === memory.key.name) return memory;
      throw new CustodyError('invalid-input', `The witness in ${data} is ${memory.key.name}, and cannot be renamed.`);
    } catch (error) {
      database?.close();
      if (!(error instanceof Sqlite.SqliteError)) throw error;
      throw new CustodyError('unavailable', `The witness's file ${file} failed: ${error.message}.`);
    }
  }

  /** No other process comes between `work`'s reads and its writes, which are on disk when this returns. */
  atomically<T>(work: () => T): T {
    return this.#database.transaction(work).immediate();
  }

  ledger(hash: string): FollowedLedger | undefined {
    return this.#all<FollowedLedger>('SELECT origin, key, head FROM ledgers WHERE hash = ?', hash)[0];
  }

  ledgers(): FollowedLedger[] {
    return this.#all('SELECT origin, key, head FROM ledgers ORDER BY origin');
  }

  retired(origin: string): RetiredKey[] {
    return this.#all('SELECT key, size FROM retired WHERE origin = ?', origin);
  }

  /** Follows the ledger under this key alone. An earlier key is retired at `size`, and the head stays. */
  trust(key: VerifierKey, size: number): void {
    const [hash, spelled] = [originHash(key.name), formatVerifierKey(key)];
    this.#run(
      'INSERT OR IGNORE INTO retired SELECT origin, key, ? FROM ledgers WHERE hash = ? AND key <> ?',
      size,
      hash,
      spelled,
    );
    this.#run(
      'INSERT INTO ledgers VALUES (?, ?, ?, NULL) ON CONFLICT DO UPDATE SET key = excluded.key',
      hash,
      key.name,
      spelled,
    );
  }

  advance(origin: string, head: string): void {
    this.#run('UPDATE ledgers SET head = ? WHERE hash = ?', head, originHash(origin));
  }

  /** Gives whether it is the first of its kind for the ledger. */
  keep({ origin, kind, time, cosigned, refused, proof }: Fork): boolean {
    const kept = this.#all('SELECT 1 FROM forks WHERE origin = ? AND kind = ?', origin, kind).length;
    if (kept < limits.forksKept) {
      this.#run('INSERT OR IGNORE INTO forks VALUES (?, ?, ?, ?, ?, ?)', origin, kind, time, cosigned, refused, proof);
    }
    return kept === 0;
  }

  countForks(origin: string): number {
    return this.#all('SELECT 1 FROM forks WHERE origin = ?', origin).length;
  }

  /** Oldest first. */
  forks(): Fork[] {
    return this.#all('SELECT origin, kind, time, cosigned, refused, proof FROM forks ORDER BY rowid');
  }

  close(): void {
    this.#database.close();
  }

  #all<Row>(sql: string, ...values: readonly string[]): Row[] {
    return this.#database.prepare(sql).all(values) as Row[];
  }

  #run(sql: string, ...values: readonly (string | number)[]): void {
    this.#database.prepare(sql).run(values);
  }
}

function prepare(database: Sqlite.Database, name = `custody-witness/${newId()}`): void {
  const version = (): number => database.pragma('user_version', { simple: true }) as number;
  if (version() > VERSION)
    throw new CustodyError('newer-format', 'This witness is from a newer Custody. Upgrade Custody.');
  // A cosignature that outlived the record of it would let the witness sign two histories.
  database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
  const begin = database.transaction(() => {
    if (version() > 0) return;
    database.exec(SCHEMA);
    database.prepare('INSERT INTO identity VALUES (?, ?)').run(name, newSigningKey().pem);
  });
  begin.immediate();
}
