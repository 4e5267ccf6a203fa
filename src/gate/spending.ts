// A budget counts the admissions of its tools inside its window, whichever contract admitted them. A process reads that
// window once, and from then on takes in only the admissions that are new.
import { LRUCache } from 'lru-cache';
import { type InForce, pastContract } from '../authority/in-force.js';
import { humanOf } from '../authority/people.js';
import { chainOf, type GrantChain } from '../authority/standing.js';
import type { Budget, Contract } from '../contract/contract.js';
import { childOf, ofKind } from '../ledger/indexing.js';
import type { Transaction } from '../ledger/transaction.js';
import { everyEntry, type Fold } from '../ledger/view.js';
import type { Entry, Payloads } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { callingTool } from '../steps/index-steps.js';
import { type Balance, type Cost, costOf, type Spender, successorsOf, Tally } from './budgets.js';
import type { Keys } from './index-gate.js';

type Admission = Entry<'admission'>;

interface Charge extends Cost {
  readonly admission: Admission;
  readonly spender: Spender;
}

const PAGE = 500;

/** The balances of all the allowances on which these costs fall. */
export async function balancesOf(
  transaction: Transaction,
  inForce: InForce,
  spender: Spender,
  costs: readonly Cost[],
): Promise<Balance[]> {
  if (costs.length === 0) return [];
  const spending = await transaction.fold(ofKind('admission'), following(inForce));
  await spending.catchUp(transaction);
  const chain = await spending.underTodaysNames(transaction, spender.chain);
  const { ids } = await humanOf(transaction, chain[0]?.body.person ?? '');
  return costs.flatMap((cost) =>
    spending.tallyOf(cost.budget).balances(transaction.now, { ...spender, chain }, ids, cost),
  );
}

// The ledger keeps a fold's state for as long as it is asked with the same fold, and drops it when an entry is undone or erased.
const folds = new LRUCache<Id, Fold<Spending>>({ max: 10_000 });

function following({ entry, contract }: InForce): Fold<Spending> {
  const fold: Fold<Spending> = folds.get(entry.id) ?? {
    windowMs: 0,
    initial: () => new Spending(contract),
    apply: (spending, admission) => spending.hear(admission as Admission),
  };
  folds.set(entry.id, fold);
  return fold;
}

/** What has been spent against one contract's budgets. */
class Spending {
  readonly #contract: Contract;
  readonly #tallies: ReadonlyMap<string, Tally>;
  #contracts: readonly Entry<'contract'>[] = [];
  #arrived: Admission[] = [];
  /** The size of the ledger when its window was read. */
  #readBelow: number | undefined;

  constructor(contract: Contract) {
    this.#contract = contract;
    this.#tallies = new Map([...contract.budgets].map(([name, budget]) => [name, new Tally(budget)]));
  }

  hear(admission: Admission): this {
    this.#arrived.push(admission);
    return this;
  }

  tallyOf({ name }: Budget): Tally {
    return this.#tallies.get(name) as Tally;
  }

