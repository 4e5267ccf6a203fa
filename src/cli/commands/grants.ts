import type { Command } from 'commander';
import type { z } from 'zod';
import { groupedBy } from '../../model/lists.js';
import { listGrants } from '../../operations/grants.js';
import { ask, LONG_READ } from '../access/transport.js';
import { showName } from '../draw/step.js';
import { printTable } from '../draw/table.js';
import { optionsOf, positiveInteger } from '../options.js';
import { brief, complain, paint, print, printJson } from '../output.js';
import { showTime } from '../time.js';

type Grant = z.output<typeof listGrants.output>['grants'][number];

export function define(program: Command): void {
  const command = program
    .command('grants')
    .description('draw who delegated what to whom, and how each grant stands')
    .option('--run <id>', 'only those made in this run')
    .option('--standing', 'only those that are bound to no run')
    .option(
      '--limit <count>',
      'how many of the latest to show, with the grants above them (default: 100)',
      positiveInteger,
    );
  command.action(async () => {
    const options = optionsOf<{ run?: string; standing?: boolean; limit?: number }>(command);
    const { run, standing, limit } = options;
    const { grants, more } = await ask(options, LONG_READ, listGrants, {
      run,
      limit,
      bound: standing ? 'standing' : undefined,
    });
    if (options.json) grants.forEach(printJson);
    else if ((await printTable(['AGENT', 'GRANT', 'STATE', 'TOOLS', 'EXPIRES', 'RUN'], rowsOf(grants))) === 0) {
      print('No grants match.');
    }
    if (more) complain('warning', 'Older grants are left out. Use --standing, --run or a higher --limit.');
  });
}

/** A tree for each person. */
function* rowsOf(grants: readonly Grant[]): Generator<string[]> {
  const beneath = groupedBy(grants, ({ above, person }) => above ?? `for ${person}`);
  function* branches(above: string, indent: string): Generator<string[]> {
    const children = beneath.get(above) ?? [];
    for (const grant of children) {
      const isLast = grant === children.at(-1);
      yield [paint('dim', indent + (isLast ? '└─ ' : '├─ ')) + showName(grant.agent, 'agent'), ...cellsOf(grant)];
      yield* branches(grant.id, indent + (isLast ? '   ' : '│  '));
    }
  }
  for (const person of new Set(grants.map((grant) => grant.person))) {
    yield [paint('bold', showName(person, 'person'))];
    yield* branches(`for ${person}`, '');
  }
}

function cellsOf({ id, state, tools, expires, run }: Grant): string[] {
  const colour = state === 'active' ? 'green' : state === 'suspended' || state === 'stopped' ? 'yellow' : 'red';
  return [id, paint(colour, state), brief(tools.join(', ') || 'none', 40), showTime(expires), run ?? 'standing'];
}
