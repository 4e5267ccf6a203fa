import { sendSigned } from '../../src/client/signing.js';
import { getApproval } from '../../src/operations/approvals.js';

/** Signs and answers a held action or a proposed contract, as `custody approve` does. */
export async function signAndAnswer(transport, ring, answering) {
  const held = await transport.call(getApproval, { proposal: answering.proposal });
  const proposal = 'step' in held ? held.step.id : held.id;
  return { ...(await sendSigned(transport, ring, { ...answering, proposal }, held.statement)), held };
}
