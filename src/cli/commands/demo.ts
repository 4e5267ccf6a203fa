import { resolve } from 'node:path';
import { Argument, type Command, InvalidArgumentError } from 'commander';
import { optionsOf } from '../options.js';
import { leaveProject } from '../shared/leave-project.js';
import { loadExample } from '../user-module.js';

const DEMOS = ['ledger', 'gate', 'breach', 'drift', 'close'];

export function define(program: Command): void {
  const command = program
    .command('demo')
    .description('see Custody at work, in a throwaway folder unless --data is given')
    .addArgument(
      new Argument('[name]', 'one demo; without it, all of them, and on a terminal the console').choices(DEMOS),
    )
    .option('--seed <n>', 'close: the number from which its data and faults are drawn', seedOf, 1)
    .option('--compound', 'close: plant faults at two agents, each within tolerance alone', false)
    .option('--halt', 'close: let the checks halt a wrong close', false);
  command.action(async (name: string | undefined) => {
    const { data, database, tenant, json } = optionsOf(command);
    // A CUSTODY_* variable names the user's real ledger, which must never receive a demo's entries.
    const isTyped = (option: string): boolean => command.getOptionValueSourceWithGlobals(option) === 'cli';
    const kept = isTyped('data')
      ? { data: resolve(data), ...(isTyped('database') && { database }), ...(isTyped('tenant') && { tenant }) }
      : undefined;
    leaveProject();
    const { commandLine } = await import('../demo-host.js');
    const { runDemos } = await loadExample<{ runDemos(cli: object, options: object): Promise<void> }>('demos/main');
    await runDemos(commandLine, { ...command.opts(), name, kept, json, onTerminal: process.stdout.isTTY });
  });
}

function seedOf(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}
