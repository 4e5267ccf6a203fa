import type { Command } from 'commander';
import { acknowledgeFinding } from '../../operations/findings.js';
import { withTransport } from '../access/transport.js';
import { drawFinding } from '../draw/finding.js';
import { optionsOf } from '../options.js';
import { answer } from '../output.js';
import { type Acting, asOption, reasonOption } from '../shared/acting.js';

export function define(program: Command): void {
  const command = program
    .command('acknowledge')
    .description('record that findings have been seen; `resume` lifts a suspension')
    .argument('<id...>', "each finding's id, as `custody findings` lists it")
    .addOption(asOption())
    .addOption(reasonOption());
  command.action((ids: string[]) => {
    const options = optionsOf<Acting>(command);
    return withTransport(options, 'write', async (transport) => {
      for (const id of ids) {
        const finding = await transport.call(acknowledgeFinding, { finding: id, as: options.as, note: options.reason });
        answer(options, finding, drawFinding(finding).join('\n'));
      }
    });
  });
}
