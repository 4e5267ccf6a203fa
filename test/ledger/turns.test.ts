import { expect, it } from 'vitest';
import { FairQueue } from '../../src/model/fair-queue.js';
import { limits } from '../../src/model/limits.js';
import { governed } from '../support/governed.js';
import { freshSqlite } from '../support/stores.js';

const reply = (content) => ({ kind: 'reply', basis: 'reported', body: {}, payloads: { content } }) as const;

async function writing() {
  const { ledger } = await governed(await freshSqlite());
  const answered: string[] = [];
  const write = (name, turn, content = '') =>
    ledger.transact((transaction) => transaction.append(reply(content)), [], turn).finally(() => answered.push(name));
  return { ledger, answered, write };
}

it('takes tenants in turn, and the grants of each in turn, and puts an item back where it was', () => {
  const queue = new FairQueue();
  for (const name of ['a1x', 'a1y', 'a1z', 'a2x', 'b1x', 'b1y']) queue.push({ name, share: [name[0], name[1]] });
  for (const item of [queue.shift(), queue.shift(), queue.shift()].reverse()) queue.unshift(item);
  const names = Array.from({ length: queue.length }, () => queue.shift().name);
  expect(names).toEqual(['a1x', 'b1x', 'a2x', 'b1y', 'a1y', 'a1z']);
  expect(queue.shift()).toBeUndefined();
});

it("puts an order first, and another grant's write behind only one of a grant's large ones", async () => {
  const { answered, write } = await writing();
  const large = 'x'.repeat(3 * 1024 * 1024);
  await Promise.all([
    ...['large 1', 'large 2', 'large 3'].map((name) => write(name, { share: ['hog'] }, large)),
    write('small', { share: ['colleague'] }),
    write('resumption', { share: ['admin'], isUrgent: true }),
    write('stop', { share: ['another admin'], isUrgent: true }),
  ]);
  expect(answered).toEqual(['resumption', 'stop', 'large 1', 'small', 'large 2', 'large 3']);
});

it("takes an order past a full queue, and waits for every share's writes when it settles", async () => {
  const { ledger, answered, write } = await writing();
  const queued = Array.from({ length: limits.queuedWrites }, () =>
    ledger.transact(() => {}, [], { share: ['hog'] }).then(() => answered.push('queued')),
  );
  await write('order', { isUrgent: true });
  expect(answered).toEqual(['order']);
  await ledger.settle();
  expect(answered).toHaveLength(1 + queued.length);
});
