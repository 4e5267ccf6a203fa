import { type Command, Option } from 'commander';
import type { z } from 'zod';
import { CustodyError } from '../../model/errors.js';
import type { listErasures } from '../../operations/erasure.js';
import { counted } from '../output.js';

export interface Whose {
  readonly person?: string;
  readonly run?: string;
  readonly subject?: readonly string[];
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

export function reasonsFor(deferred: Deferred): string[] {
  return (deferred?.reasons ?? []).map(({ entries: count, hold, class: name, until, awaits }) => {
    const minimum = until ? `until ${until.slice(0, 10)}` : `which starts at the event ${awaits}`;
    return `${entries(count)} ${hold ? `under the legal hold ${hold}` : `inside the minimum of "${name}", ${minimum}`}`;
  });
}

export const UNCLEARED =
  "Another program is reading the store, so erased bytes are still in SQLite's files. " +
  'When it has finished, run `custody retention enforce`.';
