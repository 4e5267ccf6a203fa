// What `to_json()` of OpenTelemetry's Python SDK gives, as its console exporter prints it: ids in hex after `0x`, and
// dates. Programs that dump the span's own fields write ids and times as integers, and may list the spans in a member.

import { CustodyError } from '../../model/errors.js';
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { objectIn } from '../fields.js';
import { listOf, parseIfJson } from '../otlp/attributes.js';
import { missing, type Span, textOf, withStatus } from '../otlp/span.js';
import { readTime } from '../time.js';
import { attributesIn, type Container, hexId, itemIn } from './container.js';
import { logEvent } from './log-event.js';

const ROUNDED =
  "The span's trace_id was rewritten as a fraction, as by a tool that rounds long integers. Import the original.";

export const pythonSdk: Container = (document) => {
  if ('severity_number' in document && 'span_id' in document) return [() => decodeLog(document)];
  const spans = [document.spans, document.batch].find(Array.isArray)?.map(parseIfJson) ?? [document];
  const isOfSdk = spans.some((span) => isObject(span) && isObject(span.context) && 'span_id' in span.context);
  return isOfSdk ? spans.map((span) => () => decode(itemIn(span, 'spans'))) : undefined;
};

function decode(span: JsonObject): Span {
  const context = objectIn(span.context);
  const status = objectIn(span.status);
  if (/^\d+\.\d+(?:e\+?\d+)?$/i.test(String(context.trace_id))) throw new CustodyError('invalid-input', ROUNDED);
  // A span id of 16 digits could be in either base. The trace id is long enough to tell.
  const inHex = /^(?:\d{1,31}|\d{33,39})$/.test(String(context.trace_id)) ? integerInHex : (id: Json | undefined) => id;
  const parent = span.parent_id ?? (isObject(span.parent) ? span.parent.span_id : undefined);
  return {
    traceId: hexId(inHex(context.trace_id), 'trace_id', 16) ?? missing('trace_id'),
    id: hexId(inHex(context.span_id), 'span_id', 8) ?? missing('span_id'),
    parentId: parent === 'None' ? undefined : hexId(inHex(parent), 'parent_id', 8),
    name: textOf(span.name),
    start: readTime(span.start_time, 'start_time', 'ns'),
    end: readTime(span.end_time, 'end_time', 'ns'),
    failed: /error$/i.test(textOf(status.status_code)),
    attributes: withStatus(attributesIn(span.attributes), status.description, span.instrumentation_scope),
    resource: resourceOf(span),
    events: listOf(span.events, 'events')
      .filter(isObject)
      .map((event) => ({ name: textOf(event.name), attributes: attributesIn(event.attributes) })),
  };
}

/** The JSON reader gives an integer that a double would round as its digits. */
function integerInHex(id: Json | undefined): Json | undefined {
  return /^\d{1,39}$/.test(String(id)) ? BigInt(String(id)).toString(16) : id;
}

function decodeLog(log: JsonObject): Span | undefined {
  return logEvent({
    traceId: hexId(log.trace_id, 'trace_id', 16),
    spanId: hexId(log.span_id, 'span_id', 8),
    name: log.event_name,
    time: readTime(log.timestamp, 'timestamp', 'ns') ?? readTime(log.observed_timestamp, 'observed_timestamp', 'ns'),
    body: log.body,
    attributes: attributesIn(log.attributes),
    resource: resourceOf(log),
  });
}

function resourceOf({ resource }: JsonObject): Map<string, Json> {
  return attributesIn(isObject(resource) ? (resource.attributes ?? resource) : undefined);
}
