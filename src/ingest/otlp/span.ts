import { CustodyError } from '../../model/errors.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { objectIn } from '../fields.js';
import { readTime } from '../time.js';
import { type Attributes, decodeAttributes, listOf } from './attributes.js';

/** A span, the same whichever file it came in. OpenTelemetry's ids are lower-case hex, and times are milliseconds. */
export interface Span {
  readonly traceId: string;
  readonly id: string;
  readonly parentId?: string;
  readonly name: string;
  readonly start?: number;
  readonly end?: number;
  readonly failed: boolean;
  /** The status's message and the scope's name are among them, under OpenTelemetry's keys for other formats. */
  readonly attributes: Attributes;
  readonly resource: Attributes;
  readonly events: readonly { readonly name: string; readonly attributes: Attributes }[];
  /** A log event is read as a span of no length beneath its own span. */
  readonly isLogEvent?: boolean;
}

const ERROR_CODES: readonly unknown[] = [2, '2', 'STATUS_CODE_ERROR'];

export function decodeSpan(span: JsonObject, resource: Attributes, scope: Json | undefined): Span {
  const status = objectIn(span.status);
  return {
    traceId: decodeId(span, 'traceId', 16) ?? missing('traceId'),
    id: decodeId(span, 'spanId', 8) ?? missing('spanId'),
    parentId: decodeId(span, 'parentSpanId', 8),
    name: textOf(span.name),
    start: decodeTime(span, 'startTimeUnixNano'),
    end: decodeTime(span, 'endTimeUnixNano'),
    failed: ERROR_CODES.includes(status.code),
    attributes: withStatus(decodeAttributes(span.attributes), status.message, scope),
    resource,
    events: listOf(span.events, 'events')
      .filter(isObject)
      .map((event) => ({ name: textOf(event.name), attributes: decodeAttributes(event.attributes) })),
  };
}

export function withStatus(attributes: Map<string, Json>, message: Json | undefined, scope?: Json): Attributes {
  if (textOf(message)) attributes.set('otel.status_description', textOf(message));
  if (isObject(scope) && textOf(scope.name)) attributes.set('otel.scope.name', textOf(scope.name));
  return attributes;
}

/** OTLP spells ids in hex, and general protobuf-to-JSON converters in base64. An id of zeros means none. */
export function decodeId(span: JsonObject, field: string, bytes: number): string | undefined {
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

export function decodeTime(span: JsonObject, field: string): number | undefined {
  return readTime(span[field], field, 'ns');
}

export function textOf(value: Json | undefined): string {
  return typeof value === 'string' ? value : '';
}

export function missing(field: string): never {
  throw new CustodyError('invalid-input', `The span has no ${field}, so it cannot be placed in a trace.`);
}
