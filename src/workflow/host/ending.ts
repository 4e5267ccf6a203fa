import { actorFor } from '../../authority/tokens.js';
import { requireAction } from '../../gate/actions.js';
import { deny } from '../../gate/record.js';
import type { Transaction } from '../../ledger/transaction.js';
import type { View } from '../../ledger/view.js';
import { isWaiting } from '../../model/action.js';
import type { Id } from '../../model/ids.js';
import { callsOf } from '../calls.js';
import { adoptedPlan, type StepNote } from '../journal.js';
import type { Move } from '../next.js';
import { endId } from '../opening.js';
import { denialOf } from '../read-journal.js';
import type { StoredPlan } from '../report.js';
import { appendTransition, type Driven, type Flow, needed, plannedStep, stepsOf } from './flow.js';
import { reasonsAgainst } from './planning.js';

export async function end(transaction: Transaction, flow: Driven, move: Move): Promise<void> {
  if (move.failure) return endRun(transaction, flow, await describeFailure(transaction, flow, move));
  const { journal } = flow;
  const { output } = (await needed(transaction, journal.adopted as Id, 'plan')) as unknown as StoredPlan;
  const [step] = [...(await stepsOf(transaction, adoptedPlan(journal)))].find(([, { id }]) => id === output) ?? [];
  const reply = journal.steps[step as number]?.reply as Id;
  const payloads = { content: await needed(transaction, reply, 'content') };
  transaction.append({ ...atRoot(flow), kind: 'reply', causes: [reply], body: {}, payloads });
  return endRun(transaction, flow);
}

export async function endRun(transaction: Transaction, flow: Driven, error?: string): Promise<void> {
  for (const [step, note] of Object.entries(flow.journal.steps)) {
    if (note.state === 'running' || note.state === 'paused')
      await cutShort(transaction, flow, Number(step), 'interrupted');
  }
  const id = endId(transaction, flow.trigger.id);
  const body = { status: error === undefined ? 'ok' : 'error' } as const;
  transaction.append({ ...atRoot(flow), kind: 'run-end', id, body, payloads: { error } });
}

/** Ends an attempt, and with it any call of its that still waits, so that nobody approves what will never be used. */
export async function cutShort(
  transaction: Transaction,
  flow: Flow,
  step: number,
  state: 'timed-out' | 'interrupted',
): Promise<void> {
  const last = (await callsOf(transaction, (flow.journal.steps[step] as StepNote).series)).at(-1);
  if (last && isWaiting(await requireAction(transaction, last.id)))
    deny(transaction, last, { reason: 'proposal-expired', message: 'Its step ended before it was admitted.' });
  appendTransition(transaction, flow, { step, state });
}

function atRoot({ trigger, root }: Driven) {
  return {
    run: trigger.id,
    parent: trigger.id,
    grant: trigger.grant,
    basis: 'enforced',
    actor: actorFor(root),
  } as const;
}

async function describeFailure(view: View, flow: Flow, { failure, step = 0 }: Move): Promise<string> {
  const { plans, settings, steps } = flow.journal;
  switch (failure) {
    case 'authority-lost':
      return (await denialOf(view, flow))?.message as string;
    case 'plan-expired':
      return 'Nobody approved the plan before it expired.';
    case 'too-many-amendments':
      return `A worker needs more, and the plan may be amended only ${settings.amendments} times. See the workflow's "amendments".`;
    case 'no-plan':
      return ['No plan was accepted.', ...(await reasonsAgainst(view, flow, plans.at(-1)?.id as Id))].join(' ');
    default: {
      const { id, timeoutMs } = await plannedStep(view, flow, step);
      const { state, last } = steps[step] as StepNote;
      if (state === 'timed-out') return `The step "${id}" timed out after ${timeoutMs} ms.`;
      return `The step "${id}" failed: ${await needed(view, last, 'message')}`;
    }
  }
}
