import type { Command } from 'commander';
import { CustodyError } from '../../model/errors.js';
import { correctRun } from '../../operations/objectives.js';
import { type Acting, asOption, withActing } from '../acting.js';
import { groups, optionsOf } from '../options.js';
import { answer, counted } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('correct')
    .description("change, add or remove one of a run's constraints")
    .helpGroup(groups.govern)
    .argument('<run>')
    .argument('<constraint>', 'its id, as `drift` shows it, or a new one')
    .argument('[text]', 'what it now says')
    .option('--remove', 'it no longer holds')
    .addOption(asOption());
  command.action((run: string, constraint: string, text: string | undefined) => {
    const options = optionsOf<Acting & { remove?: true }>(command);
    if ((text === undefined) !== (options.remove === true)) {
      throw new CustodyError('invalid-input', "Give either the constraint's text or --remove.");
    }
    return withActing(options, 'write', async (transport) => {
      const corrected = await transport.call(correctRun, {
        run,
        changes: { [constraint]: text ?? null },
        as: options.as,
      });
      const { objectives, fanOut } = corrected;
      answer(
        options,
        corrected,
        `The objectives are at version ${objectives.version}. ${counted(fanOut, 'agent')} held what changed.`,
      );
    });
  });
}
