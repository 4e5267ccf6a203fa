import { createInterface } from 'node:readline/promises';
import { type Command, Option } from 'commander';
import type { z } from 'zod';
import { CustodyError } from '../../model/errors.js';
import type { listErasures } from '../../operations/erasure.js';
import type { GlobalOptions } from '../options.js';
import { counted } from '../output.js';

export interface Whose {
  readonly person?: string;
  readonly run?: string;
  readonly subject?: readonly string[];
}

export interface Careful {
  readonly dryRun?: boolean;
  readonly yes?: boolean;
}

type Deferred = z.output<typeof listErasures.output>['erasures'][number]['deferred'];

export const entries = (count: number): string => counted(count, 'entry', 'entries');

/** A second `--person` would otherwise silently take the place of the first. */
function once(flag: string): (text: string, earlier?: string) => string {
  return (text, earlier) => {
    if (earlier === undefined) return text;
    throw new CustodyError('invalid-input', `Give ${flag} once. For another, run the command again.`);
  };
}

export function withWhose(command: Command): Command {
  return command
    .option('--person <name>', 'this person, under all their linked names', once('--person'))
    .option('--run <id>', 'this run', once('--run'))
    .option(
      '--subject <text>',
      'a name, address or number in the content; repeat it for more',
      (text, earlier: readonly string[] = []) => [...earlier, text],
    );
}

export function whoseIn({ person, run, subject }: Whose): {
  person?: string;
  run?: string;
  subjects?: readonly string[];
} {
  return { person, run, subjects: subject };
}

export function wholeRunsOption(): Option {
  return new Option('--whole-runs', 'take the whole of each run in which a subject is named');
}

export function withCare(command: Command): Command {
  return command.option('--dry-run', 'say what would happen, and change nothing').option('--yes', 'do not ask first');
}

/** Only a person at a terminal is asked to confirm, so that a script never waits for an answer. */
export function asksFirst({ json, yes }: GlobalOptions & Careful): boolean {
  return Boolean(process.stdin.isTTY && process.stdout.isTTY && !json && !yes);
}

export async function confirm(question: string): Promise<void> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const reply = await terminal.question(`${question} [y/N] `).catch(() => '');
  terminal.close();
  if (!/^y(es)?$/i.test(reply.trim())) throw new CustodyError('denied', 'Nothing was changed.');
}

export function reasonsFor(deferred: Deferred): string[] {
  return (deferred?.reasons ?? []).map(({ entries: count, hold, class: name, until, awaits }) => {
    const minimum = until ? `until ${until.slice(0, 10)}` : `which starts at the event ${awaits}`;
    return `${entries(count)} ${hold ? `under the legal hold ${hold}` : `inside the minimum of "${name}", ${minimum}`}`;
  });
}

export const UNCLEARED =
  "Another program is reading the store, so erased bytes are still in SQLite's files. " +
  'When it has finished, run `custody retention enforce`.';
