import type { Command } from 'commander';
import type { z } from 'zod';
import { ERASED } from '../../model/names.js';
import { listHolds, placeHold, releaseHold } from '../../operations/holds.js';
import { type Acting, asOption, reasonOption, withActing } from '../acting.js';
import { type Whose, whoseIn, withWhose } from '../erasing.js';
import { groups, optionsOf } from '../options.js';
import { answer, brief, print, printJson, safe } from '../output.js';
import { printTable } from '../table.js';
import { showTime } from '../time.js';
import { withTransport } from '../transport.js';

export function define(program: Command): void {
  const hold = program
    .command('hold')
    .description('place, list and release legal holds, under which nothing is erased')
    .helpGroup(groups.operate);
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
  const command = withWhose(hold.command('place').description('keep records, past and future, until it is released'))
    .option('--all', 'the whole tenant')
    .addOption(reasonOption())
    .addOption(asOption());
  command.action(async () => {
    const options = optionsOf<Acting & Whose & { all?: true }>(command);
    const { all, reason, as } = options;
    const placed = await withActing(options, 'write', (transport) =>
      transport.call(placeHold, { ...whoseIn(options), all, reason, as }),
    );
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
    const { holds } = await withTransport(options, { access: 'read' }, (transport) =>
      transport.call(listHolds, { released: options.released }),
    );
    if (options.json) return holds.forEach(printJson);
    const rows = holds.map((each) => [
      each.id,
      showTime(each.time),
      brief(each.by ?? '', 30),
      brief(covered(each), 64),
      brief(each.reason ?? '', 40),
      each.released ? `released ${showTime(each.released.time)}` : 'in force',
    ]);
    if ((await printTable(['HOLD', 'PLACED', 'BY', 'ON', 'REASON', 'STATE'], rows)) === 0)
      print('No hold is in force.');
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
    const released = await withActing(options, 'write', (transport) =>
      transport.call(releaseHold, { hold: id, reason, as }),
    );
    const next = server ? 'The server now erases' : 'A server, or `custody retention enforce`, erases';
    answer(options, released, safe(`Released the hold on ${covered(released)}. ${next} whatever is due.`));
  });
}
