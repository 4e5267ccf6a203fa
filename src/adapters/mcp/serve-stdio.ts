import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../model/errors.js';
import type { Json } from '../../model/json.js';
import { McpConnection, type Proxying } from './connection.js';
import { CODES, failure } from './messages.js';
import type { ProxiedAgent } from './proxied-agent.js';
import { linesOf, parseWire, TOO_LARGE, toWire } from './wire.js';

/** How long requests that are under way get to finish, once the client has closed its end. */
const DRAIN_MS = 10_000;

export interface Stdio {
  readonly input: Readable;
  readonly output: Writable;
  readonly stop: AbortSignal;
}

/** Serves one client until it leaves. It throws if the connection broke first. */
export async function serveStdio(
  proxying: Proxying,
  agent: ProxiedAgent,
  { input, output, stop }: Stdio,
): Promise<void> {
  const write = (value: Json | undefined): void => {
    if (value !== undefined) output.write(`${toWire(value)}\n`);
  };
  const unheard = new Promise<void>((resolve) => output.on('error', () => resolve()));
  const connection = await McpConnection.open(proxying, agent, write);
  const left = readRequests(input, connection, write).then(() =>
    Promise.race([connection.drain(), sleep(DRAIN_MS, undefined, { ref: false })]),
  );
  const stopped = stop.aborted ? undefined : once(stop, 'abort').then(() => {});
  try {
    const fault = await Promise.race([connection.broken, left, unheard, stopped]);
    if (fault) throw fault;
  } finally {
    await connection.close();
    input.destroy();
  }
}

async function readRequests(input: Readable, connection: McpConnection, write: (value?: Json) => void): Promise<void> {
  for await (const line of linesOf(input)) {
    try {
      if (line === undefined) write(failure(null, CODES.invalidRequest, TOO_LARGE));
      else void connection.receive(parseWire(line), write).then(write);
    } catch (error) {
      write(failure(null, CODES.parseError, messageOf(error)));
    }
  }
}
