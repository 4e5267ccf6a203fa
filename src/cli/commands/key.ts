import type { Command } from 'commander';
import { groups, optionsOf, withLedger } from '../options.js';
import { answer, safe } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('key')
    .description("print the ledger's public key, for those who will verify it")
    .helpGroup(groups.prove);
  command.action(async () => {
    const options = optionsOf(command);
    const { key, origin } = await withLedger(options, 'read', async (ledger) => ledger.genesis);
    answer(options, { key, origin }, safe(key));
  });
}
