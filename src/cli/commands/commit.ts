import type { Command } from 'commander';
import { type Committing, commit } from '../../client/committer.js';
import type { Auditor } from '../../gate/checks.js';
import { CustodyError, messageOf } from '../../model/errors.js';
import { variable } from '../../operations/project.js';
import { withTransport } from '../access/transport.js';
import { showName, showOutcome } from '../draw/step.js';
import { exitDespiteModule, untilInterrupted } from '../lifetime.js';
import { type GlobalOptions, optionsOf } from '../options.js';
import { answer, brief, complain, safe } from '../output.js';
import { loadModule } from '../user-module.js';

export function define(program: Command): void {
  const command = program
    .command('commit')
    .description('run admitted actions through your handlers, in the one process that holds their credentials')
    .requiredOption(
      '--module <file>',
      'a module that exports `handlers`, a function for each tool, and without --server any checks as `auditor`',
    )
    .option('--once', 'run what is ready now, and exit');
  command.action(() => run(optionsOf(command)).finally(exitDespiteModule));
}

async function run(options: GlobalOptions & { readonly module: string; readonly once?: boolean }): Promise<void> {
  const handlers = await handlersIn(options.module);
  const committing: Committing = {
    handlers,
    once: options.once,
    signal: untilInterrupted(),
    onEnded({ action, tool, status, result }) {
      const why = status === 'ok' ? '' : `  ${brief(messageOf(result), 200)}`;
      const words = `${action}  ${showName(tool, 'tool')}  ${showOutcome(status)}${why}`;
      answer(options, { id: action, tool, outcome: status }, words);
    },
    onWarning(message) {
      complain('warning', message);
      if (options.once) process.exitCode = 2;
    },
  };
  // On a server the checks run there. Without one, this process is the gate that admits.
  const { auditor } = await loadModule<{ auditor: Auditor }>(options.module);
  // A token's ledger exists already. A committer that made another would wait there for ever.
  await withTransport(options, { access: variable('TOKEN') ? 'write' : 'govern', auditor }, (transport) => {
    if (!options.once)
      process.stderr.write(`${safe(`Committing ${Object.keys(handlers).join(', ')} until interrupted.`)}\n`);
    return commit(transport, committing);
  });
}

async function handlersIn(path: string): Promise<Committing['handlers']> {
  const { handlers } = await loadModule<Committing>(path);
  const values = typeof handlers === 'object' && handlers !== null ? Object.values(handlers) : [];
  if (handlers && values.length > 0 && values.every((value) => typeof value === 'function')) return handlers;
  throw new CustodyError(
    'invalid-input',
    `${path} must export a function for each tool, as in \`export const handlers = { pay: async (args, { id }) => … }\`.`,
  );
}
