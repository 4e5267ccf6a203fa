import type { Command } from 'commander';
import { suspend } from '../../operations/orders.js';
import { defineOrder } from '../shared/ordering.js';

export function define(program: Command): void {
  defineOrder(program, {
    name: 'suspend',
    description: 'halt a grant, an agent or a run until a person resumes it',
    give: (transport, order) => transport.call(suspend, order),
    words: (subject, { id }) => `Suspended ${subject}. Lift that with \`custody resume ${id}\`.`,
  });
}
