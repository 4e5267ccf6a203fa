import type { Command } from 'commander';
import { type Exported, exportBundle } from '../../ledger/export.js';
import { findRun } from '../../steps/find.js';
import { entriesOfRun } from '../../steps/run-entries.js';
import { recordExport } from '../access/disclosing.js';
import { optionsOf } from '../options.js';
import { answer, counted, safe, withProgress } from '../output.js';
import { checkpointOption, readCheckpoints } from '../shared/anchor-files.js';
import { submitOption, type WitnessOptions, withWitnessedLedger } from '../shared/witnesses.js';

export function define(program: Command): void {
  const command = program
    .command('export')
    .description('write a bundle that anyone can verify offline')
    .requiredOption('--out <dir>', 'a new or empty folder')
    .option('--run <id>', 'only this run, and what it relied on')
    .option('--no-payloads', 'withhold all content: arguments, results, prompts and names')
    .addOption(checkpointOption("the recipient's checkpoint, against which the bundle must verify"))
    .addOption(submitOption());
  command.action(async () => {
    const options = optionsOf<{ out: string; run?: string; payloads: boolean; checkpoint?: string[] } & WitnessOptions>(
      command,
    );
    const checkpoints = await readCheckpoints(options.checkpoint);
    const exported = await withWitnessedLedger(options, async (ledger) => {
      const id = options.run === undefined ? undefined : await findRun(ledger, options.run);
      const run = id === undefined ? undefined : { id, steps: () => entriesOfRun(ledger, id) };
      const { out, payloads } = options;
      const written = await withProgress(
        () => `Exporting to ${safe(out)}`,
        exportBundle(ledger, { out, payloads, run, checkpoints }),
      );
      if (payloads) await recordExport(ledger, { via: 'export', run: id });
      return written;
    });
    answer(options, exported, inWords(exported));
  });
}

function inWords({ out, entries, run, payloads }: Exported): string {
  const what = `${counted(entries, 'entry', 'entries')}${run ? ` for run ${run}` : ''}`;
  return [
    `Exported ${what} to ${safe(out)}, ${payloads === 'included' ? 'with' : 'without'} their content.`,
    'Send its recipient the output of `custody key` by another route.',
  ].join('\n');
}
