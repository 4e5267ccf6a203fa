import type { Command } from 'commander';
import { getExposure } from '../../operations/forensics.js';
import { drawExposure } from '../draw-exposure.js';
import { groups, optionsOf } from '../options.js';
import { answer } from '../output.js';
import { PATIENT_MS, withTransport } from '../transport.js';

export function define(program: Command): void {
  const command = program
    .command('exposure')
    .description('show what a grant read, who received it and what left; or all that one result influenced')
    .helpGroup(groups.record)
    .argument('<id>', 'a grant; or the action, request, message or fact whose content is in question');
  command.action(async (id: string) => {
    const options = optionsOf(command);
    const exposure = await withTransport(options, { access: 'read', timeoutMs: PATIENT_MS }, (transport) =>
      transport.call(getExposure, { id }),
    );
    answer(options, exposure, drawExposure(exposure).join('\n'));
  });
}
