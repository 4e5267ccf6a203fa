import type { z } from 'zod';
import { type KeyRing, signAs } from '../authority/key-ring.js';
import type { AnswerKind } from '../authority/signatures.js';
import type { Statement } from '../authority/statement.js';
import { answerProposal } from '../operations/approvals.js';
import type { Transport } from '../operations/operation.js';
import { getPerson } from '../operations/people.js';

export interface Answering {
  /** The id of a held action or proposed contract, or a unique prefix of it. */
  readonly proposal: string;
  readonly answer: AnswerKind;
  /** Needed unless the transport's token is the person's own. */
  readonly as?: string;
  readonly reason?: string;
}

type Answered = z.output<typeof answerProposal.output>;

/** Signs an answer with the person's key from the ring, and sends it. The key itself goes nowhere. */
export async function sendSigned(
  transport: Transport,
  ring: KeyRing,
  answering: Answering,
  statement: Statement,
): Promise<Answered> {
  const { keys } = await transport.call(getPerson, { name: answering.as });
  return transport.call(answerProposal, { ...answering, ...signAs(ring, keys, answering.answer, statement) });
}
