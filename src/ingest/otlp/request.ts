import { CustodyError, messageOf } from '../../model/errors.js';
import { isObject } from '../../model/json.js';
import { parseJson } from '../../model/json-text.js';
import { limits } from '../../model/limits.js';
import { readSpans } from '../containers/containers.js';
import { otlp } from '../containers/otlp.js';
import { decodeText, TOO_LARGE } from '../files/documents.js';
import type { ReadResult } from '../record.js';
import { decodeRequest, encodeResponse, type Signal } from './protobuf.js';

type OtlpEncoding = 'json' | 'protobuf';

/** One result per span or log record of an OTLP/HTTP request whose body is already decompressed. */
export function readOtlpRequest(
  body: Uint8Array,
  encoding: OtlpEncoding,
  signal: Signal = 'traces',
): Iterable<ReadResult> {
  if (body.length > limits.documentBytes) throw new CustodyError('limit-exceeded', TOO_LARGE);
  try {
    const request = encoding === 'json' ? parseJson(decodeText(body)) : decodeRequest(body, signal);
    const spans = isObject(request) ? otlp(request) : undefined;
    if (!spans) throw new Error('This JSON is not OTLP: it has no "resourceSpans" or "resourceLogs" list.');
    return readSpans(spans, { file: 'request' });
  } catch (error) {
    throw error instanceof CustodyError ? error : new CustodyError('invalid-input', messageOf(error), { cause: error });
  }
}

/** An export response. OTLP wants `partialSuccess` unset when there is nothing to say. */
export function encodeOtlpResponse(
  encoding: OtlpEncoding,
  rejected: number,
  message: string,
  signal: Signal = 'traces',
): Uint8Array {
  // In protobuf the two responses are the same bytes.
  const count = encoding === 'json' && signal === 'logs' ? 'rejectedLogRecords' : 'rejectedSpans';
  const partialSuccess = { [count]: String(rejected), errorMessage: message.toWellFormed() };
  const response = rejected === 0 && message === '' ? {} : { partialSuccess };
  return encoding === 'json' ? Buffer.from(JSON.stringify(response)) : encodeResponse(response);
}
