// What the readers of containers share. Each turns its own JSON into spans, and gives them no meaning.

import { CustodyError } from '../../model/errors.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { objectIn } from '../fields.js';
import type { Span } from '../otlp/span.js';

/** Each span is decoded on demand, so that a bad one is left out alone. It gives nothing for a log with no context. */
export type Decoding = () => Span | undefined;

/** The spans in a document, or nothing if the document is of another kind. */
export type Container = (document: JsonObject) => Iterable<Decoding> | undefined;

export function itemIn(item: unknown, list: string): JsonObject {
  if (isObject(item)) return item;
  throw new CustodyError('invalid-input', `An item of "${list}" is not an object.`);
}

export function attributesIn(members: Json | undefined): Map<string, Json> {
  return new Map(Object.entries(objectIn(members)) as [string, Json][]);
}

/** An id in hex, whose leading zeros may be left out. An id of zeros means none. */
export function hexId(id: Json | undefined, field: string, bytes: number): string | undefined {
  if (id === undefined || id === null || id === '') return undefined;
  const digits = typeof id === 'string' ? /^(?:0x)?([0-9a-f]+)$/i.exec(id)?.[1] : undefined;
  if (digits === undefined || digits.length > 2 * bytes) {
    throw new CustodyError('invalid-input', `The span's ${field} is not ${bytes} bytes in hex.`);
  }
  return /^0+$/.test(digits) ? undefined : digits.toLowerCase().padStart(2 * bytes, '0');
}
