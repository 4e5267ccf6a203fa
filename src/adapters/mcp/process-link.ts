import type { ChildProcess, ChildProcessByStdio } from 'node:child_process';
import { once } from 'node:events';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import spawn from 'cross-spawn';
import { CustodyError, messageOf } from '../../model/errors.js';
import { variable } from '../../operations/project.js';
import { linesOf, TOO_LARGE, toWire } from './wire.js';
import type { LinkEvents, OpenLink } from './wrapped-server.js';

type Child = ChildProcessByStdio<Writable, Readable, null>;

/** Twice this must stay under the two seconds that the official client gives the proxy itself. */
const EXIT_WAIT_MS = 750;

/** A server is often started through `npx` or a shell, so it gets a process group, which can be ended whole. */
const HAS_GROUPS = process.platform !== 'win32';

export function processLink([command = '', ...args]: readonly string[]): OpenLink {
  return async (events) => {
    const child = await start(command, args);
    const exited = new Promise<string>((resolve) =>
      child.once('exit', (code, signal) => resolve(`It exited with ${signal ?? `status ${code}`}.`)),
    );
    // A write to a server that has gone is reported by its exit.
    child.stdin.on('error', () => {});
    const read = relayOutput(child, events).catch(messageOf);
    // What it wrote just before it exited is still to be read, and a child of its own may hold the pipe open.
    void Promise.race([
      read.then((fault) => fault ?? Promise.race([exited, pause('It closed its output.')])),
      exited.then(pause),
    ]).then(events.onGone);
    return {
      send: async (message) => void child.stdin.write(`${toWire(message)}\n`),
      async close() {
        child.stdin.end();
        for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
          await Promise.race([exited, pause('')]);
          kill(child, signal);
        }
        child.stdout.destroy();
      },
    };
  };
}

async function start(command: string, args: readonly string[]): Promise<Child> {
  try {
    const child = spawn(command, args, {
      env: environment(),
      stdio: ['pipe', 'pipe', 'inherit'],
      detached: HAS_GROUPS,
    });
    await once(child, 'spawn');
    return child as Child;
  } catch (cause) {
    const message = `The MCP server "${command}" could not be started (${messageOf(cause)}). Check the command after --.`;
    throw new CustodyError('invalid-input', message, { cause });
  }
}

/** Without Custody's settings, or any other variable that holds the token. */
function environment(): NodeJS.ProcessEnv {
  const token = variable('TOKEN');
  return Object.fromEntries(
    Object.entries(process.env).filter(
      ([name, value]) => !/^CUSTODY_/i.test(name) && !(token && value?.includes(token)),
    ),
  );
}

async function relayOutput(child: Child, { onText }: LinkEvents): Promise<string | undefined> {
  for await (const line of linesOf(child.stdout)) {
    if (line === undefined) return TOO_LARGE;
    onText(line);
  }
  return undefined;
}

function pause(value: string): Promise<string> {
  return sleep(EXIT_WAIT_MS, value, { ref: false });
}

function kill(child: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (HAS_GROUPS) process.kill(-(child.pid as number), signal);
    else child.kill(signal);
  } catch {
    // The whole group has gone already.
  }
}
