import { stat } from 'node:fs/promises';
import { type Command, Option } from 'commander';
import type { Conversion } from '../../feeds/formats.js';
import { type Exported, exportBundle } from '../../ledger/export.js';
import { CustodyError } from '../../model/errors.js';
import { findRun } from '../../steps/find.js';
import { entriesOfRun } from '../../steps/run-entries.js';
import { recordExport } from '../access/disclosing.js';
import { withLedger } from '../access/ledger.js';
import { type GlobalOptions, optionsOf } from '../options.js';
import { answer, counted, safe, withProgress } from '../output.js';
import { checkpointOption, readCheckpoints } from '../shared/anchor-files.js';
import { submitOption, type WitnessOptions, withWitnessedLedger } from '../shared/witnesses.js';

interface Own extends WitnessOptions {
  readonly out: string;
  readonly format: 'bundle' | Conversion['format'];
  readonly run?: string;
  readonly payloads: boolean;
  readonly arguments?: boolean;
  readonly checkpoint?: string[];
}

export function define(program: Command): void {
  const format = new Option(
    '--format <format>',
    'bundle can be verified, ocsf is for a SIEM, and prov is W3C PROV-JSON',
  );
  const command = program
    .command('export')
    .description('write a bundle that anyone can verify offline, or a file for another system')
    .requiredOption('--out <path>', 'a new or empty folder for a bundle, and otherwise a file')
    .addOption(format.choices(['bundle', 'ocsf', 'prov']).default('bundle'))
    .option('--run <id>', 'only this run, and what it relied on')
    .option('--no-payloads', 'withhold all content: arguments, results, prompts and names')
    .option('--arguments', "with ocsf or prov, add each call's arguments")
    .addOption(checkpointOption("the recipient's checkpoint, against which the bundle must verify"))
    .addOption(submitOption());
  command.action(async () => {
    const options = optionsOf<Own>(command);
    if (options.arguments && !options.payloads) {
      throw new CustodyError('invalid-input', 'Arguments are content. Give --arguments or --no-payloads, not both.');
    }
    if (options.format === 'bundle') return writeBundle(options);
    if (options.checkpoint || command.getOptionValueSource('witness') === 'cli') {
      throw new CustodyError('invalid-input', 'Only a bundle can be verified. Leave out --checkpoint and --witness.');
    }
    return writeConverted(options, options.format);
  });
}

async function writeBundle(options: GlobalOptions & Own): Promise<void> {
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
}

const CONTENT_WORDS: Record<Conversion['content'], string> = {
  none: 'without content',
  names: 'with names and without arguments',
  arguments: 'with names and arguments',
};

async function writeConverted(options: GlobalOptions & Own, format: Conversion['format']): Promise<void> {
  const { out } = options;
  const existing = await stat(out).catch(() => undefined);
  if (existing && !existing.isFile()) {
    throw new CustodyError('invalid-input', `With --format ${format}, --out names a file, and ${out} is not one.`);
  }
  const [{ convert }, { save }] = await Promise.all([import('../../feeds/formats.js'), import('../access/saving.js')]);
  const content = options.arguments ? 'arguments' : options.payloads ? 'names' : 'none';
  const { run, count } = await withLedger(options, 'write', async (ledger) => {
    const run = options.run === undefined ? undefined : await findRun(ledger, options.run);
    const { parts, count } = convert(ledger, { format, content, run, scratch: `${out}.partial-` });
    await withProgress(() => `Exporting to ${safe(out)}: ${count()}`, save(out, parts));
    if (content !== 'none') await recordExport(ledger, { via: 'export', run });
    return { run, count: count() };
  });
  const what = format === 'ocsf' ? counted(count, 'OCSF event') : counted(count, 'PROV activity', 'PROV activities');
  const words = `Exported ${what}${run ? ` for run ${run}` : ''} to ${safe(out)}, ${CONTENT_WORDS[content]}.`;
  answer(options, { out, format, count, run, content }, words);
}

function inWords({ out, entries, run, payloads }: Exported): string {
  const what = `${counted(entries, 'entry', 'entries')}${run ? ` for run ${run}` : ''}`;
  return [
    `Exported ${what} to ${safe(out)}, ${payloads === 'included' ? 'with' : 'without'} their content.`,
    'Send its recipient the output of `custody key` by another route.',
  ].join('\n');
}
