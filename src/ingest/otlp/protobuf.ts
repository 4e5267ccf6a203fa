import protobuf from 'protobufjs/light.js';
import { CustodyError, messageOf } from '../../model/errors.js';
import { DOCUMENT_DEPTH, TOO_DEEP } from '../../model/json-text.js';

const one = (id: number, type: string) => ({ id, type });
const many = (id: number, type: string) => ({ id, type, rule: 'repeated' });

const valueFields = {
  stringValue: one(1, 'string'),
  boolValue: one(2, 'bool'),
  intValue: one(3, 'int64'),
  doubleValue: one(4, 'double'),
  arrayValue: one(5, 'ArrayValue'),
  kvlistValue: one(6, 'KeyValueList'),
  bytesValue: one(7, 'bytes'),
};

/** The fields of opentelemetry-proto v1 that Custody reads, under their JSON names. Decoding skips the others. */
const schema = protobuf.Root.fromJSON({
  nested: {
    Request: { fields: { resourceSpans: many(1, 'ResourceSpans') } },
    ResourceSpans: {
      fields: {
        resource: one(1, 'Resource'),
        scopeSpans: many(2, 'ScopeSpans'),
        instrumentationLibrarySpans: many(1000, 'ScopeSpans'),
      },
    },
    Resource: { fields: { attributes: many(1, 'KeyValue') } },
    ScopeSpans: { fields: { scope: one(1, 'Scope'), spans: many(2, 'Span') } },
    Scope: { fields: { name: one(1, 'string') } },
    Span: {
      fields: {
        traceId: one(1, 'bytes'),
        spanId: one(2, 'bytes'),
        parentSpanId: one(4, 'bytes'),
        name: one(5, 'string'),
        startTimeUnixNano: one(7, 'fixed64'),
        endTimeUnixNano: one(8, 'fixed64'),
        attributes: many(9, 'KeyValue'),
        events: many(11, 'Event'),
        status: one(15, 'Status'),
      },
    },
    Event: { fields: { name: one(2, 'string'), attributes: many(3, 'KeyValue') } },
    Status: { fields: { message: one(2, 'string'), code: one(3, 'int32') } },
    LogsRequest: { fields: { resourceLogs: many(1, 'ResourceLogs') } },
    ResourceLogs: { fields: { resource: one(1, 'Resource'), scopeLogs: many(2, 'ScopeLogs') } },
    ScopeLogs: { fields: { logRecords: many(2, 'LogRecord') } },
    LogRecord: {
      fields: {
        timeUnixNano: one(1, 'fixed64'),
        body: one(5, 'AnyValue'),
        attributes: many(6, 'KeyValue'),
        traceId: one(9, 'bytes'),
        spanId: one(10, 'bytes'),
        observedTimeUnixNano: one(11, 'fixed64'),
        eventName: one(12, 'string'),
      },
    },
    KeyValue: { fields: { key: one(1, 'string'), value: one(2, 'AnyValue') } },
    AnyValue: { fields: valueFields, oneofs: { value: { oneof: Object.keys(valueFields) } } },
    ArrayValue: { fields: { values: many(1, 'AnyValue') } },
    KeyValueList: { fields: { values: many(1, 'KeyValue') } },
    Response: { fields: { partialSuccess: one(1, 'PartialSuccess') } },
    PartialSuccess: { fields: { rejectedSpans: one(1, 'int64'), errorMessage: one(2, 'string') } },
  },
});

export type Signal = 'traces' | 'logs';

/** A span opens with its trace id. A log record's first field is a time or a number, and never has a length. */
const HAS_LENGTH = 2;
const outline = protobuf.Root.fromJSON({
  nested: {
    Request: { fields: { resources: many(1, 'Resource') } },
    Resource: { fields: { scopes: many(2, 'Scope') } },
    Scope: { fields: { items: many(2, 'bytes') } },
  },
}).lookupType('Request');

/** Nothing in a file names its signal, and the two requests differ only in their innermost items. */
export function signalOf(bytes: Uint8Array): Signal {
  try {
    const { resources } = outline.decode(bytes) as unknown as { resources: { scopes: { items: Uint8Array[] }[] }[] };
    const [first] = resources.flatMap(({ scopes }) => scopes.flatMap(({ items }) => items));
    return first && (first[0] ?? 0) % 8 !== HAS_LENGTH ? 'logs' : 'traces';
  } catch {
    return 'traces';
  }
}

/** An export request, in the shape of its JSON encoding with ids in base64. */
export function decodeRequest(bytes: Uint8Array, signal: Signal): unknown {
  const type = schema.lookupType(signal === 'logs' ? 'LogsRequest' : 'Request');
  try {
    return withDepthOfJson(() => type.toObject(type.decode(bytes), { longs: String, bytes: String, arrays: true }));
  } catch (cause) {
    if (/depth/.test(messageOf(cause))) throw new CustodyError('limit-exceeded', TOO_DEEP, { cause });
    throw new CustodyError('invalid-input', `This is not OTLP ${signal} in protobuf: ${messageOf(cause)}.`, { cause });
  }
}

export function encodeResponse(response: object): Uint8Array {
  const type = schema.lookupType('Response');
  return type.encode(type.fromObject(response)).finish();
}

/** protobufjs would refuse values that the JSON reader accepts. Its limits are global, so they are put back. */
function withDepthOfJson<T>(decode: () => T): T {
  const { Reader, util } = protobuf;
  const before = [Reader.recursionLimit, util.recursionLimit] as const;
  Reader.recursionLimit = DOCUMENT_DEPTH;
  util.recursionLimit = DOCUMENT_DEPTH;
  try {
    return decode();
  } finally {
    [Reader.recursionLimit, util.recursionLimit] = before;
  }
}
