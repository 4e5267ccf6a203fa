import type { Command } from 'commander';
import type { z } from 'zod';
import { previewErasure, requestErasure } from '../../operations/erasure.js';
import { PATIENT_MS, withTransport } from '../access/transport.js';
import { erasureDatabaseOption, optionsOf } from '../options.js';
import { answer, complain, counted, entries, print, safe, withProgress } from '../output.js';
import { type Acting, asOption, reasonOption } from '../shared/acting.js';
import { asksFirst, type Careful, confirm, withCare } from '../shared/confirming.js';
import * as erasing from '../shared/erasing.js';

type Preview = z.output<typeof previewErasure.output>;
type Erased = z.output<typeof requestErasure.output>;
type Own = Acting & erasing.Whose & Careful & { readonly wholeRuns?: boolean };

export function define(program: Command): void {
  const command = program
    .command('erase')
    .description('remove the content of a person, a run or a data subject; the ledger still verifies');
  withCare(erasing.withWhose(command).addOption(erasing.wholeRunsOption()));
  for (const option of [reasonOption(), asOption(), erasureDatabaseOption()]) command.addOption(option);
  command.action(() => {
    const options = optionsOf<Own>(command);
    const { dryRun, reason, as, wholeRuns } = options;
    const sought = { ...erasing.whoseIn(options), wholeRuns };
    return withTransport(options, { access: 'write', timeoutMs: PATIENT_MS }, async (transport) => {
      if (dryRun || asksFirst(options)) {
        const preview = await withProgress(() => 'Searching', transport.call(previewErasure, sought));
        if (dryRun) return answer(options, preview, [...drawPreview(preview), 'Nothing was changed.'].join('\n'));
        print(drawPreview(preview).join('\n'));
        await confirm('This cannot be undone. Erase?');
      }
      const erased = await withProgress(() => 'Erasing', transport.call(requestErasure, { ...sought, reason, as }));
      answer(options, erased, drawErased(erased).join('\n'));
      if (erased.status !== 'unfinished') return;
      complain('error', erasing.UNCLEARED);
      process.exitCode = 1;
    });
  });
}

function drawPreview(preview: Preview): string[] {
  const { people, deferred } = preview;
  const waiting = deferred?.entries ?? 0;
  return [
    ...drawFound(preview),
    ...(people.length > 0 ? [safe(`Erasing the name of ${people.join(', ')} also disables them.`)] : []),
    `${entries(preview.entries - waiting)} would be erased now${deferred ? `, and ${entries(waiting)} deferred:` : '.'}`,
    ...erasing.reasonsFor(deferred).map((line) => `  ${line}`),
  ];
}

function drawErased(erased: Erased): string[] {
  const { id, status, deferred } = erased;
  if (status === 'unfinished') return [...drawFound(erased), `The request ${id} is unfinished.`];
  const done = `Erased the content of ${entries(erased.entries - (deferred?.entries ?? 0))}, as request ${id}.`;
  if (!deferred) return [...drawFound(erased), done, ...drawCopies(erased)];
  return [
    ...drawFound(erased),
    `${done} Deferred ${entries(deferred.entries)}:`,
    ...erasing.reasonsFor(deferred).map((line) => `  ${line}`),
    'A server erases them when they are due. Without one, run `custody retention enforce`.',
    ...drawCopies(erased),
  ];
}

const COPIES: Readonly<Record<Erased['copies'][number], string>> = {
  backups: 'Earlier backups: encrypted, and opened by their passphrase too. Those that Custody 0.1 made are in clear.',
  exports: 'Earlier bundles, reports and extracts: in clear.',
  'postgres-files':
    "PostgreSQL's files and write-ahead log, until that space is used again, and their copies: encrypted.",
  'moved-sqlite':
    'A SQLite file that `custody migrate` left, if it is no longer in the data folder: encrypted, or in clear if Custody 0.1 left it.',
  'unencrypted-postgres-log':
    "What Custody 0.1 wrote before the upgrade, in PostgreSQL's write-ahead log and older copies of the database: in clear. docs/erasure.md says how to clear the log.",
};

function drawCopies({ copies, entries: count, deferred }: Erased): string[] {
  if (count === (deferred?.entries ?? 0)) return [];
  return [
    'What was erased may remain in:',
    ...copies.map((copy) => `  ${COPIES[copy]}`),
    "The ledger's key file opens the encrypted copies, together with the master key that seals it.",
  ];
}

function drawFound({ entries: count, found, runs, unsearched, contracts }: Preview | Erased): string[] {
  const grounds = [
    [found.run, 'in the runs themselves'],
    [found.person, 'about the person, or by them'],
    [found.named, 'with a name that was sought'],
    [found.derived, 'derived from those'],
  ] as const;
  return [
    count === 0 ? 'Found no content.' : `Found content in ${entries(count)}, from ${counted(runs, 'run')}:`,
    ...grounds.filter(([share]) => share > 0).map(([share, words]) => `  ${entries(share)} ${words}`),
    ...unsearched.map((name) =>
      safe(`"${name}" could be an ordinary word, so other runs were not searched for it. --subject does that.`),
    ),
    ...contracts.map((id) => `The contract ${id} holds a name that was sought, and a contract cannot be erased.`),
  ];
}
