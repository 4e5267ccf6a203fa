// The files of a bundle. `docs/format.md` specifies them.
import type { Hash } from './merkle.js';
import { decode, encode } from './primitives.js';
import { isCount } from './proofs.js';

export const BUNDLE_FORMAT = 1;

export const FILES = {
  manifest: 'bundle.json',
  checkpoint: 'checkpoint',
  entries: 'entries.jsonl',
  payloads: 'payloads.jsonl',
  leaves: 'leaf-hashes.txt',
  inclusion: 'inclusion.jsonl',
  consistency: 'consistency.jsonl',
  cosigned: 'cosigned.jsonl',
} as const;

/**
 * Opens one of a bundle's files by its name, or gives `undefined` if the bundle has no such file.
 * A file may be asked for twice. A chunk must not be changed once it has been handed over.
 */
export type Bundle = (name: string) => Chunks | undefined | Promise<Chunks | undefined>;

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Nothing signs it, so it can only lower what a bundle claims, and for the whole bundle at once. */
export interface Manifest {
  readonly format: typeof BUNDLE_FORMAT;
  readonly payloads: 'included' | 'withheld';
  readonly run?: string;
}

export interface Payload {
  readonly seq: number;
  readonly name: string;
  readonly salt: Uint8Array;
  readonly bytes: Uint8Array;
}

export type Fields = Readonly<Record<string, unknown>>;

export function payloadLine({ seq, name, salt, bytes }: Payload): string {
  return JSON.stringify({ seq, name, salt: encode(salt, 'base64url'), bytes: encode(bytes, 'base64url') });
}

export function payloadIn(fields: Fields | undefined): Payload | undefined {
  const { seq, name } = fields ?? {};
  const salt = bytesIn(fields?.salt);
  const bytes = bytesIn(fields?.bytes);
  return isCount(seq) && typeof name === 'string' && salt && bytes ? { seq, name, salt, bytes } : undefined;
}

/** `subject` is the entry's position, or the size of the earlier checkpoint. */
export function proofLine(subject: { seq: number } | { size: number }, proof: readonly Hash[]): string {
  return JSON.stringify({ ...subject, proof: proof.map((hash) => encode(hash, 'base64url')) });
}

export function proofIn(fields: Fields | undefined): Hash[] | undefined {
  const hashes = Array.isArray(fields?.proof) ? fields.proof.map(bytesIn) : undefined;
  return hashes?.every((hash) => hash !== undefined) ? hashes : undefined;
}

export function bytesIn(value: unknown): Uint8Array | undefined {
  return typeof value === 'string' ? decode(value, 'base64url') : undefined;
}
