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
  /** The byte that says how the key signs. A witness's differs from a ledger's. */
  readonly type: number;
  readonly publicKey: Uint8Array;
}

export interface Signature {
  readonly name: string;
  readonly keyId: Uint8Array;
  readonly bytes: Uint8Array;
}

export type Sign = (message: Uint8Array) => Uint8Array;

export interface Note {
  readonly text: string;
  readonly signatures: readonly Signature[];
}

const ED25519 = 0x01;
const KEY_ID_BYTES = 4;
const MAX_SIGNATURES = 100;

export function verifierKey(name: string, publicKey: Uint8Array, type = ED25519): VerifierKey {
  const id = sha256(utf8(`${name}\n`), Uint8Array.of(type), publicKey).subarray(0, KEY_ID_BYTES);
  return { name, id, type, publicKey };
}

export function formatVerifierKey({ name, id, type, publicKey }: VerifierKey): string {
  return `${name}+${encode(id, 'hex')}+${encode(Uint8Array.of(type, ...publicKey), 'base64')}`;
}

export function parseVerifierKey(text: string): VerifierKey {
  const key = parseKey(text);
  if (key) return key;
  throw new CustodyError('invalid-input', 'That is not an Ed25519 verifier key, such as `custody key` prints.');
}

/** Undefined if the text is no key of this type. It throws if it is one, and was miscopied. */
export function parseKey(text: string, type = ED25519): VerifierKey | undefined {
  const [, name, id, base64] = /^([^\s+]+)\+([0-9a-f]{8})\+(\S+)$/.exec(text.trim()) ?? [];
  const material = decode(base64 ?? '', 'base64');
  if (name === undefined || material?.length !== 33 || material[0] !== type) return undefined;
  const key = verifierKey(name, material.subarray(1), type);
  if (encode(key.id, 'hex') !== id) {
    throw new CustodyError('invalid-input', 'The verifier key does not match its own id. Copy it again.');
  }
  return key;
}

/** For a record under test, which may hold anything where a key belongs. */
export function keyIn(text: unknown): VerifierKey | undefined {
  try {
    return typeof text === 'string' ? parseKey(text) : undefined;
  } catch {
    return undefined;
  }
}

export function signNote(text: string, key: VerifierKey, sign: Sign): string {
  return formatNote({ text, signatures: [{ name: key.name, keyId: key.id, bytes: sign(utf8(text)) }] });
}

export function formatNote({ text, signatures }: Note): string {
  return `${text}\n${signatures.map(signatureLine).join('')}`;
}

export function signatureLine({ name, keyId, bytes }: Signature): string {
  return `— ${name} ${encode(Uint8Array.from([...keyId, ...bytes]), 'base64')}\n`;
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

function parseSignature(line: string): Signature {
  const [, name, base64] = /^— ([^\s+]+) (\S+)$/.exec(line) ?? [];
  const bytes = decode(base64 ?? '', 'base64');
  if (name === undefined || !bytes || bytes.length <= KEY_ID_BYTES) throw malformed('a signature line is damaged');
  return { name, keyId: bytes.subarray(0, KEY_ID_BYTES), bytes: bytes.subarray(KEY_ID_BYTES) };
}

/** Whether the note bears this key's signature, and no false one in its name. */
export function isSignedBy(note: Note, key: VerifierKey): boolean {
  const claimed = signaturesBy(note, key);
  return claimed.length > 0 && claimed.every(({ bytes }) => verifyEd25519(key.publicKey, utf8(note.text), bytes));
}

/** The lines that claim to be this key's. */
export function signaturesBy(note: Note, key: VerifierKey): Signature[] {
  return note.signatures.filter(({ name, keyId }) => name === key.name && sameBytes(keyId, key.id));
}

function malformed(reason: string): CustodyError {
  return new CustodyError('invalid-input', `That is not a signed note: ${reason}.`);
}
