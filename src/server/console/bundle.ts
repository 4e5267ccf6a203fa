import type { ServerResponse } from 'node:http';
import { Writable } from 'node:stream';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { authenticate } from '../../authority/tokens.js';
import { exportZip } from '../../ledger/bundle-zip.js';
import { CustodyError } from '../../model/errors.js';
import { findRun } from '../../steps/find.js';
import { entriesOfRun } from '../../steps/run-entries.js';
import { recordVisit } from '../disclosing.js';
import type { ServerLimits } from '../limits.js';
import { respond } from '../responses.js';
import { ANYONE, InFlight } from '../room.js';
import type { Route, Visit } from '../route.js';

const TYPE = 'application/zip';
/** Each holds a copy of a ledger on disk. */
const EXPORTS_AT_ONCE = 2;

export function bundleRoute({ stalledMs }: ServerLimits): Route {
  const exports = new InFlight({ requests: EXPORTS_AT_ONCE, inFlightBytes: 0 });
  return {
    name: 'exportBundle',
    method: 'GET',
    path: '/v1/bundle',
    summary: 'A bundle that anyone can verify offline, as a zip',
    roles: ['viewer', 'admin'],
    describe: () => ({
      parameters: [
        { name: 'run', in: 'query', description: 'Only this run, and what it relied on.', schema: { type: 'string' } },
        { name: 'payloads', in: 'query', schema: { type: 'boolean', default: true } },
      ],
      responses: { 200: { description: "The bundle's files, at the top of the zip.", content: { [TYPE]: {} } } },
    }),
    answer: (visit) => exports.carry(ANYONE, () => answer(visit, stalledMs)),
  };
}

async function answer(visit: Visit, stalledMs: number): Promise<Response> {
  const { http, token } = visit;
  const { ledger } = visit.host;
  await authenticate(ledger, token);
  const { reference, payloads } = askedIn(new URL(http.req.url).searchParams);
  const id = reference === null ? undefined : await findRun(ledger, reference);
  if (http.req.method === 'HEAD') return respond(200, '', TYPE);

  if (payloads) await recordVisit(visit, { form: 'export', via: 'exportBundle' }, { run: id });
  const run = id === undefined ? undefined : { id, steps: () => entriesOfRun(ledger, id) };
  const { outgoing } = http.env;
  try {
    await exportZip(ledger, { payloads, run }, () => begin(outgoing, stalledMs));
  } catch (error) {
    if (!outgoing.headersSent && !outgoing.destroyed) throw error;
    // The status has been sent, so only a broken connection can say that the zip is not whole.
    outgoing.destroy(error as Error);
  }
  return RESPONSE_ALREADY_SENT;
}

/** A misspelt `payloads` must not hand over the content that it was meant to withhold. */
function askedIn(query: URLSearchParams): { reference: string | null; payloads: boolean } {
  const names = [...query.keys()];
  const payloads = query.get('payloads') ?? 'true';
  const isKnown = names.every((name, at) => ['run', 'payloads'].includes(name) && names.indexOf(name) === at);
  if (isKnown && /^(true|false)$/.test(payloads) && query.get('run') !== '') {
    return { reference: query.get('run'), payloads: payloads === 'true' };
  }
  throw new CustodyError('invalid-input', 'The query takes run=ID and payloads=false, each at most once.');
}

function begin(outgoing: ServerResponse, stalledMs: number): WritableStream {
  if (outgoing.destroyed) throw new CustodyError('unavailable', 'The client has gone.');
  outgoing.setTimeout(stalledMs, () => outgoing.destroy());
  outgoing.writeHead(200, {
    'content-type': TYPE,
    'content-disposition': 'attachment; filename="custody-bundle.zip"',
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
  });
  return Writable.toWeb(outgoing) as WritableStream;
}
