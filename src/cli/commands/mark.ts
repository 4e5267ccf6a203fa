import { Argument, type Command } from 'commander';
import { markOutput } from '../../operations/findings.js';
import { ask } from '../access/transport.js';
import { optionsOf } from '../options.js';
import { answer } from '../output.js';
import { type Acting, asOption } from '../shared/acting.js';

export function define(program: Command): void {
  const command = program
    .command('mark')
    .description('mark a decision or reply right or wrong, so that agents which fail together are found')
    .argument('<id>', 'the id of a decision or reply')
    .addArgument(new Argument('<verdict>', 'what it was').choices(['right', 'wrong']))
    .option('--check <name>', 'the name of the check that judged it, if no person did')
    .addOption(asOption());
  command.action(async (output: string, verdict: string) => {
    const options = optionsOf<Acting & { check?: string }>(command);
    const { as, check } = options;
    const { id } = await ask(options, 'write', markOutput, { output, correct: verdict === 'right', check, as });
    answer(options, { id }, `Marked it ${verdict}.`);
  });
}
