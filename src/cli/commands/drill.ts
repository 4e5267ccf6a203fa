import { randomInt } from 'node:crypto';
import type { Command } from 'commander';
import { untilInterrupted } from '../lifetime.js';
import { optionsOf, positiveInteger } from '../options.js';
import { leaveProject } from '../shared/leave-project.js';
import { loadExample } from '../user-module.js';

export function define(program: Command): void {
  const command = program
    .command('drill')
    .description('practise: find a hidden fault in a throwaway ledger, against the clock')
    .option('--seed <number>', 'plant the same fault as an earlier drill', positiveInteger);
  command.action(async () => {
    const { json, seed = randomInt(1, 1_000_000) } = optionsOf<{ seed?: number }>(command);
    const signal = untilInterrupted();
    leaveProject();
    const { commandLine } = await import('../demo-host.js');
    const { runDrill } = await loadExample<{ runDrill(cli: object, options: object): Promise<boolean> }>('drills/main');
    if (!(await runDrill(commandLine, { seed, json, input: process.stdin, signal }))) process.exitCode = 1;
  });
}
