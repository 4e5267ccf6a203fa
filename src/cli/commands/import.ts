import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { Importer, type ImportSummary } from '../../ingest/import.js';
import { readPaths } from '../../ingest/paths.js';
import type { Understood } from '../../ingest/tally.js';
import type { Ledger } from '../../ledger/ledger.js';
import { withLedger } from '../access/ledger.js';
import { untilInterrupted } from '../lifetime.js';
import { type GlobalOptions, optionsOf } from '../options.js';
import { answer, complain, counted, print, safe, withProgress } from '../output.js';

const POLL_MS = 500;
const LISTED_NAMES = 5;

export function define(program: Command): void {
  const command = program
    .command('import')
    .description("add traces, coding agents' transcripts and OpenClaw folders to the ledger")
    .argument('<path...>', 'files or folders, whose format is told from their content')
    .option('--follow', 'keep importing what is added, until interrupted');
  command.action(async (paths: string[]) => {
    const options = optionsOf<{ follow?: boolean }>(command);
    const summary = await withLedger(options, 'create', (ledger) =>
      options.follow ? follow(ledger, paths, options) : importOnce(ledger, paths),
    );
    answer(options, summary, inWords(summary));
    if (summary.leftOut > 0) process.exitCode = 2;
  });
}

async function importOnce(ledger: Ledger, paths: readonly string[]): Promise<ImportSummary> {
  const importer = new Importer(ledger);
  const { summary } = importer;
  await withProgress(
    () => `Importing: ${counted(summary.added + summary.skipped, 'record')}`,
    importer.take(readPaths(paths)),
  );
  for (const warning of summary.warnings) complain('warning', warning);
  return summary;
}

async function follow(ledger: Ledger, paths: readonly string[], { json }: GlobalOptions): Promise<ImportSummary> {
  const importer = new Importer(ledger, (warning) => complain('warning', warning));
  const { summary } = importer;
  const seen = new Map<string, string>();
  const signal = untilInterrupted();
  for (let isLast = false; !isLast; await sleep(POLL_MS, undefined, { signal }).catch(() => {})) {
    isLast = signal.aborted;
    const before = summary.added;
    await importer.take(readPaths(paths, seen), { isLive: true });
    await ledger.settle();
    if (!json && summary.added > before) print(`Added ${counted(summary.added - before, 'record')}.`);
  }
  return summary;
}

function inWords({ added, corrected, skipped, conflicts, leftOut, understood }: ImportSummary): string {
  const sentences = [
    `Imported ${counted(added, 'new record')}.`,
    corrected > 0 && `Corrected ${counted(corrected, 'earlier record')}.`,
    skipped > 0 && `Skipped ${counted(skipped, 'record')} that the ledger already had.`,
    conflicts > 0 && `Recorded ${counted(conflicts, 'conflict')}.`,
    leftOut > 0 && `Left out ${counted(leftOut, 'piece')} of the input; the warnings say why.`,
  ];
  return [sentences.filter(Boolean).join(' '), ...understoodInWords(understood)].join('\n');
}

function understoodInWords({
  runs,
  agents,
  calls,
  callsWithoutArguments,
  gatedCalls,
  unrecognised,
}: Understood): string[] {
  const named = agents.length > 0 ? ` (${firstFew(agents)})` : '';
  const unknown = Object.entries(unrecognised).sort(([, a], [, b]) => b - a);
  return [
    `Understood ${counted(runs, 'run')}, ${counted(agents.length, 'agent')}${named} and ${counted(calls, 'tool call')}.`,
    gatedCalls > 0 && `The gate had already recorded ${gatedCalls} of those calls.`,
    callsWithoutArguments > 0 &&
      `The source holds no arguments for ${counted(callsWithoutArguments, 'call')}. Most instrumentations record them only when told to.`,
    unknown.length > 0 && `Not recognised: ${firstFew(unknown.map(([name, count]) => `${name} (${count})`))}.`,
  ].filter((line) => line !== false);
}

function firstFew(names: readonly string[]): string {
  const more = names.length > LISTED_NAMES ? ` and ${names.length - LISTED_NAMES} more` : '';
  return safe(names.slice(0, LISTED_NAMES).join(', ')) + more;
}
