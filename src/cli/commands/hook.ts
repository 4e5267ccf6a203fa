import { setTimeout as sleep } from 'node:timers/promises';
import { Argument, type Command } from 'commander';
import { DEFAULT_WAIT_MS, HOSTS, type HostName } from '../../adapters/hooks/hook.js';
import { takeHookEvent } from '../../operations/hooks.js';
import type { Transport } from '../../operations/operation.js';
import { openTransport } from '../access/transport.js';
import { exitWith, runHook } from '../hooking.js';
import { duration, optionsOf } from '../options.js';

/** The verdict is durable by then, and must reach the host even if the store is slow to close. */
const CLOSING_MS = 2000;

export function define(program: Command): void {
  const command = program
    .command('hook')
    .description("gate a coding agent's event, read from standard input, under the grant in CUSTODY_TOKEN")
    .addArgument(new Argument('<host>', 'the coding agent that runs this command').choices(HOSTS))
    .option(
      '--wait <duration>',
      "how long a held call waits for a person, within the host's timeout (default: 30s)",
      duration,
    );
  command.action(async (host: HostName) => {
    const options = optionsOf<{ wait?: number }>(command);
    let opening: Promise<Transport> | undefined;
    const exit = await runHook(host, options.wait ?? DEFAULT_WAIT_MS, (token) => async (request) => {
      opening ??= openTransport(options, { access: 'write' });
      return (await opening).call(takeHookEvent, request, token);
    });
    await Promise.race([opening?.then((transport) => transport.close()).catch(() => {}), sleep(CLOSING_MS)]);
    exitWith(exit);
  });
}
