import type { Command } from 'commander';
import { listApprovals } from '../../sdk/operations/approvals.js';
import { drawProposal } from '../draw-proposal.js';
import { groups, optionsOf } from '../options.js';
import { print, printJson } from '../output.js';
import { withTransport } from '../transport.js';

export function define(program: Command): void {
  const command = program
    .command('approvals')
    .description('list the actions and contracts that wait for a signature')
    .helpGroup(groups.govern);
  command.action(async () => {
    const options = optionsOf(command);
    const { actions, changes } = await withTransport(options, { access: 'read' }, (transport) =>
      transport.call(listApprovals, {}),
    );
    if (options.json) {
      for (const { step, ...signing } of actions) printJson({ ...step, ...signing });
      for (const change of changes) printJson({ kind: 'contract-proposal', ...change });
      return;
    }
    const waiting = [...actions, ...changes];
    for (const held of waiting) print(`${drawProposal(held).join('\n')}\n`);
    print(
      waiting.length === 0
        ? 'Nothing waits for a signature.'
        : 'Answer with `custody approve ID --as PERSON` or `custody reject ID --as PERSON`.',
    );
  });
}
