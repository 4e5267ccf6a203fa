import type { Command } from 'commander';
import { suspend } from '../../operations/orders.js';
import { ask } from '../access/transport.js';
import { optionsOf } from '../options.js';
import type { Acting } from '../shared/acting.js';
import { orderCommand, printOrder } from '../shared/ordering.js';

export function define(program: Command): void {
  const command = orderCommand(program, 'stop', 'halt every agent of the tenant until a person resumes');
  command.action(async () => {
    const options = optionsOf<Acting>(command);
    const { reason, as } = options;
    const given = await ask(options, 'write', suspend, { all: true, reason, as });
    await printOrder(options, given, `Stopped everything. Lift that with \`custody resume ${given.id}\`.`);
  });
}
