// Server-sent events. Each `entry` event holds one committed entry, and its id is the entry's position:
//
//   event: ready    the stream is open; its id is the position before the first entry that will come
//   event: entry    the entry, which commits to its payloads and holds none
//   event: error    why the stream ends, as `{error: {code, message}}`

import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { authenticate } from '../authority/tokens.js';
import { Follower } from '../ledger/follower.js';
import type { Ledger } from '../ledger/ledger.js';
import { CustodyError } from '../model/errors.js';
import type { ServerLimits } from './limits.js';
import { failureOf, respond } from './responses.js';
import { InFlight } from './room.js';
import type { Route, Visit } from './route.js';

const TYPE = 'text/event-stream';
const PAGE = 200;
const POLL_MS = 200;
const HEARTBEAT_MS = 5000;

interface Streaming {
  readonly limits: ServerLimits;
  readonly stopping: AbortSignal;
  readonly warn: (message: string) => void;
}

export function eventsRoute(streaming: Streaming): Route {
  const streams = new InFlight({ requests: streaming.limits.streams, inFlightBytes: 0 });
  const resuming =
    'The position of the last entry that was received, or -1 for all. Without it, only new entries come.';
  return {
    name: 'streamEntries',
    method: 'GET',
    path: '/v1/events',
    summary: 'Follow the entries as they are committed, without their payloads',
    roles: ['viewer', 'approver', 'admin'],
    describe: () => ({
      parameters: [{ name: 'Last-Event-ID', in: 'header', description: resuming, schema: { type: 'integer' } }],
      responses: { 200: { description: 'Events named ready, entry and error.', content: { [TYPE]: {} } } },
    }),
    answer: (visit) => streams.carry(visit.share, () => stream(visit, streaming)),
  };
}

async function stream(visit: Visit, streaming: Streaming): Promise<Response> {
  const { http, host, token } = visit;
  await authenticate(host.ledger, token);
  const start = await startOf(host.ledger, http.req.header('last-event-id'));
  if (http.req.method === 'HEAD') return respond(200, '', TYPE);

  const { outgoing } = http.env;
  outgoing.writeHead(200, { 'content-type': TYPE, 'cache-control': 'no-store', 'x-accel-buffering': 'no' });
  outgoing.write(event('ready', { origin: host.ledger.genesis.origin }, start - 1));
  try {
    await follow(visit, start, streaming);
  } catch (error) {
    outgoing.write(event('error', { error: failureOf(error, streaming.warn).error }));
  }
  outgoing.end();
  return RESPONSE_ALREADY_SENT;
}

async function startOf(ledger: Ledger, lastEventId: string | undefined): Promise<number> {
  const size = await ledger.size();
  if (!lastEventId) return size;
  if (/^(-1|\d+)$/.test(lastEventId) && Number(lastEventId) < size) return Number(lastEventId) + 1;
  throw new CustodyError('invalid-input', `Last-Event-ID must be a position in this ledger, from -1 to ${size - 1}.`);
}

/** It reads the store, so it sees every process's writes, and holds no more than a page for a slow client. */
async function follow({ http, host, token }: Visit, start: number, { limits, stopping }: Streaming): Promise<void> {
  const { outgoing } = http.env;
  const follower = new Follower(host.ledger, start);
  const hasEnded = (): boolean => stopping.aborted || outgoing.destroyed;
  let lastSent = Date.now();
  const send = async (text: string): Promise<void> => {
    // Checked after the read, so that nothing which follows the token's revocation is sent.
    await authenticate(host.ledger, token);
    if (!outgoing.write(text)) await drainOrDrop(outgoing, limits.stalledMs);
    lastSent = Date.now();
  };
  for (; !hasEnded(); await sleep(POLL_MS)) {
    for await (const page of follower.pages(hasEnded, PAGE)) {
      await send(page.map((entry) => event('entry', entry, entry.seq)).join(''));
    }
    if (Date.now() - lastSent >= HEARTBEAT_MS) await send(':\n\n');
  }
}

async function drainOrDrop(outgoing: ServerResponse, stalledMs: number): Promise<void> {
  if (outgoing.destroyed) return;
  const waiting = new AbortController();
  const giveUp = (): void => waiting.abort();
  const timer = setTimeout(giveUp, stalledMs);
  outgoing.once('close', giveUp);
  await once(outgoing, 'drain', { signal: waiting.signal }).catch(() => outgoing.destroy());
  clearTimeout(timer);
  outgoing.off('close', giveUp);
}

function event(name: string, data: unknown, id?: number): string {
  return `event: ${name}\n${id === undefined ? '' : `id: ${id}\n`}data: ${JSON.stringify(data)}\n\n`;
}
