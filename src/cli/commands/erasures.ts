import type { Command } from 'commander';
import { allPages } from '../../client/pages.js';
import { listErasures } from '../../operations/erasure.js';
import { withTransport } from '../access/transport.js';
import { printList } from '../draw/table.js';
import { optionsOf } from '../options.js';
import { brief, counted } from '../output.js';
import { reasonsFor } from '../shared/erasing.js';
import { showTime } from '../time.js';

export function define(program: Command): void {
  const command = program.command('erasures').description('list the requests for erasure, and why any is deferred');
  command.action(() => {
    const options = optionsOf(command);
    return withTransport(options, 'read', (transport) => {
      const erasures = allPages(
        (after) => transport.call(listErasures, { after }),
        (page) => page.erasures,
      );
      return printList(options, erasures, {
        headings: ['REQUEST', 'TIME', 'OF', 'ENTRIES', 'REASON', 'STATUS'],
        cells: ({ id, time, person, run, subjects, entries, reason = '', status, deferred }) => {
          const whose = [person, run && `run ${run}`, subjects > 0 && counted(subjects, 'subject')].filter(Boolean);
          const state = deferred ? `deferred: ${reasonsFor(deferred).join('; ')}` : status;
          return [id, showTime(time), brief(whose.join(', '), 40), String(entries), brief(reason, 30), state];
        },
        none: 'No erasure has been requested.',
      });
    });
  });
}
