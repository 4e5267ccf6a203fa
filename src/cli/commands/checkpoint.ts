import type { Command } from 'commander';
import { getCheckpoint } from '../../sdk/operations/questions.js';
import { groups, optionsOf } from '../options.js';
import { answer, safe } from '../output.js';
import { withTransport } from '../transport.js';

export function define(program: Command): void {
  const command = program
    .command('checkpoint')
    .description('sign the ledger as it stands, and print the checkpoint to keep somewhere else')
    .helpGroup(groups.prove);
  command.action(async () => {
    const options = optionsOf(command);
    const signed = await withTransport(options, { access: 'write' }, (transport) => transport.call(getCheckpoint, {}));
    answer(options, signed, signed.checkpoint.trimEnd().split('\n').map(safe).join('\n'));
  });
}
