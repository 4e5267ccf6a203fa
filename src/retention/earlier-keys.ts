// The gate records a call's business key with the call. Calls that were made before their tool had its present key, or
// by the first release, have it only in their arguments. Those are read once, and their keys recorded for good.
import { pastContract } from '../authority/in-force.js';
import { businessKeyOf } from '../contract/business-key.js';
import type { KeyPart } from '../contract/contract.js';
import { ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { everyEntry, type View } from '../ledger/view.js';
import { type Entry, SYSTEM } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { oneAtATime } from '../model/one-at-a-time.js';
import { callingTool } from '../steps/index-steps.js';
import { keyedBy } from './index-retention.js';

/** Few enough that finding one key reads a small entry. */
const CALLS_PER_ENTRY = 50;

/** Whether the calls from before this contract have had their keys recorded. */
export async function knowsEarlierKeys(view: View, contract: Id): Promise<boolean> {
  return (await view.get(view.digest('business-keys', contract))) !== undefined;
}

const turns = new WeakMap<Ledger, ReturnType<typeof oneAtATime>>();

/** It runs outside the lock, before a contract's first call with a key and before any erasure. Any process may repeat it. */
export function recordEarlierKeys(ledger: Ledger): Promise<void> {
  const inTurn = turns.get(ledger) ?? oneAtATime();
  turns.set(ledger, inTurn);
  return inTurn(async () => {
    // Under the lock, so that the contract and every call before it are committed when this returns.
    const contracts = await ledger.transact(async (transaction) => [
      ...(await transaction.fold(ofKind('contract'), everyEntry)),
    ]);
    const contract = contracts.at(-1)?.id;
    if (contract === undefined || (await knowsEarlierKeys(ledger, contract))) return;
    const rules = await rulesToApply(ledger, contracts);
    if (rules.size === 0) return;
    for (const [id, rule] of rules) await recordKeysBy(ledger, id, rule);
    await ledger.transact(async (transaction) => {
      if (await knowsEarlierKeys(transaction, contract)) return;
      const body = { calls: [], complete: { contract, rules: [...(await rulesOf(transaction, contract)).keys()] } };
      transaction.append({ ...RECORD, id: ledger.digest('business-keys', contract), body });
    });
  });
}

const RECORD = { kind: 'business-keys', basis: 'enforced', actor: SYSTEM } as const;

/** How one tool's calls are keyed. */
interface KeyRule {
  readonly tool: string;
  readonly parts: readonly KeyPart[];
}

/** Those of every contract since the keys were last complete, so that a tool which has been renamed is not passed over. */
async function rulesToApply(ledger: Ledger, contracts: readonly Entry[]): Promise<Map<Id, KeyRule>> {
  const rules = new Map<Id, KeyRule>();
  for (const { id } of contracts.toReversed()) {
    if (await knowsEarlierKeys(ledger, id)) break;
    for (const [digest, rule] of await rulesOf(ledger, id)) rules.set(digest, rule);
  }
  return rules;
}

async function rulesOf(view: View, contract: Id): Promise<Map<Id, KeyRule>> {
  const rules = new Map<Id, KeyRule>();
  for (const { name: tool, businessKey: parts } of (await pastContract(view, contract))?.tools.values() ?? []) {
    if (parts) rules.set(view.digest('business-rule', tool, JSON.stringify(parts)), { tool, parts });
  }
  return rules;
}

async function recordKeysBy(ledger: Ledger, id: Id, { tool, parts }: KeyRule): Promise<void> {
  const done = ((await ledger.latestUnder(keyedBy(id))) as Entry<'business-keys'> | undefined)?.body.complete?.contract;
  const since = done === undefined ? undefined : (await ledger.get(done))?.time;
  for (const name of ledger.namesFor(tool)) {
    for await (const page of ledger.scan(callingTool(name), { since })) {
      const actions = (page as Entry<'action'>[]).filter(
        ({ basis, body }) => basis !== 'imported' && body.verdict !== 'denied' && (!done || body.contract !== done),
      );
      const payloads = await ledger.payloads(actions, ['arguments']);
      const calls = actions.flatMap(({ id: action, seq, body }) => {
        const key = businessKeyOf(parts, payloads.get(seq)?.arguments ?? null, ledger.digest);
        return 'reason' in key || key.group === body.businessKey?.group ? [] : [{ action, key }];
      });
      if (calls.length === 0) continue;
      await ledger.transact((transaction) => {
        for (let at = 0; at < calls.length; at += CALLS_PER_ENTRY) {
          transaction.append({ ...RECORD, body: { calls: calls.slice(at, at + CALLS_PER_ENTRY) } });
        }
      });
    }
  }
}
