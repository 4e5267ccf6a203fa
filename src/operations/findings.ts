import { z } from 'zod';
import { earlierCopy } from '../authority/context.js';
import { recordable } from '../ledger/content.js';
import { childOf } from '../ledger/indexing.js';
import { everyEntry } from '../ledger/view.js';
import { findEntry, findRun } from '../steps/find.js';
import { Lineages } from '../steps/lineage.js';
import { distanceOf, distanceTrend } from '../watch/distance.js';
import { driftOf, driftTables } from '../watch/drift.js';
import * as listing from '../watch/listing.js';
import { recordMark } from '../watch/marks.js';
import { hourlyTrends, trendsOf } from '../watch/trends.js';
import { watchOver } from '../watch/watch.js';
import { actingPerson, actorOf, as } from './acting.js';
import { id, moment, name, recorded, reference, requestId } from './fields.js';
import { findingFilter, findingFilterOf } from './finding-filter.js';
import { operation, readers } from './operation.js';

const judges = ['approver', 'admin'] as const;

const DAY_MS = 86_400_000;

export const listFindings = operation({
  method: 'GET',
  path: '/v1/findings',
  summary: 'List findings, once the detectors have caught up',
  roles: readers,
  input: findingFilter.extend({
    order: z.enum(['oldest', 'newest']).default('oldest'),
    limit: z.int().min(1).max(1000).default(1000).describe('The most on one page.'),
    cursor: id.optional().describe('The `next` of the page before.'),
  }),
  output: z.object({ findings: z.array(listing.finding), next: id.optional().describe('Absent on the last page.') }),
  async handle({ order, limit, cursor, ...asked }, { ledger }) {
    const filter = { ...(await findingFilterOf(ledger, asked)), order };
    const from = cursor === undefined ? undefined : await findEntry(ledger, cursor, 'finding', ['finding']);
    if (!from) await watchOver(ledger).catchUp();
    const findings: listing.Finding[] = [];
    for await (const each of listing.listFindings(ledger, filter, from)) {
      if (findings.length === limit) return { findings, next: each.id };
      findings.push(each);
    }
    return { findings };
  },
});

export const getFinding = operation({
  method: 'GET',
  path: '/v1/findings/{finding}',
  summary: 'One finding',
  roles: readers,
  input: z.strictObject({ finding: reference }),
  output: listing.finding,
  async handle(input, { ledger }) {
    const entry = await findEntry(ledger, input.finding, 'finding', ['finding']);
    return (await listing.describeFindings(ledger, [entry]))[0] as listing.Finding;
  },
});

export const acknowledgeFinding = operation({
  method: 'POST',
  path: '/v1/findings/{finding}/acknowledgement',
  summary: 'Record that a person has seen a finding. It lifts no suspension.',
  roles: judges,
  input: z.strictObject({ finding: reference, note: z.string().optional(), as }),
  output: listing.finding,
  async handle(input, call) {
    await call.caller();
    const entry = await findEntry(call.ledger, input.finding, 'finding', ['finding']);
    const payloads = await recordable({ note: input.note });
    await call.transact(async (transaction, caller) => {
      const actor = actorOf(await actingPerson(transaction, caller, input.as));
      const children = await transaction.fold(childOf(entry.id), everyEntry);
      if (children.some(({ kind }) => kind === 'acknowledgement')) return;
      const links = { basis: 'enforced', run: entry.run, parent: entry.id, actor } as const;
      transaction.append({ ...links, kind: 'acknowledgement', body: {}, payloads });
    });
    return (await listing.describeFindings(call.ledger, [entry]))[0] as listing.Finding;
  },
});

export const markOutput = operation({
  method: 'POST',
  path: '/v1/marks',
  summary: 'Mark a decision or reply right or wrong',
  roles: judges,
  input: z.strictObject({
    id: requestId,
    output: reference,
    correct: z.boolean(),
    check: name.optional().describe('The check that says so, where no person does.'),
    as,
  }),
  output: recorded,
  async handle({ id, correct, check, ...input }, call) {
    await call.caller();
    const output = await findEntry(call.ledger, input.output, 'decision or reply', ['decision', 'reply']);
    const [{ agent, run } = {}] = await new Lineages(call.ledger).of([output]);
    await call.transact(async (transaction, caller) => {
      const actor = actorOf(await actingPerson(transaction, caller, input.as));
      if (await earlierCopy(transaction, id, ['mark'], { parent: output.id })) return;
      await recordMark(transaction, output, { id, actor, agent, run, correct, check });
    });
    return { status: 'recorded' as const, id };
  },
});

export const getDrift = operation({
  method: 'GET',
  path: '/v1/runs/{run}/drift',
  summary: "A run's constraints by hop, refresh ages, reads of shared state, polls and cost",
  roles: readers,
  input: z.strictObject({ run: reference }),
  output: driftTables,
  handle: async ({ run }, { ledger }) => driftOf(ledger, await findRun(ledger, run)),
});

export const getDistance = operation({
  method: 'GET',
  path: '/v1/runs/{run}/distance',
  summary: "How far each hop's task is from the request, against healthy runs",
  roles: readers,
  input: z.strictObject({ run: reference }),
  output: distanceTrend,
  async handle({ run }, { ledger }) {
    const watch = watchOver(ledger);
    await watch.catchUp();
    return distanceOf(ledger, await findRun(ledger, run), watch.embeddings);
  },
});

export const getTrends = operation({
  method: 'GET',
  path: '/v1/trends',
  summary: 'The stale-write rate, and the disagreement of each pair of agents, by the hour',
  roles: readers,
  input: z.strictObject({ since: moment.describe('The default is a day before `until`.'), until: moment }),
  output: hourlyTrends,
  async handle(input, { ledger }) {
    const until = input.until === undefined ? ledger.now : Date.parse(input.until);
    return trendsOf(ledger, { since: input.since === undefined ? until - DAY_MS : Date.parse(input.since), until });
  },
});
