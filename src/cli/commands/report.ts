import type { Command } from 'commander';
import { CustodyError } from '../../model/errors.js';
import { documents } from '../../operations/documents.js';
import { fetchInto } from '../access/saving.js';
import { optionsOf } from '../options.js';
import { answer, safe } from '../output.js';
import { isoMoment, withPeriod } from '../time.js';

interface Own {
  readonly tool?: string;
  readonly since?: number;
  readonly until?: number;
  readonly out?: string;
}

export function define(program: Command): void {
  const command = program
    .command('report')
    .description('write one printable HTML file on a run, or on every call of a tool')
    .argument('[id]', 'a run, or the step in it that is in question')
    .option('--tool <name>', 'in place of an id: list every call of this tool')
    .option('--out <file>', 'the file to write (default: custody-report-ID.html, or custody-report-TOOL.html)');
  withPeriod(command, 'with --tool, only calls').action(async (id: string | undefined) => {
    const options = optionsOf<Own>(command);
    const { tool, since, until } = options;
    if (id === undefined ? tool === undefined : (tool ?? since ?? until) !== undefined) {
      throw new CustodyError(
        'invalid-input',
        'Give either the id of a run or step, or --tool with any --since and --until.',
      );
    }
    const out = options.out ?? `custody-report-${(id ?? tool)?.replaceAll(/[^\w.-]/g, '_').slice(0, 100)}.html`;
    const period = { tool, since: isoMoment(since), until: isoMoment(until) };
    if (id === undefined) await fetchInto(out, 'report', documents.reportOnPeriod, period, options);
    else await fetchInto(out, 'report', documents.reportOnRun, { id }, options);
    answer(options, { out }, `Wrote ${safe(out)}. It holds recorded content, so share it with care.`);
  });
}
