import { type Command, Option } from 'commander';
import { OUTCOMES } from '../../model/action.js';
import type { StepFilter } from '../../steps/list.js';
import type { Step } from '../../steps/step.js';
import { withQuestions } from '../access/questions.js';
import { printList } from '../draw/table.js';
import { csvOption, optionsOf, positiveInteger } from '../options.js';
import { withPeriod } from '../time.js';

interface ListCommand {
  readonly name: 'runs' | 'actions';
  readonly description: string;
  readonly headings: readonly string[];
  readonly cells: (step: Step) => string[];
}

/** What `runs` and `actions` share. */
export function defineListing(program: Command, { name, description, headings, cells }: ListCommand): void {
  const command = program
    .command(name)
    .description(description)
    .option('--person <name>', 'only those set off by this person, under any of their linked names')
    .option('--agent <name>', 'only those in which this agent acted')
    .option('--tool <name>', 'only those in which this tool was called')
    .addOption(new Option('--outcome <outcome>', 'only those in which a call had this outcome').choices(OUTCOMES))
    .option('--run <id>', 'only those of this run')
    .option('--limit <count>', 'how many of the latest to list', positiveInteger)
    .addOption(csvOption());
  withPeriod(command, `only ${name}`).action(async () => {
    const options = optionsOf<StepFilter & { csv?: boolean }>(command);
    const { person, agent, tool, outcome, run, since, until, limit } = options;
    const filter = { person, agent, tool, outcome, run, since, until, limit };
    await withQuestions(options, async ({ list }) => {
      const steps = limit ? reversed(list(name, { ...filter, order: 'newest' })) : list(name, filter);
      if (!options.csv) return printList(options, steps, { headings, cells, none: `No ${name} match.` });
      const { csv, stepColumns } = await import('../../investigate/report/csv.js');
      for await (const lines of csv(stepColumns[name], steps)) process.stdout.write(lines);
    });
  });
}

async function* reversed<T>(items: AsyncIterable<T>): AsyncGenerator<T> {
  const all: T[] = [];
  for await (const item of items) all.push(item);
  yield* all.reverse();
}
