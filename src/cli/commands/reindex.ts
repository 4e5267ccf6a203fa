import type { Command } from 'commander';
import { mend } from '../../ledger/mend.js';
import { withStore } from '../access/whole-store.js';
import { optionsOf } from '../options.js';
import { answer, counted, withProgress } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('reindex')
    .description('rebuild all that is derived from the entries, and verify the result; writers wait meanwhile');
  command.action(async () => {
    const options = optionsOf(command);
    const mended = await withStore(options, { create: false }, (store) =>
      withProgress(() => 'Rebuilding', mend(store, options.tenant)),
    );
    const { entries, repaired } = mended;
    const lines = [
      ...(repaired.length > 0 ? [`Repaired these tables of the database: ${repaired.join(', ')}.`] : []),
      `Rebuilt the index and the tree from ${counted(entries, 'entry', 'entries')}.`,
    ];
    answer(options, mended, lines.join('\n'));
  });
}
