import type { Command } from 'commander';
import { listApprovals } from '../../operations/approvals.js';
import { ask } from '../access/transport.js';
import { drawHeldPlan } from '../draw/plan.js';
import { drawProposal } from '../draw/proposal.js';
import { optionsOf } from '../options.js';
import { print, printJson } from '../output.js';

export function define(program: Command): void {
  const command = program
    .command('approvals')
    .description('list the actions, plans and contracts that wait for a signature');
  command.action(async () => {
    const options = optionsOf(command);
    const { actions, changes, plans } = await ask(options, 'read', listApprovals, { values: true });
    if (options.json) {
      for (const { step, ...signing } of actions) printJson({ ...step, ...signing });
      for (const change of changes) printJson({ kind: 'contract-proposal', ...change });
      for (const plan of plans) printJson({ kind: 'plan', ...plan });
      return;
    }
    const waiting = [...[...actions, ...changes].map(drawProposal), ...plans.map(drawHeldPlan)];
    for (const lines of waiting) print(`${lines.join('\n')}\n`);
    print(
      waiting.length === 0
        ? 'Nothing waits for a signature.'
        : 'Answer with `custody approve ID --as PERSON` or `custody reject ID --as PERSON`.',
    );
  });
}
