import type { Command } from 'commander';
import { shown } from '../../steps/shown.js';
import { showName } from '../draw/step.js';
import { brief, paint } from '../output.js';
import { defineListing } from '../shared/listing.js';
import { showTime } from '../time.js';

export function define(program: Command): void {
  defineListing(program, {
    name: 'runs',
    description: 'list runs, each by the trigger that started it',
    headings: ['RUN', 'TIME', 'PERSON', 'AGENT', 'TRIGGER'],
    cells: (step) => {
      const content = shown(step, 'content');
      return [
        step.id,
        showTime(step.time),
        showName(step.person, 'person'),
        showName(step.agent, 'agent'),
        content === undefined ? paint('yellow', '(not in the ledger)') : brief(content, 60),
      ];
    },
  });
}
