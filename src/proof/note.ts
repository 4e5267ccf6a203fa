// Signed notes (c2sp.org/signed-note):
//
//   note          = text "\n" 1*signature             the text ends in a newline
//   signature     = "— " name " " base64(key id || signature bytes) "\n"
//   verifier key  = name "+" hex(key id) "+" base64(0x01 || Ed25519 public key)
//   key id        = the first four bytes of SHA-256(name || "\n" || 0x01 || public key)
import { CustodyError } from '../model/errors.js';
import { decode, encode, sameBytes, sha256, utf8, verifyEd25519 } from './primitives.js';

export interface VerifierKey {
  readonly name: string;
  readonly id: Uint8Array;
  readonly publicKey: Uint8Array;
}

export interface Note {
  readonly text: string;
  readonly signatures: readonly { readonly name: string; readonly keyId: Uint8Array; readonly bytes: Uint8Array }[];
}

const ED25519 = 0x01;
const KEY_ID_BYTES = 4;
const MAX_SIGNATURES = 100;

export function verifierKey(name: string, publicKey: Uint8Array): VerifierKey {
  const id = sha256(utf8(`${name}\n`), Uint8Array.of(ED25519), publicKey).subarray(0, KEY_ID_BYTES);
  return { name, id, publicKey };
}

export function formatVerifierKey({ name, id, publicKey }: VerifierKey): string {
  return `${name}+${encode(id, 'hex')}+${encode(Uint8Array.of(ED25519, ...publicKey), 'base64')}`;
}

export function parseVerifierKey(text: string): VerifierKey {
  const [, name, id, base64] = /^([^\s+]+)\+([0-9a-f]{8})\+(\S+)$/.exec(text.trim()) ?? [];
  const material = decode(base64 ?? '', 'base64');
  if (name === undefined || material?.length !== 33 || material[0] !== ED25519) {
    throw new CustodyError('invalid-input', 'That is not an Ed25519 verifier key, such as `custody key` prints.');
  }
  const key = verifierKey(name, material.subarray(1));
  if (encode(key.id, 'hex') !== id) {
    throw new CustodyError('invalid-input', 'The verifier key does not match its own id. Copy it again.');
  }
  return key;
}

export function signNote(text: string, key: VerifierKey, sign: (message: Uint8Array) => Uint8Array): string {
  return `${text}\n— ${key.name} ${encode(Uint8Array.of(...key.id, ...sign(utf8(text))), 'base64')}\n`;
}

/** Splits a note. It checks no signature. */
export function parseNote(note: string): Note {
  if (/(?!\n)[^ -\u{10ffff}]/u.test(note) || !note.isWellFormed()) throw malformed('it holds a control character');
  const split = note.lastIndexOf('\n\n');
  if (split < 0 || !note.endsWith('\n')) throw malformed('it does not end in a blank line and signature lines');
  const lines = note.slice(split + 2, -1).split('\n');
  if (lines.length > MAX_SIGNATURES) throw malformed(`it has more than ${MAX_SIGNATURES} signatures`);
  return { text: note.slice(0, split + 1), signatures: lines.map(parseSignature) };
}

function parseSignature(line: string): Note['signatures'][number] {
  const [, name, base64] = /^— ([^\s+]+) (\S+)$/.exec(line) ?? [];
  const bytes = decode(base64 ?? '', 'base64');
  if (name === undefined || !bytes || bytes.length <= KEY_ID_BYTES) throw malformed('a signature line is damaged');
  return { name, keyId: bytes.subarray(0, KEY_ID_BYTES), bytes: bytes.subarray(KEY_ID_BYTES) };
}

/** Whether the note bears this key's signature, and no false one in its name. */
export function isSignedBy(note: Note, key: VerifierKey): boolean {
  const claimed = note.signatures.filter(({ name, keyId }) => name === key.name && sameBytes(keyId, key.id));
  return claimed.length > 0 && claimed.every(({ bytes }) => verifyEd25519(key.publicKey, utf8(note.text), bytes));
}

function malformed(reason: string): CustodyError {
  return new CustodyError('invalid-input', `That is not a signed note: ${reason}.`);
}
