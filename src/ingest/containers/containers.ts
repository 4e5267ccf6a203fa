import { CustodyError } from '../../model/errors.js';
import { isObject, type JsonObject } from '../../model/json.js';
import { objectIn } from '../fields.js';
import { WHAT_IS_READ } from '../files/documents.js';
import type { InputLocation, ReadResult } from '../record.js';
import { readSpan } from '../spans/records.js';
import type { Container, Decoding } from './container.js';
import { jaeger } from './jaeger.js';
import { langfuse } from './langfuse.js';
import { otlp } from './otlp.js';
import { pythonSdk } from './python-sdk.js';

const CONTAINERS: readonly Container[] = [otlp, jaeger, pythonSdk, langfuse];

/** Nothing, unless the document is a trace in some container. */
export function spansIn(document: unknown): Iterable<Decoding> | undefined {
  for (const container of isObject(document) ? CONTAINERS : []) {
    const spans = container(document as Parameters<Container>[0]);
    if (spans) return spans;
  }
  return undefined;
}

/** One result per span. It throws if the document is in no container that is known. */
export function readDocument(document: unknown, place: InputLocation): Iterable<ReadResult> {
  const spans = spansIn(document);
  if (spans) return readSpans(spans, place);
  throw new CustodyError('invalid-input', `${whyUnread(objectIn(document))} ${WHAT_IS_READ}`);
}

function whyUnread({ resourceMetrics, resource_metrics, data, errors }: JsonObject): string {
  if (resourceMetrics ?? resource_metrics) return 'This holds metrics, which tell of no action.';
  if (data === null && Array.isArray(errors)) return 'This is the answer to a query that failed. See its "errors".';
  if (Array.isArray(data) && data.length === 0) return 'This is the answer to a query that found no traces.';
  return 'This JSON is in no format that is known.';
}

export function* readSpans(spans: Iterable<Decoding>, { file, line, part }: InputLocation): Iterable<ReadResult> {
  let count = 0;
  try {
    for (const decode of spans)
      yield resultOf(decode, { file, line, part: `${part ? `${part}, ` : ''}span ${++count}` });
  } catch (error) {
    yield refusal(error, { file, line, part });
  }
}

function resultOf(decode: Decoding, place: InputLocation): ReadResult {
  try {
    const span = decode();
    if (!span) return { records: [], unrecognised: 'log record outside any trace', ...place };
    return { isSpan: true, ...readSpan(span), ...place };
  } catch (error) {
    return refusal(error, place);
  }
}

function refusal(error: unknown, place: InputLocation): ReadResult {
  if (error instanceof CustodyError) return { ...place, problem: error.message };
  throw error;
}
