import { CustodyError, messageOf } from '../../model/errors.js';
import { parseJson } from '../../model/json-text.js';
import { limits } from '../../model/limits.js';
import { decodeText, TOO_LARGE } from '../files/documents.js';
import type { Reading } from '../record.js';
import { decodeRequest, encodeResponse } from './protobuf.js';
import { readSpans, resourcesOf } from './request.js';

type Encoding = 'json' | 'protobuf';

/** One reading per span of an OTLP/HTTP request whose body is already decompressed. */
export function readOtlpRequest(body: Uint8Array, encoding: Encoding): Iterable<Reading> {
  if (body.length > limits.documentBytes) throw new CustodyError('limit-exceeded', TOO_LARGE);
  try {
    const request = encoding === 'json' ? parseJson(decodeText(body)) : decodeRequest(body);
    return readSpans(resourcesOf(request), { file: 'request' });
  } catch (error) {
    throw error instanceof CustodyError ? error : new CustodyError('invalid-input', messageOf(error), { cause: error });
  }
}

/** An `ExportTraceServiceResponse`. OTLP wants `partialSuccess` unset when there is nothing to say. */
export function encodeOtlpResponse(encoding: Encoding, rejectedSpans: number, message: string): Uint8Array {
  const partialSuccess = { rejectedSpans: String(rejectedSpans), errorMessage: message.toWellFormed() };
  const response = rejectedSpans === 0 && message === '' ? {} : { partialSuccess };
  return encoding === 'json' ? Buffer.from(JSON.stringify(response)) : encodeResponse(response);
}
