import type { Command } from 'commander';
import { parseCheckpoint } from '../../proof/checkpoint.js';
import { encode } from '../../proof/primitives.js';
import { groups, optionsOf, withLedger } from '../options.js';
import { answer } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('checkpoint')
    .description('sign the ledger as it stands, and print the checkpoint to keep somewhere else')
    .helpGroup(groups.prove);
  command.action(async () => {
    const options = optionsOf(command);
    const checkpoint = await withLedger(options, 'write', (ledger) => ledger.checkpoint());
    const { origin, size, root } = parseCheckpoint(checkpoint);
    answer(options, { checkpoint, origin, size, root: encode(root, 'base64') }, checkpoint.trimEnd());
  });
}
