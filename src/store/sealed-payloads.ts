// An entry's payloads share one row, part 0. A large payload has a row of its own, so that reading a small one never
// loads it. Each row is sealed under the label `part || " " || names`.
//
// In part 0, `names` lists the payloads with commas between, each by its name or its number in `COMMON_NAMES`. In any
// other part it is the one name. What is sealed is this, for each of those payloads in turn:
//
//   length of the next two (LEB128, and left out for the last payload) || salt || bytes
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
const NOTHING = new Uint8Array();

/** Stored rows depend on this list, so a name is only ever added at its end. */
const COMMON_NAMES: readonly string[] = [
  'source',
  'arguments',
  'result',
  'content',
  'prompt',
  'chosen',
  'reasoning',
  'alternatives',
  'output',
  'keys',
  'question',
  'message',
  'task',
  'name',
];

/** A name that could be misread in a list. */
const UNLISTABLE = /,|^\d+$/;

/** Each entry's payloads must all be there, next to each other. */
export function sealPayloads(cipher: ContentCipher, payloads: readonly Payload[]): SealedRow[] {
  const rows: SealedRow[] = [];
  let shared: Payload[] = [];
  let parts = 1;
  payloads.forEach((payload, at) => {
    const isApart = payload.bytes.length > LARGE_BYTES || UNLISTABLE.test(payload.name);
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
  const pieces: Uint8Array[] = [];
  payloads.forEach(({ salt, bytes }, at) => {
    if (at < payloads.length - 1) pieces.push(lengthInBytes(salt.length + bytes.length));
    pieces.push(salt, bytes);
  });
  const clear = Buffer.concat(pieces);
  const names = payloads.map(({ name }) => (part === 0 ? listed(name) : name)).join();
  return { seq, part, names, sealed: cipher.seal(seq, `${part} ${names}`, clear) };
}

/**
 * The row's payloads, or only those that are `wanted`. A row that does not open gives them with no salt and no bytes.
 * No commitment matches that, so every reader takes it for damage, and none for an erasure.
 */
export function openPayloads(cipher: ContentCipher, row: SealedRow, wanted?: readonly string[]): Payload[] {
  const { seq, part } = row;
  const names = part === 0 ? String(row.names).split(',').map(nameOf) : [String(row.names)];
  const clear = cipher.open(seq, `${part} ${row.names}`, row.sealed);
  if (!clear) return (wanted ?? names).map((name) => ({ seq, name, salt: NOTHING, bytes: NOTHING }));
  const payloads: Payload[] = [];
  let end = 0;
  for (const [at, name] of names.entries()) {
    const { start, length } = at < names.length - 1 ? lengthAt(clear, end) : { start: end, length: clear.length - end };
    end = start + length;
    if (wanted && !wanted.includes(name)) continue;
    const salted = clear.subarray(start, end);
    payloads.push({ seq, name, salt: salted.subarray(0, SALT_BYTES), bytes: salted.subarray(SALT_BYTES) });
  }
  return payloads;
}

function listed(name: string): string {
  const number = COMMON_NAMES.indexOf(name);
  return number < 0 ? name : String(number);
}

function nameOf(item: string): string {
  return UNLISTABLE.test(item) ? (COMMON_NAMES[Number(item)] ?? item) : item;
}

function lengthInBytes(length: number): Uint8Array {
  const bytes: number[] = [];
  for (let rest = length; rest > 0 || bytes.length === 0; rest >>>= 7)
    bytes.push((rest & 127) | (rest > 127 ? 128 : 0));
  return Uint8Array.from(bytes);
}

/** `start` is where the length ends. */
function lengthAt(clear: Buffer, at: number): { start: number; length: number } {
  let [start, length] = [at, 0];
  for (let byte = 128; byte > 127; start++) {
    byte = clear.readUInt8(start);
    length += (byte & 127) * 128 ** (start - at);
  }
  return { start, length };
}
