// A ledger's key file is one JSON object, `{origin, masterKey, sealed}`. `masterKey` is the id of the key that sealed it.
// `sealed` is the nonce, the AES-256-GCM ciphertext and the tag, in base64url, with the origin as associated data.
// Inside is the JSON of a `KeyFile`, which the first release stored in clear.
import { existsSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { decrypt, encrypt } from '../model/encryption.js';
import { CustodyError, messageOf } from '../model/errors.js';
import { limits } from '../model/limits.js';
import { Sqlite } from '../sqlite/addon.js';
import { type MasterKey, type MasterKeys, masterSourceFor, newMasterKey, ownMasterKeyPath } from './master-key.js';
import { replaceSecretFile, writeSecretFile } from './secret-file.js';

export interface KeyFile {
  readonly origin: string;
  /** PKCS #8, in PEM. */
  readonly signingKey: string;
  /** During a rotation, when either may turn out to be the key in force. */
  readonly nextSigningKey?: string;
  /** 32 bytes in base64url. */
  readonly digestKey: string;
}

interface SealedFile {
  readonly origin: string;
  readonly masterKey: string;
  readonly sealed: string;
}

export interface MasterRotation {
  /** The id of the key that now seals every key file. */
  readonly masterKey: string;
  readonly source: string;
  /** The number of key files that were under another key, or in clear. */
  readonly resealed: number;
}

const KEY_FILE_NAME = /^custody-\w+\.json$/;
const READ_ONLY = ['EROFS', 'EACCES', 'EPERM', 'EBUSY', 'SQLITE_READONLY', 'SQLITE_CANTOPEN'];

/** Named for the origin, so that two ledgers which share a data folder never share keys. */
export function keyFilePath(data: string, origin: string): string {
  return join(data, 'keys', `${origin.replaceAll(/\W/g, '-')}.json`);
}

export function readKeyFile(data: string, origin: string): KeyFile {
  const path = keyFilePath(data, origin);
  for (;;) {
    const stored = storedAt(path);
    if (!isSealed(stored)) return stored;
    try {
      return unseal(data, path, stored, masterKeysFor(data, stored.masterKey));
    } catch (error) {
      // A reader takes no lock, so a rotation may have replaced both the file and the master key since it was read.
      const now = storedAt(path);
      if (!isSealed(now) || now.sealed === stored.sealed) throw error;
    }
  }
}

/** Has the file on disk, sealed, before it returns. A crash leaves the old file or the new one. */
export function writeKeyFile(data: string, file: KeyFile): void {
  withFolderLock(data, () => seal(keyFilePath(data, file.origin), file, sealingKeyFor(data)));
}

/** For a key file that is still in clear. One that is mounted read-only stays as it is, with a warning. */
export function sealIfClear(data: string, origin: string): void {
  const path = keyFilePath(data, origin);
  if (isSealed(storedAt(path))) return;
  try {
    withFolderLock(data, () => {
      const stored = storedAt(path);
      if (!isSealed(stored)) seal(path, stored, sealingKeyFor(data));
    });
  } catch (error) {
    if (!READ_ONLY.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
    process.emitWarning(
      `${path} is in clear, and its folder is read-only. Run \`custody key --rotate-master\` on a copy, and mount that.`,
    );
  }
}

/**
 * Seals every key file under a new master key. Custody makes that key if it keeps the master key itself, and otherwise
 * takes the first that the source gives. An old key goes only once no file needs it, so a kill at any step loses nothing.
 */
export function rotateMasterKey(data: string): MasterRotation {
  if (keyFilesIn(data).length === 0) {
    throw new CustodyError('not-found', `There are no ledger's keys in ${join(data, 'keys')}. Check --data.`);
  }
  const [source, ownPath] = [masterSourceFor(data), ownMasterKeyPath(data)];
  return withFolderLock(data, () => {
    const hasOwn = existsSync(ownPath);
    const given = source.isOwn ? undefined : source.read();
    const known = [...(given ?? []), ...(hasOwn ? ownMasterKeys(data) : [])];
    const files = keyFilesIn(data).map((path) => {
      const stored = storedAt(path);
      if (!isSealed(stored)) return { path, file: stored };
      return { path, file: unseal(data, path, stored, known), under: stored.masterKey };
    });

    const made = source.isOwn ? newMasterKey() : undefined;
    if (made) replaceSecretFile(ownPath, made + (hasOwn ? readFileSync(ownPath, 'utf8') : ''));
    const [next] = given ?? source.read();
    const stale = files.filter(({ under }) => under !== next.id);
    for (const { path, file } of stale) seal(path, file, next);

    if (made) replaceSecretFile(ownPath, made);
    else if (hasOwn && !(source.file && realpathSync(source.file) === realpathSync(ownPath))) {
      for (const path of [`${ownPath}.new`, ownPath]) rmSync(path, { force: true });
    }
    return { masterKey: next.id, source: source.name, resealed: stale.length };
  });
}

function ownMasterKeys(data: string): MasterKeys {
  return masterSourceFor(data, {}).read();
}

/** None if the folder's own master key is gone, so that the error can name the key that is needed. */
function masterKeysFor(data: string, wanted?: string): readonly MasterKey[] {
  const source = masterSourceFor(data);
  return source.isOwn && !existsSync(ownMasterKeyPath(data)) ? [] : source.read(wanted);
}

/** A folder has one master key. Were a second to seal a new ledger, no one process could open them all. */
function sealingKeyFor(data: string): MasterKey {
  const keys = masterKeysFor(data);
  const sealed = keyFilesIn(data).flatMap((path) => {
    try {
      const stored = storedAt(path);
      return isSealed(stored) ? [{ path, id: stored.masterKey }] : [];
    } catch {
      return []; // One ledger's damaged file must not stop the others.
    }
  });
  const [other] = sealed;
  if (other && !sealed.some((file) => keys.some(({ id }) => id === file.id))) {
    throw lacking(data, other.path, other.id, keys);
  }
  if (keys[0]) return keys[0];
  replaceSecretFile(ownMasterKeyPath(data), newMasterKey());
  return ownMasterKeys(data)[0];
}

function seal(path: string, file: KeyFile, { id, secret }: MasterKey): void {
  const bytes = encrypt(secret, file.origin, Buffer.from(JSON.stringify(file)));
  const stored: SealedFile = { origin: file.origin, masterKey: id, sealed: bytes.toString('base64url') };
  replaceSecretFile(path, `${JSON.stringify(stored, null, 2)}\n`);
}

function unseal(data: string, path: string, stored: SealedFile, keys: readonly MasterKey[]): KeyFile {
  const key = keys.find(({ id }) => id === stored.masterKey);
  if (!key) throw lacking(data, path, stored.masterKey, keys);
  const clear = decrypt(key.secret, stored.origin, Buffer.from(String(stored.sealed), 'base64url'));
  if (!clear) throw unreadable(path, 'the file is damaged');
  return JSON.parse(clear.toString());
}

function lacking(data: string, path: string, id: string, keys: readonly MasterKey[]): CustodyError {
  const [source, ownPath] = [masterSourceFor(data), ownMasterKeyPath(data)];
  const found = keys[0] ? `${source.name} gives another, ${keys[0].id}` : `${source.name} is missing`;
  const isLeftBehind = !source.isOwn && existsSync(ownPath) && ownMasterKeys(data).some((key) => key.id === id);
  const advice = isLeftBehind
    ? `The one that is needed is in ${ownPath}. To change over to yours, run \`custody key --rotate-master\`.`
    : 'Put it back, or name it with CUSTODY_MASTER_KEY_FILE or CUSTODY_MASTER_KEY_COMMAND. ' +
      'If it is lost, a backup and its passphrase give the keys back, as docs/encryption.md describes.';
  return new CustodyError('missing-keys', `${path} is sealed under the master key ${id}, and ${found}. ${advice}`);
}

export function unreadable(path: string, reason: string): CustodyError {
  return new CustodyError(
    'missing-keys',
    `This ledger's keys could not be read from ${path} (${reason}). ` +
      'Point --data at the folder that the ledger was created with, or restore that file.',
  );
}

function storedAt(path: string): KeyFile | SealedFile {
  try {
    const stored = JSON.parse(readFileSync(path, 'utf8'));
    if (typeof stored?.origin === 'string' && typeof (stored.sealed ?? stored.digestKey) === 'string') return stored;
  } catch (cause) {
    // A parser's message would quote the secret.
    if (!(cause instanceof SyntaxError)) throw unreadable(path, messageOf(cause));
  }
  throw unreadable(path, 'the file is damaged');
}

function isSealed(stored: KeyFile | SealedFile): stored is SealedFile {
  return 'sealed' in stored;
}

function keyFilesIn(data: string): string[] {
  const folder = join(data, 'keys');
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => KEY_FILE_NAME.test(name)) : [];
  return names.map((name) => join(folder, name));
}

/**
 * Keeps a rotation from dropping the master key that another process is sealing with, or undoing what that one wrote.
 * Node has no file locks, so this borrows SQLite's, which the system frees when a process dies. The file stays empty.
 */
function withFolderLock<T>(data: string, work: () => T): T {
  const path = join(data, 'keys', 'lock');
  try {
    writeSecretFile(path, '');
  } catch (error) {
    if (!existsSync(path)) throw error;
  }
  const lock = new Sqlite(path, { timeout: limits.lockWaitMs });
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return work();
  } finally {
    lock.close();
  }
}
