import type { Command } from 'commander';
import type { Answer } from '../authority/signatures.js';
import { signAndAnswer } from '../sdk/signing.js';
import { type Acting, asOption, reasonOption, requireAs, withActing } from './acting.js';
import { drawProposal, type Held } from './draw-proposal.js';
import { groups, optionsOf } from './options.js';
import { answer, counted } from './output.js';

/** What `approve` and `reject` share. */
export function defineAnswer(program: Command, name: string, description: string, kind: Answer): void {
  const command = program
    .command(name)
    .description(description)
    .helpGroup(groups.govern)
    .argument('<id>', 'as `custody approvals` lists it')
    .addOption(asOption())
    .addOption(reasonOption());
  command.action(async (proposal: string) => {
    const options = optionsOf<Acting>(command);
    const { data, as, reason } = options;
    requireAs(options);
    const { held, ...answered } = await withActing(options, 'write', (transport) =>
      signAndAnswer(transport, data, { proposal, answer: kind, as, reason }),
    );
    answer(options, answered, [...drawProposal({ ...held, missing: 0 }), '', whatFollows(held, answered)].join('\n'));
  });
}

function whatFollows(held: Held, { status, missing }: { status: string; missing: number }): string {
  if (status === 'pending') return `Signed. It needs ${counted(missing, 'more signature')}.`;
  if (!('step' in held)) return status === 'approved' ? 'Approved. The new contract is in force.' : 'Rejected.';
  if (status === 'rejected') return 'Rejected. It will not run.';
  return `Approved. ${held.step.executor ? 'The committer' : 'Its agent'} may now run it, once.`;
}
