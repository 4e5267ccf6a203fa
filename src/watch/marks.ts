import type { Transaction } from '../ledger/transaction.js';
import type { View } from '../ledger/view.js';
import type { Actor, Entry } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { canonicalJson } from '../model/json.js';
import type { Name } from '../model/names.js';

type Output = Entry<'decision' | 'reply'>;

/** Keyed digests, by which agents' outputs are compared. */
export type OutputDigests = { readonly question: Id; readonly answer: Id };

/** Outputs that name no question answer the same one if they share a run and a type. Nothing, once it is erased. */
export async function answerIn(view: View, output: Output): Promise<OutputDigests | undefined> {
  const { question, chosen, content } = await view.payloadsOf(output, ['question', 'chosen', 'content']);
  const given = output.kind === 'decision' ? chosen : content;
  if (given === undefined) return undefined;
  const type = output.kind === 'decision' ? (output.body.type ?? '') : '#reply';
  return {
    question: view.digest(
      'question',
      ...(question === undefined ? [output.run ?? output.id, type] : [canonicalJson(question)]),
    ),
    answer: view.digest('answer', canonicalJson(given)),
  };
}

interface NewMark {
  readonly id: Id;
  readonly actor: Actor;
  /** The agent that made the output. */
  readonly agent: Name | undefined;
  readonly run: Id | undefined;
  readonly correct: boolean;
  readonly check?: string;
}

export async function recordMark(transaction: Transaction, output: Output, marking: NewMark): Promise<void> {
  const { id, actor, agent, run, correct, check } = marking;
  const digests = await answerIn(transaction, output);
  if (!digests || agent === undefined) {
    throw new CustodyError('invalid-input', `The ${output.kind} ${output.id} has no output by a known agent to mark.`);
  }
  const body = { agent, correct, check: check && transaction.name(check, 'reported') };
  transaction.append({
    kind: 'mark',
    id,
    basis: 'reported',
    run,
    parent: output.id,
    actor,
    body,
    payloads: { digests },
  });
}
