import type { Ledger } from '../ledger/ledger.js';
import type { Origins } from '../origins/origin.js';
import { originsOf } from '../origins/origins.js';
import { chainTo } from '../steps/chain.js';
import type { Step } from '../steps/step.js';

export interface Explanation extends Origins {
  readonly id: string;
  readonly sourceId: string | null;
  /** From the trigger, through each delegation and handoff, to the step. A broken chain starts with a `gap`. */
  readonly chain: readonly Step[];
  /** Where the chain is broken: the trigger of the run in which the step lies, though nothing links the two. */
  readonly trigger?: Step;
}

export async function why(ledger: Ledger, id: string): Promise<Explanation> {
  const found = await chainTo(ledger, id);
  const { step, chain, target, trigger } = found;
  const origins = await originsOf(ledger, found.lineages, found);
  return { id: step.id, sourceId: step.sourceId, chain, trigger: target.gap && trigger, ...origins };
}
