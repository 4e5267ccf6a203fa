import { isDeepStrictEqual } from 'node:util';
import { LRUCache } from 'lru-cache';
import { compileContract } from '../contract/compile.js';
import type { Contract, ContractSource } from '../contract/contract.js';
import { ofKind } from '../ledger/indexing.js';
import { isLost } from '../ledger/loss.js';
import { everyEntry, latestEntry, type View } from '../ledger/view.js';
import { type Entry, isKind } from '../model/entry.js';
import { CustodyError } from '../model/errors.js';
import type { Id } from '../model/ids.js';
import { canonicalJson } from '../model/json.js';
import { encode, sha256, utf8 } from '../proof/primitives.js';

/** The ledger's latest contract, which governs every process. The entry's id is its version. */
export interface InForce {
  readonly entry: Entry<'contract'>;
  readonly contract: Contract;
}

const compiled = new LRUCache<string, Contract>({ max: 256 });

export function digestOf({ yaml, policies }: ContractSource): string {
  return encode(sha256(utf8(canonicalJson({ yaml, policies }))), 'base64url');
}

export async function contractInForce(view: View): Promise<InForce | undefined> {
  const entry = await view.fold(ofKind('contract'), latestEntry);
  return isKind(entry, 'contract') ? { entry, contract: await contractAt(view, entry) } : undefined;
}

/** Whether any contract has declared the agent. Its grants outlast the declaration, and wake if it comes back. */
export async function wasEverDeclared(view: View, agent: string): Promise<boolean> {
  for (const entry of (await view.fold(ofKind('contract'), everyEntry)).toReversed()) {
    if (await isLost(view, entry)) continue;
    if ((await contractAt(view, entry as Entry<'contract'>)).agents.has(agent)) return true;
  }
  return false;
}

/** Whether that version of the contract differs from the one in force by no more than comments and layout. */
export async function hasSameRules(view: View, inForce: InForce, version: Id | undefined): Promise<boolean> {
  if (version === inForce.entry.id) return true;
  const entry = version === undefined ? undefined : await view.get(version);
  if (!isKind(entry, 'contract') || (await isLost(view, entry))) return false;
  return saysTheSame(await contractAt(view, entry), inForce.contract);
}

export function saysTheSame(one: Contract, other: Contract): boolean {
  const rulesOf = (contract: Contract): object => ({ ...contract, policies: contract.policies.wording });
  return isDeepStrictEqual(rulesOf(one), rulesOf(other));
}

export async function contractAt(view: View, entry: Entry<'contract' | 'contract-proposal'>): Promise<Contract> {
  const contract = compiled.get(entry.body.digest) ?? compileContract(await sourceOf(view, entry));
  compiled.set(entry.body.digest, contract);
  return contract;
}

/** An earlier version of the contract, unless its text was lost with the database. */
export async function pastContract(view: View, version: Id | undefined): Promise<Contract | undefined> {
  const entry = version === undefined ? undefined : await view.get(version);
  return isKind(entry, 'contract') ? contractUnlessLost(view, entry) : undefined;
}

export async function contractUnlessLost(view: View, entry: Entry<'contract'>): Promise<Contract | undefined> {
  return compiled.has(entry.body.digest) || !(await isLost(view, entry)) ? contractAt(view, entry) : undefined;
}

export async function requireContract(view: View): Promise<InForce> {
  const inForce = await contractInForce(view);
  if (inForce) return inForce;
  throw new CustodyError(
    'not-found',
    'This ledger has no contract. Write one with `custody init`, then run `custody apply`.',
  );
}

export async function sourceOf(view: View, entry: Entry<'contract' | 'contract-proposal'>): Promise<ContractSource> {
  const { yaml, policies } = await view.payloadsOf(entry, ['yaml', 'policies']);
  const source = { yaml, policies } as ContractSource;
  if (digestOf(source) === entry.body.digest) return source;
  if (await isLost(view, entry)) {
    throw new CustodyError(
      'not-found',
      `The text of the contract ${entry.id} was lost with the database. If it is the one in force, run \`custody apply\`.`,
    );
  }
  throw new CustodyError('tampered', `The text of the contract ${entry.id} is missing. Run \`custody verify\`.`);
}
