import type { Command } from 'commander';
import { listErasures } from '../../operations/erasure.js';
import { reasonsFor } from '../erasing.js';
import { groups, optionsOf } from '../options.js';
import { brief, counted, print, printJson } from '../output.js';
import { allPages } from '../paging.js';
import { printTable } from '../table.js';
import { showTime } from '../time.js';
import { withTransport } from '../transport.js';

export function define(program: Command): void {
  const command = program
    .command('erasures')
    .description('list the requests for erasure, and why any is deferred')
    .helpGroup(groups.operate);
  command.action(() => {
    const options = optionsOf(command);
    return withTransport(options, { access: 'read' }, async (transport) => {
      const rows: string[][] = [];
      for await (const { erasures } of allPages((after) => transport.call(listErasures, { after }))) {
        for (const erasure of erasures) {
          const { id, time, person, run, subjects, entries, reason = '', status, deferred } = erasure;
          const whose = [person, run && `run ${run}`, subjects > 0 && counted(subjects, 'subject')].filter(Boolean);
          const state = deferred ? `deferred: ${reasonsFor(deferred).join('; ')}` : status;
          if (options.json) printJson(erasure);
          else rows.push([id, showTime(time), brief(whose.join(', '), 40), String(entries), brief(reason, 30), state]);
        }
      }
      const count = await printTable(['REQUEST', 'TIME', 'OF', 'ENTRIES', 'REASON', 'STATUS'], rows);
      if (count === 0 && !options.json) print('No erasure has been requested.');
    });
  });
}
