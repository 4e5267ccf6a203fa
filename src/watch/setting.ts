import { contractAt } from '../authority/in-force.js';
import type { Contract } from '../contract/contract.js';
import { ofKind, undeclared } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { isLost } from '../ledger/loss.js';
import { isKind } from '../model/entry.js';
import type { Setting } from './detector.js';

/** The setting of the entry at this position. An entry is judged by the contract of its own time. */
export async function settingAt(ledger: Ledger, position: number): Promise<Setting> {
  const entry = (await ledger.under([ofKind('contract')])).findLast(({ seq }) => seq <= position);
  if (!isKind(entry, 'contract') || (await isLost(ledger, entry))) return { declared: (name) => name };
  const contract = await contractAt(ledger, entry);
  const names = [...contract.agents.keys(), ...contract.tools.keys(), ...pinnedModels(contract)];
  const byOpaque = new Map(names.map((name) => [undeclared(name, ledger.digest), name]));
  return { contract, declared: (name) => byOpaque.get(name) ?? name };
}

/** One by one, imported entries are checked only for rates and pinned models, so they are skipped otherwise. */
export function judgesImports({ contract }: Setting): boolean {
  return !!contract && (pinnedModels(contract).length > 0 || [...contract.tools.values()].some(({ rate }) => rate));
}

function pinnedModels({ models = [], agents }: Contract): string[] {
  return [...models, ...[...agents.values()].flatMap((agent) => agent.models ?? [])];
}
