import { type Command, Option } from 'commander';
import type { Ledger } from '../ledger/ledger.js';
import { OUTCOMES } from '../model/action.js';
import type { StepFilter } from '../steps/list.js';
import type { Step } from '../steps/step.js';
import { csvOption, groups, optionsOf, positiveInteger, withLedger } from './options.js';
import { print, printJson } from './output.js';
import { printTable } from './table.js';
import { parseMoment } from './time.js';

interface Listing {
  readonly name: 'runs' | 'actions';
  readonly description: string;
  readonly list: (ledger: Ledger, filter: StepFilter) => AsyncIterable<Step>;
  readonly headings: readonly string[];
  readonly cells: (step: Step) => string[];
}

/** What `runs` and `actions` share. */
export function defineListing(program: Command, { name, description, list, headings, cells }: Listing): void {
  const command = program
    .command(name)
    .description(description)
    .helpGroup(groups.record)
    .option('--person <name>', 'set off by this person, under any of their linked names')
    .option('--agent <name>', 'in which this agent acted')
    .option('--tool <name>', 'in which this tool was called')
    .addOption(new Option('--outcome <outcome>', 'in which a call ended so').choices(OUTCOMES))
    .option('--run <id>', 'of this run')
    .option('--since <time>', 'such as 2027-02-01, 2027-02-01T09:30Z or 2h', (text) => parseMoment(text, 'start'))
    .option('--until <time>', 'a date alone includes that whole day', (text) => parseMoment(text, 'end'))
    .option('--limit <count>', 'only the latest so many', positiveInteger)
    .addOption(csvOption());
  command.action(async () => {
    const options = optionsOf<StepFilter & { csv?: boolean }>(command);
    const { server, json, person, agent, tool, outcome, run, since, until, limit } = options;
    const filter = {
      person,
      agent,
      tool,
      outcome,
      run,
      since,
      until,
      limit,
      order: limit ? 'newest' : 'oldest',
    } as const;
    const show = async (found: AsyncIterable<Step>): Promise<void> => {
      const steps = limit ? reversed(found) : found;
      if (options.csv) {
        const { csv, stepColumns } = await import('../investigate/report/csv.js');
        for await (const lines of csv(stepColumns[name], steps)) process.stdout.write(lines);
      } else if (json) for await (const step of steps) printJson(step);
      else if ((await printTable(headings, mapped(steps, cells))) === 0) print(`No ${name} match.`);
    };
    if (server) await show((await import('./remote-questions.js')).list(server, name, filter));
    else await withLedger(options, 'read', (ledger) => show(list(ledger, filter)));
  });
}

async function* reversed<T>(items: AsyncIterable<T>): AsyncGenerator<T> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  yield* all.reverse();
}

async function* mapped<T, U>(items: AsyncIterable<T>, map: (item: T) => U): AsyncGenerator<U> {
  for await (const item of items) yield map(item);
}
