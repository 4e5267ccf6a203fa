import { CustodyError } from '../../model/errors.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { type Attributes, decodeAttributes, listOf } from './attributes.js';

/** A span, the same whichever encoding it came in. Ids are lower-case hex, and times are milliseconds. */
export interface Span {
  readonly traceId: string;
  readonly id: string;
  readonly parentId?: string;
  readonly name: string;
  readonly start?: number;
  readonly end?: number;
  readonly failed: boolean;
  readonly statusMessage?: string;
  readonly attributes: Attributes;
  readonly resource: Attributes;
  readonly events: readonly { readonly name: string; readonly attributes: Attributes }[];
}

const ERROR_CODES: readonly unknown[] = [2, '2', 'STATUS_CODE_ERROR'];

export function decodeSpan(span: JsonObject, resource: Attributes): Span {
  const status = isObject(span.status) ? span.status : {};
  return {
    traceId: decodeId(span, 'traceId', 16) ?? missing('traceId'),
    id: decodeId(span, 'spanId', 8) ?? missing('spanId'),
    parentId: decodeId(span, 'parentSpanId', 8),
    name: textOf(span.name),
    start: decodeTime(span, 'startTimeUnixNano'),
    end: decodeTime(span, 'endTimeUnixNano'),
    failed: ERROR_CODES.includes(status.code),
    statusMessage: textOf(status.message) || undefined,
    attributes: decodeAttributes(span.attributes),
    resource,
    events: listOf(span.events, 'events')
      .filter(isObject)
      .map((event) => ({ name: textOf(event.name), attributes: decodeAttributes(event.attributes) })),
  };
}

/** OTLP spells ids in hex, and general protobuf-to-JSON converters in base64. An id of zeros means none. */
function decodeId(span: JsonObject, field: string, bytes: number): string | undefined {
  const id = span[field] ?? '';
  if (id === '') return undefined;
  const hex = typeof id === 'string' ? toHex(id, bytes) : undefined;
  if (hex === undefined) {
    throw new CustodyError('invalid-input', `The span's ${field} is not ${bytes} bytes in hex or base64.`);
  }
  return /^0+$/.test(hex) ? undefined : hex;
}

function toHex(id: string, bytes: number): string | undefined {
  if (id.length === 2 * bytes) return /^[0-9a-f]+$/i.test(id) ? id.toLowerCase() : undefined;
  const digits = /^([\w+/-]+)={0,2}$/.exec(id)?.[1];
  return digits?.length === Math.ceil((bytes * 4) / 3) ? Buffer.from(digits, 'base64').toString('hex') : undefined;
}

/** A time that cannot be read is left unknown, which is no reason to lose the span. */
function decodeTime(span: JsonObject, field: string): number | undefined {
  const time = span[field];
  const nanoseconds = Number.isInteger(time) ? BigInt(time as number).toString() : textOf(time);
  return /^\d{4,20}$/.test(nanoseconds) ? Number(nanoseconds.slice(0, -3)) / 1000 || undefined : undefined;
}

function textOf(value: Json | undefined): string {
  return typeof value === 'string' ? value : '';
}

function missing(field: string): never {
  throw new CustodyError('invalid-input', `The span has no ${field}, so it cannot be placed in a trace.`);
}
