import { CustodyError } from '../../model/errors.js';
import { isObject, type JsonObject } from '../../model/json.js';
import type { Place, Reading } from '../record.js';
import { type Attributes, decodeAttributes, listOf } from './attributes.js';
import { recordsOf } from './records.js';
import { decodeSpan } from './span.js';

/** The `ResourceSpans` of a request, or of what the query APIs of Tempo and Jaeger return. */
export function resourcesOf(document: unknown): readonly unknown[] {
  if (isObject(document)) {
    const request = [document.trace, document.result].find(isObject) ?? document;
    const resources = document.resourceSpans ?? request.resourceSpans ?? request.batches;
    if (Array.isArray(resources)) return resources;
    // The JSON encoding leaves out an empty list.
    if (Object.keys(document).length === 0) return [];
    if (document.resourceLogs || document.resourceMetrics) {
      throw new CustodyError('invalid-input', 'This holds OTLP logs or metrics. Custody reads only traces.');
    }
  }
  throw new CustodyError('invalid-input', 'This JSON is not an OTLP trace: it has no "resourceSpans" list.');
}

export function* readSpans(resources: readonly unknown[], place: Place): Iterable<Reading> {
  let count = 0;
  const nextPlace = (): Place => ({ ...place, part: `${place.part ? `${place.part}, ` : ''}span ${++count}` });
  for (const resource of resources) {
    try {
      const { attributes, spans } = openResource(resource);
      for (const span of spans) yield readSpan(span, attributes, nextPlace());
    } catch (error) {
      yield refusal(error, place);
    }
  }
}

function openResource(group: unknown): { attributes: Attributes; spans: unknown[] } {
  const { resource, scopeSpans, instrumentationLibrarySpans } = objectIn(group, 'resourceSpans');
  const current = listOf(scopeSpans, 'scopeSpans');
  const scopes = current.length > 0 ? current : listOf(instrumentationLibrarySpans, 'instrumentationLibrarySpans');
  return {
    attributes: decodeAttributes(isObject(resource) ? resource.attributes : undefined),
    spans: scopes.flatMap((scope) => listOf(objectIn(scope, 'scopeSpans').spans, 'spans')),
  };
}

function readSpan(span: unknown, resource: Attributes, place: Place): Reading {
  try {
    return { records: recordsOf(decodeSpan(objectIn(span, 'spans'), resource)), ...place };
  } catch (error) {
    return refusal(error, place);
  }
}

function objectIn(item: unknown, list: string): JsonObject {
  if (isObject(item)) return item;
  throw new CustodyError('invalid-input', `An item of "${list}" is not an object.`);
}

function refusal(error: unknown, place: Place): Reading {
  if (error instanceof CustodyError) return { ...place, problem: error.message };
  throw error;
}
