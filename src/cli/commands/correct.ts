import type { Command } from 'commander';
import { CustodyError } from '../../model/errors.js';
import { correctRun } from '../../operations/objectives.js';
import { ask } from '../access/transport.js';
import { optionsOf } from '../options.js';
import { answer, counted } from '../output.js';
import { type Acting, asOption } from '../shared/acting.js';

export function define(program: Command): void {
  const command = program
    .command('correct')
    .description("change, add or remove one of a run's constraints")
    .argument('<run>', "the run's id")
    .argument('<constraint>', "the constraint's id, as `custody drift` shows it, or a new id")
    .argument('[text]', 'what the constraint now says')
    .option('--remove', 'remove the constraint, in place of giving a text')
    .addOption(asOption());
  command.action(async (run: string, constraint: string, text: string | undefined) => {
    const options = optionsOf<Acting & { remove?: true }>(command);
    if ((text === undefined) !== (options.remove === true)) {
      throw new CustodyError('invalid-input', "Give either the constraint's text or --remove.");
    }
    const changes = { [constraint]: text ?? null };
    const corrected = await ask(options, 'write', correctRun, { run, changes, as: options.as });
    const held = `${counted(corrected.fanOut, 'agent')} held what changed.`;
    answer(options, corrected, `The objectives are at version ${corrected.objectives.version}. ${held}`);
  });
}
