import type { Command } from 'commander';
import { shown } from '../../steps/shown.js';
import { showName, showOutcome } from '../draw/step.js';
import { brief } from '../output.js';
import { defineListing } from '../shared/listing.js';
import { showTime } from '../time.js';

export function define(program: Command): void {
  defineListing(program, {
    name: 'actions',
    description: 'list tool calls, across all delegates',
    headings: ['ACTION', 'TIME', 'PERSON', 'AGENT', 'TOOL', 'OUTCOME', 'ARGUMENTS'],
    cells: (step) => [
      step.id,
      showTime(step.time),
      showName(step.person, 'person'),
      step.agent === null ? showName(null, 'agent') : brief(step.agent, 30),
      showName(step.tool, 'tool'),
      showOutcome(step.outcome),
      brief(shown(step, 'arguments') ?? '', 48),
    ],
  });
}
