import type { Command } from 'commander';
import { reindex } from '../../ledger/reindex.js';
import { optionsOf, withLedger } from '../options.js';
import { answer, counted, withProgress } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('reindex')
    .description('rebuild the index and the tree from the entries; writers wait meanwhile');
  command.action(async () => {
    const options = optionsOf(command);
    const rebuilt = await withLedger(options, 'write', (ledger) => withProgress(() => 'Rebuilding', reindex(ledger)));
    answer(options, rebuilt, `Rebuilt the index and the tree from ${counted(rebuilt.entries, 'entry', 'entries')}.`);
  });
}
