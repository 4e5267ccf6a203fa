import type { Command } from 'commander';
import { blameRun, DEFAULT_BUDGET } from '../../investigate/blame/blame.js';
import { getReplayRecord } from '../../operations/blame.js';
import { ask } from '../access/transport.js';
import { drawBlame } from '../draw/blame.js';
import { optionsOf, positiveInteger } from '../options.js';
import { answer } from '../output.js';
import { exampleCodeFor, loadRunCode, moduleOption } from '../shared/run-code.js';

export function define(program: Command): void {
  const command = program
    .command('blame')
    .description('name the steps that introduced a fault, apart from those that carried it on')
    .argument('<run>', "the run's id, or that of any step in it")
    .addOption(moduleOption())
    .option(
      '--budget <replays>',
      'the most replays to spend on testing which steps were at fault',
      positiveInteger,
      DEFAULT_BUDGET,
    );
  command.action(async (id: string) => {
    const options = optionsOf<{ module?: string; budget: number }>(command);
    const { run } = await ask(options, 'read', getReplayRecord, { id, of: 'run' });
    const own = await loadRunCode(options.module);
    const example = own ? undefined : await exampleCodeFor(run);
    const found = await blameRun(run, own ?? example ?? {}, options.budget);
    const assumed = example ? [`The code of the package's own "${run.workflow}" example is right.`] : [];
    const blame = { ...found, assumed: [...assumed, ...found.assumed] };
    answer(options, blame, drawBlame(blame).join('\n'));
  });
}
