import type { Command } from 'commander';
import { signAs } from '../authority/key-ring.js';
import type { Answer } from '../authority/signatures.js';
import type { CustodyError } from '../model/errors.js';
import { answerProposal } from '../sdk/operations/approvals.js';
import { getPerson } from '../sdk/operations/people.js';
import { getHeldPlan } from '../sdk/operations/workflows.js';
import type { HeldPlan } from '../workflow/held-plans.js';
import { type Acting, requireAs, withActing } from './acting.js';
import { drawHeldPlan } from './draw-plan.js';
import { optionsOf } from './options.js';
import { answer } from './output.js';
import { withTransport } from './transport.js';

/** Lets `approve` or `reject`, which has just been defined, take a plan's id too. */
export function alsoForPlans(program: Command, kind: Answer): void {
  program.commands.at(-1)?.hook('preAction', async (command) => {
    const options = optionsOf<Acting>(command);
    requireAs(options);
    const held = await withTransport(options, { access: 'read' }, (transport) =>
      transport.call(getHeldPlan, { plan: command.args[0] as string }).catch((error: CustodyError) => {
        if (error.code !== 'not-found') throw error;
      }),
    );
    if (held) command.action(() => answerPlan(command, kind, held));
  });
}

async function answerPlan(command: Command, kind: Answer, held: HeldPlan): Promise<void> {
  const options = optionsOf<Acting>(command);
  const { data, as, reason } = options;
  const answered = await withActing(options, 'write', async (transport) => {
    const signed = signAs(data, (await transport.call(getPerson, { name: as })).keys, kind, held.statement);
    return transport.call(answerProposal, { proposal: held.id, answer: kind, as, reason, ...signed });
  });
  const follows =
    kind === 'approval' ? 'Approved. The run may now follow it.' : 'Rejected. It goes back to the planner.';
  answer(options, answered, [...drawHeldPlan(held), '', follows].join('\n'));
}
