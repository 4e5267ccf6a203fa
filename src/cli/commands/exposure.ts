import type { Command } from 'commander';
import { getExposure } from '../../operations/forensics.js';
import { ask, LONG_READ } from '../access/transport.js';
import { drawExposure } from '../draw/exposure.js';
import { optionsOf } from '../options.js';
import { answer } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('exposure')
    .description('show what a grant read, who received it and what left; or all that one result influenced')
    .argument('<id>', 'a grant; or the action, request, message or fact whose content is in question');
  command.action(async (id: string) => {
    const options = optionsOf(command);
    const exposure = await ask(options, LONG_READ, getExposure, { id });
    answer(options, exposure, drawExposure(exposure).join('\n'));
  });
}
