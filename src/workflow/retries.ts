// A worker that failed is run again from its start. Its writes are not: a retry meets them in the record.
import { requireContract } from '../authority/in-force.js';
import type { Tool } from '../contract/contract.js';
import { requireAction } from '../gate/actions.js';
import type { View } from '../ledger/view.js';
import type { Action } from '../model/action.js';
import { callsOf } from './calls.js';
import type { StepNote } from './journal.js';

/** Whether a second call could have a second effect. An undeclared tool might do anything. */
export function canDouble(tool: Tool | undefined): boolean {
  return tool?.effect !== 'read' && !tool?.idempotent;
}

/**
 * The failed attempts' writes that a retry must not make again, in order. Each attempt gives those up to its last that
 * may have had an effect. A refused write before that one is among them, since the later write may be its stand-in.
 */
export async function earlierWrites(view: View, { failed }: StepNote): Promise<Action[]> {
  const writes: Action[] = [];
  for (const series of failed) {
    const { tools } = (await requireContract(view)).contract;
    const made: Action[] = [];
    for (const { id, body } of await callsOf(view, series)) {
      if (canDouble(tools.get(body.tool))) made.push(await requireAction(view, id));
    }
    writes.push(...made.slice(0, made.findLastIndex(mayHaveHadEffect) + 1));
  }
  return writes;
}

/** Only the tool, or a person who has looked, can say that an admitted call did nothing. */
export function mayHaveHadEffect({ admission, ending }: Action): boolean {
  const isCleared = ending?.body.status === 'error' && (ending.body.noEffect || ending.actor?.type === 'person');
  return admission !== undefined && !isCleared;
}
