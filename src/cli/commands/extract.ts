import type { Command } from 'commander';
import { documents } from '../../operations/documents.js';
import { fetchInto } from '../access/saving.js';
import { optionsOf } from '../options.js';
import { answer, safe, withProgress } from '../output.js';
import { type Whose, wholeRunsOption, whoseIn, withWhose } from '../shared/erasing.js';

export function define(program: Command): void {
  const command = program
    .command('extract')
    .description('write all that `erase` would find to a file, for an access request');
  withWhose(command)
    .addOption(wholeRunsOption())
    .requiredOption('--out <file>', 'the file to write, with one entry of JSON on each line');
  command.action(async () => {
    const options = optionsOf<Whose & { out: string; wholeRuns?: boolean }>(command);
    const { out, wholeRuns } = options;
    const sought = { ...whoseIn(options), wholeRuns };
    await withProgress(() => 'Searching', fetchInto(out, 'extract', documents.extractData, sought, options));
    answer(options, { out }, `Wrote ${safe(out)}. It may name other people too, so read it before you hand it over.`);
  });
}
