// What Jaeger's UI downloads and its query API returns: `{data: [trace]}`, or one trace alone. Times are microseconds.
import { isObject, type Json, type JsonObject } from '../../model/json.js';
import { listOf } from '../otlp/attributes.js';
import { missing, type Span, textOf } from '../otlp/span.js';
import { readTime } from '../time.js';
import { type Container, type Decoding, hexId, itemIn } from './container.js';

export const jaeger: Container = (document) => {
  const traces = Array.isArray(document.data) ? document.data : [document];
  return traces.some((trace) => isObject(trace) && 'traceID' in trace && 'spans' in trace)
    ? spansOf(traces)
    : undefined;
};

function* spansOf(traces: readonly Json[]): Iterable<Decoding> {
  for (const trace of traces) {
    const { spans, processes } = itemIn(trace, 'data');
    for (const span of listOf(spans, 'spans')) yield () => decode(itemIn(span, 'spans'), processes);
  }
}

function decode(span: JsonObject, processes: Json | undefined): Span {
  const traceId = hexId(span.traceID, 'traceID', 16) ?? missing('traceID');
  const attributes = tagsOf(span.tags);
  // OpenTelemetry's links are written as FOLLOWS_FROM, and are no parents.
  const parent = listOf(span.references, 'references')
    .filter(isObject)
    .find(({ refType, traceID = traceId }) => refType === 'CHILD_OF' && hexId(traceID, 'reference', 16) === traceId);
  const process = span.process ?? (isObject(processes) ? processes[textOf(span.processID)] : undefined);
  const start = readTime(span.startTime, 'startTime', 'us');
  return {
    traceId,
    id: hexId(span.spanID, 'spanID', 8) ?? missing('spanID'),
    parentId: hexId(parent?.spanID ?? span.parentSpanID, 'parent', 8),
    name: textOf(span.operationName),
    start,
    end: (start && (Math.round(start * 1000) + Number(span.duration)) / 1000) || undefined,
    failed: String(attributes.get('error')) === 'true' || attributes.get('otel.status_code') === 'ERROR',
    attributes,
    resource: tagsOf(isObject(process) ? process.tags : undefined),
    events: listOf(span.logs, 'logs').map((log) => {
      const fields = tagsOf(itemIn(log, 'logs').fields);
      const name = textOf(fields.get('event'));
      fields.delete('event');
      return { name, attributes: fields };
    }),
  };
}

function tagsOf(tags: Json | undefined): Map<string, Json> {
  const pairs = listOf(tags, 'tags').map((tag) => itemIn(tag, 'tags'));
  return new Map(pairs.map(({ key, value = null }) => [textOf(key), value]));
}
