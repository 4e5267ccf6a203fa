import type { Command } from 'commander';
import type { z } from 'zod';
import { ERASED } from '../../model/names.js';
import { listHolds, placeHold, releaseHold } from '../../operations/holds.js';
import { ask } from '../access/transport.js';
import { printList } from '../draw/table.js';
import { optionsOf } from '../options.js';
import { answer, brief, safe } from '../output.js';
import { type Acting, asOption, reasonOption } from '../shared/acting.js';
import { type Whose, whoseIn, withWhose } from '../shared/erasing.js';
import { showTime } from '../time.js';

export function define(program: Command): void {
  const hold = program
    .command('hold')
    .description('place, list and release legal holds, under which nothing is erased');
  for (const defineOne of [definePlace, defineList, defineRelease]) defineOne(hold);
}

function covered({ on, person, run, subjects = [ERASED] }: z.output<typeof placeHold.output>): string {
  return {
    tenant: 'everything',
    person: `every run that ${person} set off or acted in`,
    run: `the run ${run}`,
    subjects: `every run that names ${subjects.map((text) => `"${text}"`).join(' or ')}`,
  }[on];
}

function definePlace(hold: Command): void {
  const command = withWhose(
    hold.command('place').description('keep past and future records from erasure, until the hold is released'),
  )
    .option('--all', "all of the tenant's records")
    .addOption(reasonOption())
    .addOption(asOption());
  command.action(async () => {
    const options = optionsOf<Acting & Whose & { all?: true }>(command);
    const { all, reason, as } = options;
    const placed = await ask(options, 'write', placeHold, { ...whoseIn(options), all, reason, as });
    answer(options, placed, safe(`Placed the hold ${placed.id} on ${covered(placed)}.`));
  });
}

function defineList(hold: Command): void {
  const command = hold
    .command('list')
    .description('list the holds in force')
    .option('--released', 'also those that were released');
  command.action(async () => {
    const options = optionsOf<{ released?: boolean }>(command);
    const { holds } = await ask(options, 'read', listHolds, { released: options.released });
    await printList(options, holds, {
      headings: ['HOLD', 'PLACED', 'BY', 'ON', 'REASON', 'STATE'],
      cells: (each) => {
        const { id, time, by, reason, released } = each;
        const state = released ? `released ${showTime(released.time)}` : 'in force';
        return [id, showTime(time), brief(by ?? '', 30), brief(covered(each), 64), brief(reason ?? '', 40), state];
      },
      none: 'No hold is in force.',
    });
  });
}

function defineRelease(hold: Command): void {
  const command = hold
    .command('release')
    .description('end a hold; what it kept from erasure or expiry then goes')
    .argument('<hold>', "the hold's id")
    .addOption(reasonOption())
    .addOption(asOption());
  command.action(async (id: string) => {
    const options = optionsOf<Acting>(command);
    const { reason, as, server } = options;
    const released = await ask(options, 'write', releaseHold, { hold: id, reason, as });
    const next = server ? 'The server now erases' : 'A server, or `custody retention enforce`, erases';
    answer(options, released, safe(`Released the hold on ${covered(released)}. ${next} whatever is due.`));
  });
}
