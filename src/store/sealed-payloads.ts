// An entry's payloads share one row, part 0, whose `names` lists them with commas between. A large payload has a row
// of its own, so that reading a small one never loads it. Each row is sealed under the label `part || " " || names`,
// and holds this for each of its payloads, in the order of the names:
//
//   length of the next two (4 bytes, big-endian) || salt || bytes
import type { Payload } from '../proof/bundle.js';
import { SALT_BYTES } from '../proof/commitment.js';
import type { ContentCipher } from './cipher.js';

export interface SealedRow {
  readonly seq: number;
  readonly part: number;
  readonly names: string;
  readonly sealed: Uint8Array;
}

/** SQLite's keys have this many bits for the part. */
export const PART_BITS = 6;
const LARGE_BYTES = 8 * 1024;
const LENGTH_BYTES = 4;
const NOTHING = new Uint8Array();

/** Each entry's payloads must all be there, next to each other. */
export function sealPayloads(cipher: ContentCipher, payloads: readonly Payload[]): SealedRow[] {
  const rows: SealedRow[] = [];
  let shared: Payload[] = [];
  let parts = 1;
  payloads.forEach((payload, at) => {
    const isApart = payload.bytes.length > LARGE_BYTES || payload.name.includes(',');
    if (isApart && parts < 2 ** PART_BITS) rows.push(sealRow(cipher, payload.seq, parts++, [payload]));
    else shared.push(payload);
    if (payloads[at + 1]?.seq === payload.seq) return;
    if (shared.length > 0) rows.push(sealRow(cipher, payload.seq, 0, shared));
    shared = [];
    parts = 1;
  });
  return rows;
}

function sealRow(cipher: ContentCipher, seq: number, part: number, payloads: readonly Payload[]): SealedRow {
  const size = payloads.reduce((sum, { salt, bytes }) => sum + LENGTH_BYTES + salt.length + bytes.length, 0);
  const clear = Buffer.allocUnsafe(size);
  let at = 0;
  for (const { salt, bytes } of payloads) {
    at = clear.writeUInt32BE(salt.length + bytes.length, at);
    clear.set(salt, at);
    clear.set(bytes, at + salt.length);
    at += salt.length + bytes.length;
  }
  const names = payloads.map(({ name }) => name).join();
  return { seq, part, names, sealed: cipher.seal(seq, `${part} ${names}`, clear) };
}

/**
 * The row's payloads, or only those that are `wanted`. A row that does not open gives them with no salt and no bytes.
 * No commitment matches that, so every reader takes it for damage, and none for an erasure.
 */
export function openPayloads(cipher: ContentCipher, row: SealedRow, wanted?: readonly string[]): Payload[] {
  const { seq, part } = row;
  const names = part === 0 ? String(row.names).split(',') : [String(row.names)];
  const clear = cipher.open(seq, `${part} ${row.names}`, row.sealed);
  if (!clear) return (wanted ?? names).map((name) => ({ seq, name, salt: NOTHING, bytes: NOTHING }));
  const payloads: Payload[] = [];
  let end = 0;
  for (const name of names) {
    const start = end + LENGTH_BYTES;
    end = start + clear.readUInt32BE(end);
    if (wanted && !wanted.includes(name)) continue;
    const salted = clear.subarray(start, end);
    payloads.push({ seq, name, salt: salted.subarray(0, SALT_BYTES), bytes: salted.subarray(SALT_BYTES) });
  }
  return payloads;
}
