// A witness's signature on a checkpoint (c2sp.org/tlog-cosignature, the Ed25519 type). It is a signature line with:
//
//   signature bytes = time as 8 bytes, big-endian || Ed25519 signature of the message
//   message         = "cosignature/v1\n" "time " time in decimal "\n" the checkpoint's text
//
// The time is in seconds since 1970. The witness's key is a verifier key of type 0x04.
import { CustodyError } from '../model/errors.js';
import { type Note, parseKey, type Sign, type Signature, signaturesBy, type VerifierKey, verifierKey } from './note.js';
import { utf8, verifyEd25519 } from './primitives.js';

export interface Cosignature extends Signature {
  readonly seconds: number;
}

const COSIGNATURE_V1 = 0x04;
const TIME_BYTES = 8;
const ED25519_BYTES = 64;
/** The end of the year 9999, past which RFC 3339 has no spelling. */
const LATEST_SECONDS = 253_402_300_799;

export function witnessKey(name: string, publicKey: Uint8Array): VerifierKey {
  return verifierKey(name, publicKey, COSIGNATURE_V1);
}

export function parseWitnessKey(text: string): VerifierKey {
  const key = parseKey(text, COSIGNATURE_V1);
  if (key) return key;
  const message = "That is not a witness's Ed25519 cosignature key, such as `custody witness key` prints.";
  throw new CustodyError('invalid-input', message);
}

export function cosign(text: string, key: VerifierKey, seconds: number, sign: Sign): Cosignature {
  const bytes = new Uint8Array(TIME_BYTES + ED25519_BYTES);
  new DataView(bytes.buffer).setBigUint64(0, BigInt(seconds));
  bytes.set(sign(messageOf(text, seconds)), TIME_BYTES);
  return { name: key.name, keyId: key.id, bytes, seconds };
}

/** The witness's latest cosignature on the note. It is `forged` if any line in the witness's name is false. */
export function cosignatureBy(note: Note, key: VerifierKey): Cosignature | 'forged' | undefined {
  let latest: Cosignature | undefined;
  for (const signature of signaturesBy(note, key)) {
    const { bytes } = signature;
    if (bytes.length !== TIME_BYTES + ED25519_BYTES) return 'forged';
    const seconds = Number(new DataView(bytes.buffer, bytes.byteOffset).getBigUint64(0));
    if (seconds === 0 || seconds > LATEST_SECONDS) return 'forged';
    if (!verifyEd25519(key.publicKey, messageOf(note.text, seconds), bytes.subarray(TIME_BYTES))) return 'forged';
    if (seconds > (latest?.seconds ?? 0)) latest = { ...signature, seconds };
  }
  return latest;
}

function messageOf(text: string, seconds: number): Uint8Array {
  return utf8(`cosignature/v1\ntime ${seconds}\n${text}`);
}
