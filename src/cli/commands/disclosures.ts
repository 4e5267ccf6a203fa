import type { Command } from 'commander';
import { allPages } from '../../client/pages.js';
import { ERASED } from '../../model/names.js';
import { listDisclosures } from '../../operations/erasure.js';
import { withTransport } from '../access/transport.js';
import { printList } from '../draw/table.js';
import { optionsOf } from '../options.js';
import { brief } from '../output.js';
import { showTime } from '../time.js';

export function define(program: Command): void {
  const command = program.command('disclosures').description('list who viewed or exported content');
  command.action(() => {
    const options = optionsOf(command);
    return withTransport(options, 'read', (transport) => {
      const disclosures = allPages(
        (after) => transport.call(listDisclosures, { after }),
        (page) => page.disclosures,
      );
      return printList(options, disclosures, {
        headings: ['TIME', 'WHO', 'FORM', 'VIA', 'ABOUT'],
        cells: ({ time, by, token, account = ERASED, form, via, run, person = '' }) => {
          const who = by ?? (token ? `token ${token}` : `account ${account}`);
          return [showTime(time), brief(who, 40), form, via, run ? `run ${run}` : brief(person, 40)];
        },
        none: 'Nothing has been viewed or exported.',
      });
    });
  });
}
