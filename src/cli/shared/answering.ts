import type { Command } from 'commander';
import { heldKey, type KeyRing, keyRingFor } from '../../authority/key-ring.js';
import type { AnswerKind } from '../../authority/signatures.js';
import { sendSigned } from '../../client/signing.js';
import { CustodyError } from '../../model/errors.js';
import { getApproval } from '../../operations/approvals.js';
import type { Transport } from '../../operations/operation.js';
import { getPerson } from '../../operations/people.js';
import { getHeldPlan } from '../../operations/workflows.js';
import type { HeldPlan } from '../../workflow/report.js';
import { withTransport } from '../access/transport.js';
import { drawHeldPlan } from '../draw/plan.js';
import { drawProposal, type Held } from '../draw/proposal.js';
import { optionsOf } from '../options.js';
import { answer, counted } from '../output.js';
import { type Acting, asOption, reasonOption, requireAs } from './acting.js';

/** What `approve` and `reject` share. */
export function defineAnswer(program: Command, name: string, description: string, kind: AnswerKind): void {
  const command = program
    .command(name)
    .description(description)
    .argument('<id>', 'the id that `custody approvals` lists')
    .addOption(asOption())
    .addOption(reasonOption());
  command.action(async (proposal: string) => {
    const options = optionsOf<Acting>(command);
    const { data, as, reason } = options;
    requireAs(options);
    const { held, ...answered } = await withTransport(options, 'write', async (transport) => {
      const ring = keyRingFor(data);
      const waiting =
        (await transport.call(getHeldPlan, { plan: proposal }).catch(unlessNotFound)) ??
        (await transport.call(getApproval, { proposal }));
      if (kind === 'approval' && 'otherKeys' in waiting) await refuseSecondSignature(transport, ring, waiting, as);
      const answering = { proposal: 'step' in waiting ? waiting.step.id : waiting.id, answer: kind, as, reason };
      return { ...(await sendSigned(transport, ring, answering, waiting.statement)), held: waiting };
    });
    const shown = 'plan' in held ? drawHeldPlan(held) : drawProposal({ ...held, missing: 0 });
    answer(options, answered, [...shown, '', whatFollows(held, answered)].join('\n'));
  });
}

/** Two signatures are two people's only if no one account could have given both. */
async function refuseSecondSignature(
  transport: Transport,
  ring: KeyRing,
  { otherKeys }: Held,
  as?: string,
): Promise<void> {
  const signer = await transport.call(getPerson, { name: as });
  const keys = otherKeys.filter((key) => !signer.keys.includes(key));
  const held = heldKey(ring, keys);
  if (!held) return;
  throw new CustodyError(
    'forbidden',
    `This needs two people, and the other one's key is here too, in ${held.path}. ` +
      'Each person must keep their key in their own account, and sign from there.',
  );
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
