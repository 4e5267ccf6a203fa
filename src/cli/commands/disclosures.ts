import type { Command } from 'commander';
import { ERASED } from '../../model/names.js';
import { listDisclosures } from '../../operations/erasure.js';
import { groups, optionsOf } from '../options.js';
import { brief, print, printJson } from '../output.js';
import { allPages } from '../paging.js';
import { printTable } from '../table.js';
import { showTime } from '../time.js';
import { withTransport } from '../transport.js';

export function define(program: Command): void {
  const command = program
    .command('disclosures')
    .description('list who viewed or exported content')
    .helpGroup(groups.operate);
  command.action(() => {
    const options = optionsOf(command);
    return withTransport(options, { access: 'read' }, async (transport) => {
      async function* rows(): AsyncGenerator<string[]> {
        for await (const { disclosures } of allPages((after) => transport.call(listDisclosures, { after }))) {
          for (const disclosure of disclosures) {
            const { time, by, token, account = ERASED, form, via, run, person = '' } = disclosure;
            const who = by ?? (token ? `token ${token}` : `account ${account}`);
            if (options.json) printJson(disclosure);
            else yield [showTime(time), brief(who, 40), form, via, run ? `run ${run}` : brief(person, 40)];
          }
        }
      }
      const count = await printTable(['TIME', 'WHO', 'FORM', 'VIA', 'ABOUT'], rows());
      if (count === 0 && !options.json) print('Nothing has been viewed or exported.');
    });
  });
}
