import type { Command } from 'commander';
import { findingsThrough } from '../../client/oversight.js';
import { csv, findingColumns } from '../../investigate/report/csv.js';
import { FINDING_KINDS, LEDGER_FINDING_KINDS } from '../../model/findings.js';
import type { FindingFilter } from '../../watch/listing.js';
import { PATIENT_MS, withTransport } from '../access/transport.js';
import { drawFinding } from '../draw/finding.js';
import { csvOption, optionsOf } from '../options.js';
import { answer, complain, counted, print } from '../output.js';
import { detectorsIn, type WatchingOptions } from '../shared/watching.js';

export function define(program: Command): void {
  const command = program
    .command('findings')
    .description('run the detectors over what is new, and list what they have found')
    .option('--run <id>', 'only the findings of this run')
    .option('--kind <kind>', 'only findings of this kind, such as stale-write')
    .option('--open', 'only those that nobody has acknowledged')
    .option('--module <file>', 'a module that exports your own `detectors`')
    .addOption(csvOption());
  command.action(async () => {
    const options = optionsOf<FindingFilter & WatchingOptions & { csv?: boolean }>(command);
    const { run, kind, open } = options;
    const watching = { detectors: await detectorsIn(options) };
    await withTransport(options, { access: 'write', timeoutMs: PATIENT_MS, watching }, async (transport) => {
      const findings = findingsThrough(transport, { run, kind, open });
      if (options.csv) {
        for await (const lines of csv(findingColumns, findings)) process.stdout.write(lines);
        return;
      }
      let count = 0;
      for await (const finding of findings) {
        answer(options, finding, `${drawFinding(finding).join('\n')}\n`);
        count++;
      }
      if (count === 0 && kind !== undefined) warnIfUnknown(kind);
      if (!options.json) print(count === 0 ? 'No findings.' : `${counted(count, 'finding')}.`);
    });
  });
}

/** It may be a kind of the user's own, so it is no error. */
function warnIfUnknown(kind: string): void {
  const known: readonly string[] = [...FINDING_KINDS, ...LEDGER_FINDING_KINDS];
  if (known.includes(kind)) return;
  complain('warning', `"${kind}" is not one of Custody's own kinds, which are ${known.join(', ')}.`);
}
