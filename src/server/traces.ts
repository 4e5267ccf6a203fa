import protobuf from 'protobufjs/light.js';
import { authenticate } from '../authority/tokens.js';
import { Importer } from '../ingest/import.js';
import type { Signal } from '../ingest/otlp/protobuf.js';
import { encodeOtlpResponse, readOtlpRequest } from '../ingest/otlp/request.js';
import { CustodyError } from '../model/errors.js';
import { respond } from './responses.js';
import type { HttpContext, Route } from './route.js';

const TYPES = { json: 'application/json', protobuf: 'application/x-protobuf' } as const;
const CONTENT = { [TYPES.json]: {}, [TYPES.protobuf]: {} };
const LISTED_WARNINGS = 10;
/** The tag of `google.rpc.Status.message`: field 2, of a given length. */
const STATUS_MESSAGE = (2 << 3) | 2;

/** The OTLP/HTTP receiver for one signal. It answers once what was sent is durable. */
const receiver = (signal: Signal, name: string, service: string, summary: string): Route => ({
  name,
  method: 'POST',
  path: `/v1/${signal}`,
  summary,
  roles: ['ingest'],
  describe: () => ({
    requestBody: { required: true, description: `An OTLP ${service}Request.`, content: CONTENT },
    responses: { 200: { description: `An ${service}Response, in the request's type.`, content: CONTENT } },
  }),

  async answer({ http, host: { ledger }, token, body }) {
    const encoding = encodingOf(http);
    if (!encoding) throw new CustodyError('invalid-input', `Set Content-Type to ${TYPES.protobuf} or ${TYPES.json}.`);
    const request = await body();
    await authenticate(ledger, token);
    const importer = new Importer(ledger);
    await importer.take(readOtlpRequest(request, encoding, signal), { isLive: true });
    const { leftOut, warnings } = importer.summary;
    const message = warnings.slice(0, LISTED_WARNINGS).join('\n');
    return respond(200, encodeOtlpResponse(encoding, leftOut, message, signal), TYPES[encoding]);
  },

  refuse({ status, error }, http) {
    // An exporter drops its batch on a 500, and sends it again on a 503.
    const retryable = status === 500 ? 503 : status;
    const { message } = error;
    if (encodingOf(http) !== 'protobuf') return respond(retryable, JSON.stringify({ message, error }));
    return respond(retryable, protobuf.Writer.create().uint32(STATUS_MESSAGE).string(message).finish(), TYPES.protobuf);
  },
});

export const receiverRoutes = [
  receiver('traces', 'receiveTraces', 'ExportTraceService', 'Import spans from an OpenTelemetry exporter'),
  receiver(
    'logs',
    'receiveLogs',
    'ExportLogsService',
    'Import the content that an OpenTelemetry exporter sends as log events',
  ),
];

function encodingOf(http: HttpContext): keyof typeof TYPES | undefined {
  const type = http.req.header('content-type')?.split(';')[0]?.trim().toLowerCase();
  return (['json', 'protobuf'] as const).find((encoding) => TYPES[encoding] === type);
}
