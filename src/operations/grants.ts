import { z } from 'zod';
import { contractInForce } from '../authority/in-force.js';
import { authorityOf, liveAmong } from '../authority/live-grants.js';
import { toolsOf } from '../authority/narrowing.js';
import { shownName } from '../authority/people.js';
import { chainOf, lastingDenial, standingDenial } from '../authority/standing.js';
import type { Contract } from '../contract/contract.js';
import { inRun, ofKind } from '../ledger/indexing.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Entry } from '../model/entry.js';
import type { Id } from '../model/ids.js';
import { DENIALS } from '../model/reasons.js';
import { findEntry, findRun } from '../steps/find.js';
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
  live: z
    .boolean()
    .optional()
    .describe('Only those that can act, or could once resumed. The standing ones come before all others.'),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  cursor: id.optional().describe('The `next` of the page before.'),
});

type GrantFilter = z.output<typeof grantFilter>;
type HeldGrant = z.output<typeof heldGrant>;

export const listGrants = operation({
  method: 'GET',
  path: '/v1/grants',
  summary: 'The latest grants, with every grant above them, oldest first',
  roles: ['viewer', 'admin'],
  input: grantFilter,
  output: z.object({
    grants: z.array(heldGrant),
    more: z.boolean(),
    next: id.optional().describe('Absent on the last page.'),
  }),
  async handle(filter, { ledger }) {
    const matching: Entry[] = [];
    for await (const grant of inOrder(ledger, filter)) if (matching.push(grant) > filter.limit) break;
    const found = new Map<Id, Entry<'grant'>>();
    for (const { id } of matching.slice(0, filter.limit)) {
      for (const grant of await chainOf(ledger, id)) found.set(grant.id, grant);
    }
    const contract = (await contractInForce(ledger))?.contract as Contract;
    const grants: HeldGrant[] = [];
    for (const grant of [...found.values()].sort((a, b) => a.seq - b.seq)) {
      grants.push(await describeGrant(ledger, contract, grant));
    }
    return { grants, more: matching.length > filter.limit, next: matching[filter.limit]?.id };
  },
});

/** Live standing grants come first, so that no number of runs can push one off the page. */
async function* inOrder(ledger: Ledger, filter: GrantFilter): AsyncGenerator<Entry> {
  const from = filter.cursor === undefined ? undefined : await findEntry(ledger, filter.cursor, 'grant', ['grant']);
  if (!filter.live || filter.bound) return yield* newestMatching(ledger, filter, from);
  if (!from?.run) yield* newestMatching(ledger, { ...filter, bound: 'standing' }, from);
  yield* newestMatching(ledger, { ...filter, bound: 'run' }, from?.run ? from : undefined);
}

async function* newestMatching(ledger: Ledger, { run, bound, live }: GrantFilter, from?: Entry): AsyncGenerator<Entry> {
  const term = run === undefined ? ofKind('grant') : inRun(await findRun(ledger, run));
  const matches = (entry: Entry): entry is Entry<'grant'> =>
    entry.kind === 'grant' &&
    entry.seq <= (from ?? entry).seq &&
    (bound === undefined || (bound === 'run') === (entry.run !== undefined));
  for await (const page of ledger.scan(term, { order: 'newest', until: from?.time })) {
    yield* live ? liveAmong(ledger, page.filter(matches)) : page.filter(matches);
  }
}

async function describeGrant(ledger: Ledger, contract: Contract, grant: Entry<'grant'>): Promise<HeldGrant> {
  const { person, agent, dataClasses, budgets, expires } = grant.body;
  const authority = await authorityOf(ledger, grant);
  // These are the gate's own checks. An end comes before a pause, or a stop would make a revoked grant look resumable.
  const denial = (await lastingDenial(ledger, authority)) ?? (await standingDenial(ledger, authority));
  return {
    id: grant.id,
    above: grant.grant,
    run: grant.run,
    person: await shownName(ledger, person),
    agent: (await ledger.spell([agent])).get(agent) as string,
    tools: toolsOf(
      contract,
      authority.chain.map(({ body }) => body),
    ),
    dataClasses,
    budgets: budgets && Object.fromEntries(budgets.map(({ budget, max }) => [budget, max])),
    issued: new Date(grant.time).toISOString(),
    expires: new Date(expires).toISOString(),
    state: denial?.reason ?? 'active',
  };
}