  /** All is read before anything is counted, so that a failed read leaves the tallies as they were. */
  async catchUp(transaction: Transaction): Promise<void> {
    const readBelow = this.#readBelow ?? (await transaction.committed.size());
    const charges = this.#readBelow === undefined ? await this.#readWindows(transaction) : [];
    const arrived = this.#arrived.filter(({ seq }) => seq >= readBelow);
    for (let at = 0; at < arrived.length; at += PAGE) {
      charges.push(...(await chargesOf(transaction, this.#contract, arrived.slice(at, at + PAGE))));
    }
    charges.sort((a, b) => a.admission.seq - b.admission.seq);
    for (const charge of charges) this.tallyOf(charge.budget).add(charge.admission.time, charge.spender, charge);
    this.#readBelow = readBelow;
    this.#arrived = [];
  }

  /** A grant's allowance names a budget as the contract of its day did. */
  async underTodaysNames(transaction: Transaction, chain: GrantChain): Promise<GrantChain> {
    const renamed: Entry<'grant'>[] = [];
    for (const grant of chain) {
      const version = grant.body.budgets && this.#contracts.findLast(({ seq }) => seq < grant.seq);
      const then = await pastContract(transaction, version?.id);
      const budgets = grant.body.budgets?.flatMap(({ budget, max }) =>
        successorsOf(budget, then, this.#contract).map(({ name }) => ({ budget: name, max })),
      );
      renamed.push({ ...grant, body: { ...grant.body, budgets } });
    }
    return renamed;
  }

  async #readWindows(transaction: Transaction): Promise<Charge[]> {
    const { committed, now } = transaction;
    this.#contracts = [...(await transaction.fold(ofKind('contract'), everyEntry))] as Entry<'contract'>[];
    const charges: Charge[] = [];
    for (const { name, budgets } of this.#contract.tools.values()) {
      if (budgets.length === 0) continue;
      const start = now - Math.max(...budgets.map(({ perMs }) => perMs));
      const since = start - (await this.#longestWait(transaction, start));
      for await (const page of committed.scan(callingTool(name), { since, pageSize: PAGE })) {
        const gated = page.filter(({ basis }) => basis === 'enforced' || basis === 'observed');
        const children = await committed.under(gated.map(({ id }) => childOf(id)));
        const admissions = children.filter(({ kind, time }) => kind === 'admission' && time > start) as Admission[];
        charges.push(...(await chargesOf(transaction, this.#contract, admissions)));
      }
    }
    return charges;
  }

  /** The index has calls by when they were proposed, and one may have waited this long to be admitted after `start`. */
  async #longestWait(transaction: Transaction, start: number): Promise<number> {
    let longest = this.#contract.approvals.expireAfterMs;
    for (const { id, time } of this.#contracts.toReversed()) {
      longest = Math.max(longest, (await pastContract(transaction, id))?.approvals.expireAfterMs ?? 0);
      if (time <= start - longest) break;
    }
    return longest;
  }
}

/** What these admissions cost the contract's budgets. What the gate noted at the time comes before the arguments. */
async function chargesOf(transaction: Transaction, contract: Contract, all: readonly Admission[]): Promise<Charge[]> {
  const covered = await coveredAmong(transaction, contract, all);
  const isKeyed = ({ budgets }: Covered): boolean => budgets.some(({ by }) => by !== undefined);
  const keys = await payloadsOf(
    transaction,
    covered.filter(isKeyed).map(({ admission }) => admission),
    'keys',
  );
  const noted: (Covered & Partial<Cost> & { budget: Budget })[] = [];
  for (const call of covered) {
    const then = await pastContract(transaction, call.action.body.contract);
    const known = keys.get(call.admission.seq)?.keys as Keys | undefined;
    for (const budget of call.budgets)
      noted.push({ ...call, budget, ...notedCost(budget, call.admission, known, then) });
  }
  const unclear = noted.filter(({ budget, amount, by }) => amount === undefined || (budget.by !== undefined && !by));
  const stored = await payloadsOf(transaction, [...new Set(unclear.map(({ action }) => action))], 'arguments');
  const charges: Charge[] = [];
  for (const { admission, action, budget, amount, by } of noted) {
    const read = costOf(budget, stored.get(action.seq)?.arguments ?? null, transaction.digest);
    const spender = { run: action.run as Id, chain: await chainOf(transaction, action.grant) };
    charges.push({ admission, spender, budget, amount: amount ?? read.amount ?? 0, by: by ?? read.by });
  }
  return charges;
}

interface Covered {
  readonly admission: Admission;
  readonly action: Entry<'action'>;
  readonly budgets: readonly Budget[];
}

async function coveredAmong(
  transaction: Transaction,
  { tools }: Contract,
  all: readonly Admission[],
): Promise<Covered[]> {
  // A retry was charged the first time.
  const admissions = all.filter(({ attempt }) => attempt === undefined);
  await transaction.prefetch(admissions.map(({ parent }) => parent as Id));
  const covered: Covered[] = [];
  for (const admission of admissions) {
    const action = (await transaction.get(admission.parent as Id)) as Entry<'action'>;
    const budgets = tools.get(action.body.tool)?.budgets ?? [];
    // An observing gate runs a call that it would have denied, and does not charge for it.
    const isFree = action.body.verdict === 'denied' && !admission.body.charges;
    if (budgets.length > 0 && !isFree) covered.push({ admission, action, budgets });
  }
  await transaction.prefetch(covered.flatMap(({ action }) => action.grant ?? []));
  return covered;
}

/** A charge to any budget that read the same argument. Its amount outlasts an erasure, and its `by` a redaction. */
function notedCost(
  budget: Budget,
  { body }: Admission,
  keys: Keys | undefined,
  then: Contract | undefined,
): Partial<Cost> {
  const charges = body.charges ?? [];
  const reading = (path: 'sum' | 'by'): number =>
    charges.findIndex(({ budget: name }) =>
      then ? then.budgets.get(name)?.[path] === budget[path] : name === budget.name,
    );
  return {
    amount: budget.sum === undefined ? 1 : charges[reading('sum')]?.amount,
    by: budget.by === undefined ? undefined : (keys?.by?.[reading('by')] ?? undefined),
  };
}

/** One query for those that are committed. The rest are in this transaction, or erased. */
async function payloadsOf(
  transaction: Transaction,
  entries: readonly Entry[],
  name: string,
): Promise<Map<number, Payloads>> {
  if (entries.length === 0) return new Map();
  const found = await transaction.committed.payloads(entries, [name]);
  for (const entry of entries.filter(({ seq, time }) => time >= transaction.now && !found.get(seq)?.[name])) {
    found.set(entry.seq, await transaction.payloadsOf(entry, [name]));
  }
  return found;
}
