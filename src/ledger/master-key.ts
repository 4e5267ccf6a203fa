// The master key is 32 bytes, written in base64 or hex. Its source may give several, one on each line: the first seals,
// and the others only open. That is what lets a rotation stop at any step.
import { execSync } from 'node:child_process';
import { createSecretKey, hkdfSync, type KeyObject } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CustodyError, messageOf } from '../model/errors.js';
import { randomBytes } from '../model/ids.js';

export interface MasterKey {
  /** Names the key in sealed files and in messages, and gives nothing of it away. */
  readonly id: string;
  readonly secret: KeyObject;
}

export type MasterKeys = readonly [sealing: MasterKey, ...earlier: MasterKey[]];

export interface MasterSource {
  /** For messages. It never quotes a command, which may hold a token. */
  readonly name: string;
  readonly file?: string;
  /** Whether this is the file that Custody makes and rotates by itself. */
  readonly isOwn: boolean;
  /** The keys as they are now. With `wanted`, a command's last answer will do if it has the key of that id. */
  read(wanted?: string): MasterKeys;
}

const KEY_BYTES = 32;
const COMMAND = 'CUSTODY_MASTER_KEY_COMMAND';
const COMMAND_TIMEOUT_MS = 20_000;
/** A command holds up the whole process, so one that has not given the wanted key is not run again for this long. */
const RETRY_MS = 10_000;

export function ownMasterKeyPath(data: string): string {
  return join(data, 'keys', 'master.key');
}

/** The settings are variables alone, so that the command line, the server and the library cannot disagree. */
export function masterSourceFor(data: string, env: NodeJS.ProcessEnv = process.env): MasterSource {
  const [file, command] = [env.CUSTODY_MASTER_KEY_FILE?.trim(), env.CUSTODY_MASTER_KEY_COMMAND?.trim()];
  if (file && command) {
    throw new CustodyError('invalid-input', 'Set CUSTODY_MASTER_KEY_FILE or CUSTODY_MASTER_KEY_COMMAND, and not both.');
  }
  if (command) return { name: COMMAND, isOwn: false, read: (wanted) => fromCommand(command, wanted) };
  const path = file || ownMasterKeyPath(data);
  if (file && !existsSync(file) && /^[\w+/-]{43}=$|^[0-9a-f]{64}$/i.test(file)) {
    throw new CustodyError(
      'invalid-input',
      'CUSTODY_MASTER_KEY_FILE must name a file, and seems to hold the key itself.',
    );
  }
  const name = file ? `CUSTODY_MASTER_KEY_FILE (${path})` : path;
  return { name, file: path, isOwn: !file, read: () => fromFile(path, name) };
}

export function newMasterKey(): string {
  return `${randomBytes(KEY_BYTES).toString('base64')}\n`;
}

function fromFile(path: string, name: string): MasterKeys {
  let text: string;
  try {
    text = readFileSync(path, 'utf8');
  } catch (cause) {
    // The system's message would repeat the path.
    const reason = (cause as NodeJS.ErrnoException).code ?? messageOf(cause);
    throw new CustodyError('missing-keys', `The master key could not be read from ${name}: ${reason}.`, { cause });
  }
  return keysIn(text, name);
}

interface Answer {
  readonly command: string;
  readonly wanted: string | undefined;
  readonly time: number;
  readonly keys: MasterKeys | CustodyError;
}

let last: Answer | undefined;

function fromCommand(command: string, wanted: string | undefined): MasterKeys {
  if (!(last?.command === command && wanted !== undefined && serves(last, wanted))) {
    last = { command, wanted, keys: run(command), time: performance.now() };
  }
  if (last.keys instanceof CustodyError) throw last.keys;
  return last.keys;
}

function serves({ keys, wanted: wantedThen, time }: Answer, wanted: string): boolean {
  if (!(keys instanceof CustodyError) && keys.some(({ id }) => id === wanted)) return true;
  return wantedThen === wanted && performance.now() - time < RETRY_MS;
}

function run(command: string): MasterKeys | CustodyError {
  try {
    // Standard input belongs to the hook or the MCP proxy. The error is not kept as a cause, since it holds the output.
    const stdio: ['ignore', 'pipe', 'pipe'] = ['ignore', 'pipe', 'pipe'];
    const options = { stdio, timeout: COMMAND_TIMEOUT_MS, killSignal: 'SIGKILL', windowsHide: true } as const;
    return keysIn(execSync(command, options).toString(), COMMAND);
  } catch (error) {
    if (error instanceof CustodyError) return error;
    const { code, status, signal, stderr } = error as NodeJS.ErrnoException & Record<string, unknown>;
    const ending = code === 'ETIMEDOUT' ? `took more than ${COMMAND_TIMEOUT_MS / 1000} seconds` : undefined;
    const said = `${stderr ?? ''}`.replaceAll(/\s+/g, ' ').trim().slice(0, 500);
    const failure = ending ?? `failed with ${code ?? signal ?? `status ${status}`}`;
    return new CustodyError('missing-keys', `${COMMAND} ${failure}${said && ` ("${said}")`}.`);
  }
}

function keysIn(text: string, name: string): MasterKeys {
  const [first = '', ...rest] = text.trim().split(/\s+/);
  const keyIn = (word: string): MasterKey => {
    if (/^[0-9a-f]{64}$/i.test(word)) return masterKeyFrom(Buffer.from(word, 'hex'));
    if (/^[\w+/-]{43}=?$/.test(word)) return masterKeyFrom(Buffer.from(word, 'base64'));
    throw new CustodyError(
      'missing-keys',
      `${name} does not give a master key. Each line must be 32 bytes in base64 or hex, as \`openssl rand -base64 32\` prints.`,
    );
  };
  return [keyIn(first), ...rest.map(keyIn)];
}

function masterKeyFrom(bytes: Buffer): MasterKey {
  const derived = (use: string, length: number): Buffer => Buffer.from(hkdfSync('sha256', bytes, '', use, length));
  return {
    id: derived('custody master key id', 8).toString('hex'),
    secret: createSecretKey(derived('custody key file', KEY_BYTES)),
  };
}
