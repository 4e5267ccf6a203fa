import { Argument, type Command } from 'commander';
import { markOutput } from '../../operations/findings.js';
import { type Acting, asOption, withActing } from '../acting.js';
import { groups, optionsOf } from '../options.js';
import { answer } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('mark')
    .description('mark a decision or reply right or wrong, so that agents which fail together are found')
    .helpGroup(groups.record)
    .argument('<id>', 'a decision or reply')
    .addArgument(new Argument('<verdict>').choices(['right', 'wrong']))
    .option('--check <name>', 'the check that says so, where no person does')
    .addOption(asOption());
  command.action((output: string, verdict: string) => {
    const options = optionsOf<Acting & { check?: string }>(command);
    const { as, check } = options;
    return withActing(options, 'write', async (transport) => {
      const { id } = await transport.call(markOutput, { output, correct: verdict === 'right', check, as });
      answer(options, { id }, `Marked it ${verdict}.`);
    });
  });
}
