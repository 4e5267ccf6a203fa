import { requireContract } from '../../authority/in-force.js';
import { requireAction } from '../../gate/actions.js';
import type { Transaction } from '../../ledger/transaction.js';
import type { View } from '../../ledger/view.js';
import type { Entry } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { Json } from '../../model/json.js';
import { callsOf } from '../calls.js';
import { adoptedPlan, type StepNote } from '../journal.js';
import { mayHaveHadEffect } from '../retries.js';
import { feedersOf } from '../wiring.js';
import { cutShort } from './ending.js';
import { appendTransition, type Flow, leasedStep, stepsOf } from './flow.js';

/** How a driver leaves a step. */
export interface Leaving<Content = Json> {
  readonly state: 'replied' | 'returned' | 'failed' | 'timed-out' | 'paused';
  /** The output, the request to the planner, or the error. */
  readonly content?: Content;
  /** Of a failure: no retry could help. */
  readonly final?: boolean;
  /** Of a pause: whether it is for the step's latest call. */
  readonly forCall?: boolean;
}

/** It is taken in a halted run too, since the work has been done. A driver that lost its lease is not heard. */
export async function leave(transaction: Transaction, flow: Flow, lease: Id, leaving: Leaving): Promise<void> {
  const step = leasedStep(flow, lease);
  if (step === undefined) return;
  const { state, content = null, final, forCall } = leaving;
  const note = flow.journal.steps[step] as StepNote;
  if (state === 'timed-out' || (state !== 'paused' && transaction.now >= note.deadline))
    return cutShort(transaction, flow, step, 'timed-out');

  const { agent, grant } = ((await transaction.get(note.delegation)) as Entry<'delegation'>).body;
  const actor = { type: 'agent', id: agent as string } as const;
  if (state === 'replied') {
    const links = { run: flow.trigger.id, parent: note.delegation, actor, grant };
    const reply = transaction.append({ ...links, kind: 'reply', basis: 'reported', body: {}, payloads: { content } });
    appendTransition(transaction, flow, {
      step,
      state,
      actor,
      reply: reply.id,
      feeds: await fedBy(transaction, flow, step),
    });
  } else if (state === 'paused') {
    const action = forCall ? (await callsOf(transaction, note.series)).at(-1)?.id : undefined;
    appendTransition(transaction, flow, { step, state, action });
  } else if (state === 'returned' && (await hasWritten(transaction, note))) {
    const message =
      'It asked the planner for more after a write, which starting again would repeat. Ask before writing.';
    appendTransition(transaction, flow, { step, state: 'failed', final: true, payloads: { message } });
  } else {
    appendTransition(transaction, flow, {
      step,
      state,
      actor,
      final: final || undefined,
      payloads: { message: content },
    });
  }
}

async function fedBy(view: View, { journal }: Flow, step: number): Promise<number[]> {
  const steps = await stepsOf(view, adoptedPlan(journal));
  const id = steps.get(step)?.id as string;
  return [...steps].filter(([, planned]) => feedersOf(planned).includes(id)).map(([number]) => number);
}

async function hasWritten(view: View, { failed, series }: StepNote): Promise<boolean> {
  const { tools } = (await requireContract(view)).contract;
  for (const attempts of [...failed, series]) {
    for (const { id, body } of await callsOf(view, attempts)) {
      if (tools.get(body.tool)?.effect === 'read') continue;
      if (mayHaveHadEffect(await requireAction(view, id))) return true;
    }
  }
  return false;
}
