import type { z } from 'zod';
import { signAs } from '../authority/key-ring.js';
import type { Answer } from '../authority/signatures.js';
import type { Transport } from './operation.js';
import { answerProposal, getApproval } from './operations/approvals.js';
import { getPerson } from './operations/people.js';

export interface Answering {
  /** The id of a held action or proposed contract, or a unique prefix of it. */
  readonly proposal: string;
  readonly answer: Answer;
  /** Needed unless the transport's token is the person's own. */
  readonly as?: string;
  readonly reason?: string;
}

/** Signs an answer with the person's key from the data folder, and sends it. The key itself goes nowhere. */
export async function signAndAnswer(
  transport: Transport,
  data: string,
  { proposal, answer, as, reason }: Answering,
): Promise<z.output<typeof answerProposal.output> & { readonly held: z.output<typeof getApproval.output> }> {
  const { keys } = await transport.call(getPerson, { name: as });
  const held = await transport.call(getApproval, { proposal });
  const id = 'step' in held ? held.step.id : held.id;
  const signed = signAs(data, keys, answer, held.statement);
  return { ...(await transport.call(answerProposal, { proposal: id, answer, as, reason, ...signed })), held };
}
