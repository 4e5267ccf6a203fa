import { z } from 'zod';
import { contractInForce } from '../authority/in-force.js';
import { toolsOf } from '../authority/narrowing.js';
import { shownName } from '../authority/people.js';
import { chainOf, standingDenial } from '../authority/standing.js';
import type { Contract } from '../contract/contract.js';
import { inRun, ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import { type Entry, isKind } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { DENIALS } from '../model/reasons.js';
import { findRun } from '../steps/find.js';
import { id, reference } from './fields.js';
import { operation } from './operation.js';

const heldGrant = z
  .object({
    id,
    above: id.optional().describe('The grant that it was narrowed from.'),
    run: id.optional().describe('Absent for a standing grant.'),
    person: z.string(),
    agent: z.string(),
    tools: z.array(z.string()).describe('Those that the contract in force still gives it.'),
    dataClasses: z.array(z.string()).optional(),
    budgets: z.record(z.string(), z.number()).optional(),
    issued: z.iso.datetime(),
    expires: z.iso.datetime(),
    state: z.enum(['active', ...DENIALS]).describe('Active, or the reason for which any call would be denied.'),
  })
  .meta({ id: 'Grant' });

const grantFilter = z.strictObject({
  run: reference.optional(),
  bound: z.enum(['standing', 'run']).optional().describe('Only standing grants, or only those made inside a run.'),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
});

type HeldGrant = z.output<typeof heldGrant>;

export const listGrants = operation({
  method: 'GET',
  path: '/v1/grants',
  summary: 'The latest grants, with every grant above them, oldest first',
  roles: ['viewer', 'admin'],
  input: grantFilter,
  output: z.object({ grants: z.array(heldGrant), more: z.boolean() }),
  async handle(filter, { ledger }) {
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
  },
});

async function newestMatching(ledger: Ledger, { run, bound, limit }: z.output<typeof grantFilter>): Promise<Entry[]> {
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
  // This is the gate's own check, so the state that is shown is the one that a call would meet.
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
