import type { Command } from 'commander';
import type { AnswerKind } from '../../authority/signatures.js';
import { sendSigned, signAndAnswer } from '../../client/signing.js';
import type { CustodyError } from '../../model/errors.js';
import { getHeldPlan } from '../../operations/workflows.js';
import type { HeldPlan } from '../../workflow/report.js';
import { type Acting, asOption, reasonOption, requireAs, withTransport } from '../access/transport.js';
import { drawHeldPlan } from '../draw/plan.js';
import { drawProposal, type Held } from '../draw/proposal.js';
import { optionsOf } from '../options.js';
import { answer, counted } from '../output.js';

/** What `approve` and `reject` share. */
export function defineAnswer(program: Command, name: string, description: string, kind: AnswerKind): void {
  const command = program
    .command(name)
    .description(description)
    .argument('<id>', 'as `custody approvals` lists it')
    .addOption(asOption())
    .addOption(reasonOption());
  command.action(async (proposal: string) => {
    const options = optionsOf<Acting>(command);
    const { data, as, reason } = options;
    requireAs(options);
    const { held, ...answered } = await withTransport(options, 'write', async (transport) => {
      const answering = { proposal, answer: kind, as, reason };
      const plan = await transport.call(getHeldPlan, { plan: proposal }).catch(unlessNotFound);
      if (!plan) return signAndAnswer(transport, data, answering);
      return {
        ...(await sendSigned(transport, data, { ...answering, proposal: plan.id }, plan.statement)),
        held: plan,
      };
    });
    const shown = 'plan' in held ? drawHeldPlan(held) : drawProposal({ ...held, missing: 0 });
    answer(options, answered, [...shown, '', whatFollows(held, answered)].join('\n'));
  });
}

function unlessNotFound(error: CustodyError): undefined {
  if (error.code !== 'not-found') throw error;
}

function whatFollows(held: Held | HeldPlan, { status, missing }: { status: string; missing: number }): string {
  if (status === 'pending') return `Signed. It needs ${counted(missing, 'more signature')}.`;
  if ('plan' in held)
    return status === 'approved' ? 'Approved. The run may now follow it.' : 'Rejected. It goes back to the planner.';
  if (!('step' in held)) return status === 'approved' ? 'Approved. The new contract is in force.' : 'Rejected.';
  if (status === 'rejected') return 'Rejected. It will not run.';
  return `Approved. ${held.step.executor ? 'The committer' : 'Its agent'} may now run it, once.`;
}
