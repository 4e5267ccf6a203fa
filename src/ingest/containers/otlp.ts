// OTLP's export requests for traces and for logs, and what the query APIs of Tempo and Jaeger wrap them in.
import { isObject, type Json } from '../../model/json.js';
import { decodeAttributes, decodeValue, listOf } from '../otlp/attributes.js';
import { decodeId, decodeSpan, decodeTime } from '../otlp/span.js';
import { type Container, type Decoding, itemIn } from './container.js';
import { logEvent } from './log-event.js';

export const otlp: Container = (document) => {
  const request = [document.trace, document.result].find(isObject) ?? document;
  const resources = document.resourceSpans ?? request.resourceSpans ?? request.batches;
  if (Array.isArray(resources)) return eachResource(resources, spansOf);
  if (Array.isArray(document.resourceLogs)) return eachResource(document.resourceLogs, logsOf);
  // The JSON encoding leaves out an empty list.
  return Object.keys(document).length === 0 ? [] : undefined;
};

/** A resource that is malformed costs only its own spans. */
function* eachResource(resources: readonly Json[], open: (group: Json) => Decoding[]): Iterable<Decoding> {
  for (const group of resources) {
    try {
      yield* open(group);
    } catch (error) {
      yield () => {
        throw error;
      };
    }
  }
}

function spansOf(group: Json): Decoding[] {
  const { resource, scopeSpans, instrumentationLibrarySpans } = itemIn(group, 'resourceSpans');
  const current = listOf(scopeSpans, 'scopeSpans');
  const scopes = current.length > 0 ? current : listOf(instrumentationLibrarySpans, 'instrumentationLibrarySpans');
  const shared = decodeAttributes(isObject(resource) ? resource.attributes : undefined);
  return scopes.flatMap((item) => {
    const { spans, scope, instrumentationLibrary } = itemIn(item, 'scopeSpans');
    return listOf(spans, 'spans').map(
      (span) => () => decodeSpan(itemIn(span, 'spans'), shared, scope ?? instrumentationLibrary),
    );
  });
}

function logsOf(group: Json): Decoding[] {
  const { resource, scopeLogs } = itemIn(group, 'resourceLogs');
  const shared = decodeAttributes(isObject(resource) ? resource.attributes : undefined);
  return listOf(scopeLogs, 'scopeLogs')
    .flatMap((scope) => listOf(itemIn(scope, 'scopeLogs').logRecords, 'logRecords'))
    .map((item) => () => {
      const log = itemIn(item, 'logRecords');
      return logEvent({
        traceId: decodeId(log, 'traceId', 16),
        spanId: decodeId(log, 'spanId', 8),
        name: log.eventName,
        time: decodeTime(log, 'timeUnixNano') ?? decodeTime(log, 'observedTimeUnixNano'),
        body: decodeValue(log.body, 0),
        attributes: decodeAttributes(log.attributes),
        resource: shared,
      });
    });
}
