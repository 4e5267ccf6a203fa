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
    ScopeSpans: { fields: { spans: many(2, 'Span') } },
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
    KeyValue: { fields: { key: one(1, 'string'), value: one(2, 'AnyValue') } },
    AnyValue: { fields: valueFields, oneofs: { value: { oneof: Object.keys(valueFields) } } },
    ArrayValue: { fields: { values: many(1, 'AnyValue') } },
    KeyValueList: { fields: { values: many(1, 'KeyValue') } },
    Response: { fields: { partialSuccess: one(1, 'PartialSuccess') } },
    PartialSuccess: { fields: { rejectedSpans: one(1, 'int64'), errorMessage: one(2, 'string') } },
  },
});

/** An `ExportTraceServiceRequest`, in the shape of its JSON encoding with ids in base64. */
export function decodeRequest(bytes: Uint8Array): unknown {
  const type = schema.lookupType('Request');
  try {
    return withDepthOfJson(() => type.toObject(type.decode(bytes), { longs: String, bytes: String, arrays: true }));
  } catch (cause) {
    if (/depth/.test(messageOf(cause))) throw new CustodyError('limit-exceeded', TOO_DEEP, { cause });
    throw new CustodyError('invalid-input', `This is not an OTLP trace in protobuf: ${messageOf(cause)}.`, { cause });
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
