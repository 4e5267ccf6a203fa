import type { Command } from 'commander';
import { describeCheckpoint } from '../../ledger/cosigned.js';
import { CustodyError } from '../../model/errors.js';
import { getCheckpoint } from '../../operations/questions.js';
import { ask } from '../access/transport.js';
import { optionsOf } from '../options.js';
import { answer, safe } from '../output.js';
import { submitOption, type WitnessOptions, withWitnessedLedger } from '../shared/witnesses.js';

export function define(program: Command): void {
  const command = program
    .command('checkpoint')
    .description('sign the ledger as it stands, and print the checkpoint to keep somewhere else')
    .addOption(submitOption());
  command.action(async () => {
    const options = optionsOf<WitnessOptions>(command);
    if (options.server && command.getOptionValueSource('witness') === 'cli') {
      throw new CustodyError('invalid-input', 'A server submits to its own witnesses. Leave out --witness.');
    }
    const signed = options.server
      ? await ask(options, 'write', getCheckpoint, {})
      : await withWitnessedLedger(options, describeCheckpoint);
    answer(options, signed, signed.checkpoint.trimEnd().split('\n').map(safe).join('\n'));
  });
}
