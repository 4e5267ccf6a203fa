import type { Command } from 'commander';
import { getKey } from '../../sdk/operations/questions.js';
import { groups, optionsOf } from '../options.js';
import { answer, safe } from '../output.js';
import { withTransport } from '../transport.js';

export function define(program: Command): void {
  const command = program
    .command('key')
    .description("print the ledger's public key, for those who will verify it")
    .helpGroup(groups.prove);
  command.action(async () => {
    const options = optionsOf(command);
    const { key, origin } = await withTransport(options, { access: 'read' }, (transport) => transport.call(getKey, {}));
    answer(options, { key, origin }, safe(key));
  });
}
