import { CustodyError, messageOf } from '../../model/errors.js';
import { isObject, type JsonObject } from '../../model/json.js';
import { parseJson } from '../../model/json-text.js';
import { limits } from '../../model/limits.js';
import { decodeText, TOO_LARGE } from '../files/documents.js';
import type { InputLocation, ReadResult } from '../record.js';
import { type Attributes, decodeAttributes, listOf } from './attributes.js';
import { decodeRequest, encodeResponse } from './protobuf.js';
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

export function* readSpans(resources: readonly unknown[], place: InputLocation): Iterable<ReadResult> {
  let count = 0;
  const nextPlace = (): InputLocation => ({ ...place, part: `${place.part ? `${place.part}, ` : ''}span ${++count}` });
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

function readSpan(span: unknown, resource: Attributes, place: InputLocation): ReadResult {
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

function refusal(error: unknown, place: InputLocation): ReadResult {
  if (error instanceof CustodyError) return { ...place, problem: error.message };
  throw error;
}

type OtlpEncoding = 'json' | 'protobuf';

/** One result per span of an OTLP/HTTP request whose body is already decompressed. */
export function readOtlpRequest(body: Uint8Array, encoding: OtlpEncoding): Iterable<ReadResult> {
  if (body.length > limits.documentBytes) throw new CustodyError('limit-exceeded', TOO_LARGE);
  try {
    const request = encoding === 'json' ? parseJson(decodeText(body)) : decodeRequest(body);
    return readSpans(resourcesOf(request), { file: 'request' });
  } catch (error) {
    throw error instanceof CustodyError ? error : new CustodyError('invalid-input', messageOf(error), { cause: error });
  }
}

/** An `ExportTraceServiceResponse`. OTLP wants `partialSuccess` unset when there is nothing to say. */
export function encodeOtlpResponse(encoding: OtlpEncoding, rejectedSpans: number, message: string): Uint8Array {
  const partialSuccess = { rejectedSpans: String(rejectedSpans), errorMessage: message.toWellFormed() };
  const response = rejectedSpans === 0 && message === '' ? {} : { partialSuccess };
  return encoding === 'json' ? Buffer.from(JSON.stringify(response)) : encodeResponse(response);
}
