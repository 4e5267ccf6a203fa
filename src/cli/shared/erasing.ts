import { type Command, Option } from 'commander';
import type { z } from 'zod';
import type { listErasures } from '../../operations/erasure.js';
import { repeated } from '../options.js';
import { entries } from '../output.js';

export interface Whose {
  readonly person?: string;
  readonly run?: string;
  readonly subject?: readonly string[];
}

type Deferred = z.output<typeof listErasures.output>['erasures'][number]['deferred'];

export function withWhose(command: Command): Command {
  return command
    .option('--person <name>', "this person's records, under all their linked names")
    .option('--run <id>', "this run's records")
    .option(
      '--subject <text>',
      'the records whose content has this name, address or number; repeat it for more',
      repeated,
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
