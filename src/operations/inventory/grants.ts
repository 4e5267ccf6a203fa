import { contractInForce } from '../../authority/in-force.js';
import { toolsOf } from '../../authority/narrowing.js';
import { shownName } from '../../authority/people.js';
import { chainOf, standingDenial } from '../../authority/standing.js';
import type { Contract } from '../../contract/contract.js';
import { inRun, ofKind } from '../../ledger/indexing.js';
import type { Ledger } from '../../ledger/ledger.js';
import { type Entry, isKind } from '../../model/entry.js';
import type { Id } from '../../model/ids.js';
import type { DenialReason } from '../../model/reasons.js';
import { findRun } from '../../steps/find.js';

interface GrantFilter {
  readonly run?: string;
  readonly bound?: 'standing' | 'run';
  readonly limit: number;
}

interface HeldGrant {
  readonly id: Id;
  readonly above?: Id;
  readonly run?: Id;
  readonly person: string;
  readonly agent: string;
  readonly tools: string[];
  readonly dataClasses?: string[];
  readonly budgets?: Record<string, number>;
  readonly issued: string;
  readonly expires: string;
  readonly state: 'active' | DenialReason;
}

/** The latest grants that match, with every grant above them, oldest first. */
export async function latestGrants(
  ledger: Ledger,
  filter: GrantFilter,
): Promise<{ grants: HeldGrant[]; more: boolean }> {
  const matching = await newestMatching(ledger, filter);
  const found = new Map<Id, Entry<'grant'>>();
  for (const { id } of matching.slice(0, filter.limit)) {
    for (const grant of await chainOf(ledger, id)) found.set(grant.id, grant);
  }
  const contract = (await contractInForce(ledger))?.contract as Contract;
  const grants: HeldGrant[] = [];
  for (const grant of [...found.values()].sort((a, b) => a.seq - b.seq)) {
    grants.push(await describeGrant(ledger, contract, grant));
  }
  return { grants, more: matching.length > filter.limit };
}

async function newestMatching(ledger: Ledger, { run, bound, limit }: GrantFilter): Promise<Entry[]> {
  const term = run === undefined ? ofKind('grant') : inRun(await findRun(ledger, run));
  const isBound = ({ run }: Entry): boolean => bound === undefined || (bound === 'run') === (run !== undefined);
  const matching: Entry[] = [];
  for await (const page of ledger.scan(term, { order: 'newest' })) {
    matching.push(...page.filter((entry) => entry.kind === 'grant' && isBound(entry)));
    if (matching.length > limit) break;
  }
  return matching;
}

async function describeGrant(ledger: Ledger, contract: Contract, grant: Entry<'grant'>): Promise<HeldGrant> {
  const { person, agent, dataClasses, budgets, expires } = grant.body;
  const chain = await chainOf(ledger, grant.id);
  const trigger = grant.run === undefined ? undefined : await ledger.get(grant.run);
  const authority = { person, chain, run: isKind(trigger, 'trigger') ? trigger : undefined };
  // It only reads, so the state that is shown is the one that the gate would find.
  const denial = await standingDenial(ledger, authority);
  return {
    id: grant.id,
    above: grant.grant,
    run: grant.run,
    person: await shownName(ledger, person),
    agent: (await ledger.spell([agent])).get(agent) as string,
    tools: toolsOf(
      contract,
      chain.map(({ body }) => body),
    ),
    dataClasses,
    budgets: budgets && Object.fromEntries(budgets.map(({ budget, max }) => [budget, max])),
    issued: new Date(grant.time).toISOString(),
    expires: new Date(expires).toISOString(),
    state: denial?.reason ?? 'active',
  };
}
