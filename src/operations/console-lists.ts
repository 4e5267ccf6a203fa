// Lists for the console. Each gives its true total, however few of its items were asked for.
import { z } from 'zod';
import { restrictionOn, TENANT } from '../authority/restrictions.js';
import { outcomesIn } from '../investigate/outcome-tally.js';
import type { Ledger } from '../ledger/ledger.js';
import type { Id } from '../model/ids.js';
import { describeEntries } from '../steps/describe.js';
import type { Step } from '../steps/step.js';
import { GROUPINGS, groupFindings } from '../watch/groups.js';
import { watchOver } from '../watch/watch.js';
import { findingFilter, findingFilterOf } from './finding-filter.js';
import { describeOrder, liftableOrders } from './halts.js';
import { internalOperation, readers } from './operation.js';

const first = z.strictObject({ limit: z.int().min(1).max(10_000) });

export const listHalts = internalOperation({
  method: 'GET',
  path: '/v1/halts',
  summary: 'The stop, and the other orders that a person could lift, newest first',
  roles: ['viewer', 'admin'],
  input: first,
  async handle({ limit }, { ledger }) {
    const { block } = await restrictionOn(ledger, TENANT);
    const orders = [...(await liftableOrders(ledger, 'suspension')), ...(await liftableOrders(ledger, 'revocation'))];
    const items = [];
    for (const order of orders.sort((a, b) => b.seq - a.seq).slice(0, limit)) {
      items.push({ ...(await describeOrder(ledger, order)), kind: order.kind });
    }
    return { stopped: block && (await describeOrder(ledger, block)), total: orders.length, items };
  },
});

export const listUnknown = internalOperation({
  method: 'GET',
  path: '/v1/unknown-outcomes',
  summary: 'The actions that wait to be settled, newest first',
  roles: readers,
  input: first,
  async handle({ limit }, { ledger }) {
    const { unknown } = await outcomesIn(ledger);
    return { total: unknown.length, items: await latestSteps(ledger, unknown.slice(0, limit)) };
  },
});

export const listDenials = internalOperation({
  method: 'GET',
  path: '/v1/denials',
  summary: 'The actions that were denied, or would have been if the gate were not observing, newest first',
  roles: readers,
  input: first,
  async handle({ limit }, { ledger }) {
    const { denied, wouldBeDenied } = await outcomesIn(ledger);
    const latest = await latestSteps(ledger, [...denied.slice(0, limit), ...wouldBeDenied.slice(0, limit)]);
    return { denied: denied.length, wouldBeDenied: wouldBeDenied.length, items: latest.slice(0, limit) };
  },
});

async function latestSteps(ledger: Ledger, ids: readonly Id[]): Promise<Step[]> {
  const entries = (await ledger.getAll(ids)).sort((a, b) => b.seq - a.seq);
  return (await describeEntries(ledger, entries)).sort((a, b) => Date.parse(b.time) - Date.parse(a.time));
}

export const countFindings = internalOperation({
  method: 'GET',
  path: '/v1/finding-counts',
  summary: 'How many findings match, in all and in each group, with the group of the newest first',
  roles: readers,
  input: findingFilter.extend({ by: z.enum(GROUPINGS) }),
  async handle({ by, ...filter }, { ledger }) {
    await watchOver(ledger).catchUp();
    return groupFindings(ledger, await findingFilterOf(ledger, filter), by);
  },
});
