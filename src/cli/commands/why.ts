import type { Command } from 'commander';
import { withQuestions } from '../access/questions.js';
import { drawExplanation } from '../draw/origins.js';
import { optionsOf } from '../options.js';
import { print, printJson } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('why')
    .description('trace a step back to its trigger, and its arguments to their origins')
    .argument('<id...>', "a step, a finding or its evidence: Custody's id, a unique prefix, or the source's id");
  command.action(async (ids: string[]) => {
    const options = optionsOf(command);
    await withQuestions(options, async ({ why }) => {
      for (const [at, id] of ids.entries()) {
        const explanation = await why(id);
        if (options.json) printJson(explanation);
        else print([...(at > 0 ? [''] : []), ...drawExplanation(explanation)].join('\n'));
      }
    });
  });
}
