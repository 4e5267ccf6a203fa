import type { Command } from 'commander';
import { linkPeople, nameOf } from '../../authority/people.js';
import { SYSTEM } from '../../model/entry.js';
import { groups, optionsOf, withLedger } from '../options.js';
import { answer, safe } from '../output.js';

export function define(program: Command): void {
  const person = program.command('person').description('manage people').helpGroup(groups.govern);
  const link = person
    .command('link')
    .description("record that several names are one human's, in past runs too")
    .argument('<name>', 'the name to show')
    .argument('<other...>', 'their phone number, email address, user id and so on');
  link.action((name: string, others: string[]) => {
    const options = optionsOf(link);
    return withLedger(options, 'write', async (ledger) => {
      const human = await ledger.transact((transaction) => linkPeople(transaction, [name, ...others], SYSTEM));
      const [shown = name, ...aliases] = await Promise.all(human.ids.map((id) => nameOf(ledger, id)));
      answer(options, { id: human.id, name: shown, aliases }, safe(`${shown} is also ${aliases.join(', ')}.`));
    });
  });
}
