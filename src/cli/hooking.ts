// A host runs the hook at every tool call, so nothing here may load the ledger, the schemas or the other commands.

import { writeSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { DEFAULT_WAIT_MS, HOSTS, type HookExit, type HostName, hook, type SendEvent } from '../adapters/hooks/hook.js';
import { toServer } from '../adapters/hooks/server.js';
import { parseDuration } from '../contract/duration.js';
import { CustodyError, messageOf } from '../model/errors.js';
import { visible } from '../model/visible.js';
import { variable } from '../operations/project.js';

const NO_TOKEN = "Set CUSTODY_TOKEN to a grant's token. `custody grant AGENT --for PERSON` makes one.";

/** Runs a hook that only talks to a server, and ends the process. It returns for any other command line. */
export async function hookIfQuick(args: string[]): Promise<void> {
  let quick: { host: HostName; server: string; waitMs: number };
  try {
    const options = { server: { type: 'string' }, wait: { type: 'string' } } as const;
    const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
    const host = HOSTS.find((name) => name === positionals[0]);
    const { server = variable('SERVER'), wait } = values;
    if (!host || !server || positionals.length > 1) return;
    quick = { host, server, waitMs: wait === undefined ? DEFAULT_WAIT_MS : parseDuration(wait) };
  } catch {
    // The full command line explains the mistake.
    return;
  }
  exitWith(await runHook(quick.host, quick.waitMs, (token) => toServer(quick.server, token)));
}

export function runHook(host: HostName, waitMs: number, connect: (token: string) => SendEvent): Promise<HookExit> {
  process.on('uncaughtException', (error) => exitWith({ status: 2, reason: `Custody failed. ${messageOf(error)}` }));
  const stopping = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => stopping.abort());
  const token = variable('TOKEN');
  const send = token ? connect(token) : () => Promise.reject(new CustodyError('unauthenticated', NO_TOKEN));
  return hook(host, { input: process.stdin, send, waitMs, stop: stopping.signal });
}

/** At once, since a request that was given up on may still be open. */
export function exitWith({ status, reason }: HookExit): never {
  try {
    if (reason) writeSync(2, `${visible(reason)}\n`);
  } finally {
    process.exit(status);
  }
}
