import { type Command, Option } from 'commander';
import { settleAction } from '../../operations/approvals.js';
import { ask } from '../access/transport.js';
import { optionsOf } from '../options.js';
import { answer } from '../output.js';
import { type Acting, asOption, reasonOption, requireAs } from '../shared/acting.js';

export function define(program: Command): void {
  const command = program
    .command('settle')
    .description('say what became of an action whose outcome is unknown')
    .argument('<id>', "the action's id, as `custody actions --outcome unknown` lists it")
    .addOption(
      new Option('--outcome <outcome>', 'ok if it had its effect, error if it did not')
        .choices(['ok', 'error'])
        .makeOptionMandatory(),
    )
    .addOption(asOption())
    .addOption(reasonOption());
  command.action(async (action: string) => {
    const options = optionsOf<Acting & { outcome: 'ok' | 'error' }>(command);
    const { outcome, reason, as } = options;
    requireAs(options);
    const settled = await ask(options, 'write', settleAction, { action, status: outcome, reason, as });
    answer(options, { ...settled, outcome }, `Settled as ${outcome}. It will not be run again.`);
  });
}
