import type { Ledger } from '../ledger/ledger.js';
import type { Explanation } from '../origins/origin.js';
import { originsOf } from '../origins/origins.js';
import { chainTo } from '../steps/chain.js';

export async function why(ledger: Ledger, id: string): Promise<Explanation> {
  const found = await chainTo(ledger, id);
  const { step, chain, target, trigger } = found;
  const origins = await originsOf(ledger, found.lineages, found);
  return { id: step.id, sourceId: step.sourceId, chain, trigger: target.gap && trigger, ...origins };
}
