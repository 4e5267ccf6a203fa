// When the gate asks the destination guard. The guard itself is in origins/guard, and is loaded on first use.
import { LRUCache } from 'lru-cache';
import type { Contract } from '../contract/contract.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import type { Json } from '../model/json.js';
import type { Guarding } from '../origins/guard/destinations.js';
import type { SlowFacts } from './slow-facts.js';

export const UNGUARDED: Guarding = { keys: {} };

/** The guard reads along after this many calls of a run, so that a write never has much to catch up on. */
const STRIDE = 16;
const callsSinceReading = new LRUCache<Id, number>({ max: 10_000 });

function hasDestinations({ tools }: Contract): boolean {
  for (const { destinations } of tools.values()) if (destinations.length > 0) return true;
  return false;
}

/** A write with no destination of its own may still save one, for another tool to use. */
export function isGuarded(contract: Contract, name: string): boolean {
  const tool = contract.tools.get(name);
  return tool !== undefined && (tool.destinations.length > 0 || (tool.effect === 'write' && hasDestinations(contract)));
}

export async function guardCall(
  ledger: Ledger,
  contract: Contract,
  entry: Entry<'action'>,
  call: { readonly tool: string; readonly arguments: Json },
): Promise<Guarding> {
  const tool = contract.tools.get(call.tool);
  const { guard } = await import('../origins/guard/destinations.js');
  return tool ? guard(ledger, contract, { entry, tool, arguments: call.arguments }) : UNGUARDED;
}

/** It changes no verdict, only when the reading is done. */
export function readAlong(slow: SlowFacts, contract: Contract, run: Id): void {
  if (!hasDestinations(contract)) return;
  const calls = (callsSinceReading.get(run) ?? 0) + 1;
  callsSinceReading.set(run, calls % STRIDE);
  if (calls < STRIDE) return;
  slow.get(`intake of ${run}`, async (ledger) => {
    const { follow } = await import('../origins/guard/intakes.js');
    await follow(ledger, contract, run);
  });
}
