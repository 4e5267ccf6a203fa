import fc from 'fast-check';
import { expect, it, vi } from 'vitest';
import { linkPeople } from '../../src/authority/people.js';
import { SYSTEM } from '../../src/model/entry.js';
import { openLedger } from '../../src/operations/open-ledger.js';
import { open } from '../ledger/fixtures.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { action, actions, chain, crew, record, runs, sourceIds, take, traced } from './fixtures.js';

const FILTERS = [
  // The filter, the runs that match it, and the actions.
  [{}, 'ann-asks bob-asks', 'read refund pay'],
  [{ person: 'ann' }, 'ann-asks', 'read pay'],
  [{ person: ' bob ' }, 'bob-asks', 'refund'],
  [{ person: 'nobody' }, '', ''],
  [{ agent: 'clerk' }, 'ann-asks', 'pay'],
  [{ agent: 'lead' }, 'ann-asks bob-asks', 'read refund'],
  [{ tool: 'read file' }, 'ann-asks', 'read'],
  [{ tool: 'pay' }, 'ann-asks bob-asks', 'refund pay'],
  [{ tool: "'; --\0" }, '', ''],
  [{ outcome: 'denied' }, 'ann-asks', 'pay'],
  [{ outcome: 'pending', limit: 1 }, 'bob-asks', 'refund'],
  [{ run: 'bob-asks' }, 'bob-asks', 'refund'],
  [{ run: 'pay' }, 'ann-asks', 'read pay'],
  [{ run: 'pay', person: 'bob' }, '', ''],
  [{ since: 4000 }, 'bob-asks', 'refund pay'],
  [{ since: 5000.001 }, '', 'pay'],
  [{ until: 2000 }, 'ann-asks', 'read'],
  [{ since: -1e30, until: 1e30 }, 'ann-asks bob-asks', 'read refund pay'],
  [{ person: 'ann', tool: 'pay', until: 5999 }, 'ann-asks', ''],
  [{ limit: 1 }, 'ann-asks', 'read'],
  [{ order: 'newest', limit: 2 }, 'bob-asks ann-asks', 'pay refund'],
];

onBothStores('Listing', (fresh) => {
  it('answers each filter', async () => {
    const ledger = await open(await fresh());
    await take(ledger, ...crew);
    for (const [filter, ...expected] of FILTERS) {
      const found = [await runs(ledger, filter), await actions(ledger, filter)];
      expect(
        found.map((steps) => sourceIds(steps).join(' ')),
        JSON.stringify(filter),
      ).toEqual(expected);
    }
  });

  it('joins the past and future runs of linked names', async () => {
    const ledger = await open(await fresh());
    await take(ledger, ...crew);
    await ledger.transact((transaction) => linkPeople(transaction, ['ann', 'bob'], SYSTEM));
    await ledger.transact((transaction) => linkPeople(transaction, ['Ann Lee', 'bob', '+3531'], SYSTEM));
    await take(ledger, record('trigger', 'phones', { person: '+3531', at: 9000 }));
    for (const person of ['ann', 'bob', '+3531', 'Ann Lee']) {
      expect(sourceIds(await runs(ledger, { person }))).toEqual(['ann-asks', 'bob-asks', 'phones']);
      expect((await actions(ledger, { person })).map((step) => step.person)).toEqual(Array(3).fill('Ann Lee'));
    }
  });

  it('lists every step once across pages, though many share an instant', async () => {
    const ledger = await open(await fresh());
    const ids = Array.from({ length: 700 }, (_, at) => `call-${at}`);
    const records = ids.flatMap((id, at) =>
      traced(`trace-${at}`, 'action', id, { tool: 'pay', at: Math.floor(at / 70) * 4e7 }),
    );
    await take(ledger, ...records.reverse());
    for (const list of [actions, runs]) {
      expect(sourceIds(await list(ledger))).toEqual(ids);
      expect(sourceIds(await list(ledger, { order: 'newest', limit: 300 }))).toEqual(ids.slice(400).reverse());
    }
  });

  it("finds a person's actions in chains that never reach a trigger", async () => {
    const ledger = await open(await fresh());
    await take(
      ledger,
      record('delegation', 'orphan', { parent: 'lost', person: 'ann', at: 1 }),
      action('beneath-orphan', 'orphan', { at: 2 }),
      record('span', 'hen', { parent: 'egg', person: 'ann', at: 3 }),
      record('span', 'egg', { parent: 'hen', person: 'ann', at: 4 }),
      action('beneath-cycle', 'egg', { at: 5 }),
      action('in-lost-run', 'lost', { run: 'lost', person: 'ann', at: 6 }),
    );
    expect(sourceIds(await actions(ledger, { person: 'ann' }))).toEqual([
      'beneath-orphan',
      'beneath-cycle',
      'in-lost-run',
    ]);
    expect(sourceIds(await actions(ledger, { run: 'in-lost-run' }))).toEqual(['in-lost-run']);
  });

  it.each([
    ['alone', []],
    ['beside a transcript', crew],
  ])("reads a person's page without the rest of their traces, %s", async (_, others) => {
    const ledger = await open(await fresh());
    const spans = Array.from({ length: 300 }, (_, at) =>
      traced('long', at % 3 === 0 ? 'action' : 'span', `step-${at}`, { at: 10 + at, parent: 'root', tool: 'pay' }),
    );
    const lone = record('action', 'lone', { tool: 'pay', person: 'cy', at: 1 });
    await take(ledger, ...others, lone, traced('long', 'span', 'root', { at: 5, person: 'cy' }), ...spans);
    const reads = ['entriesUnder', 'pageUnder'].map((query) => vi.spyOn(ledger.store.tables, query));
    const page = await actions(ledger, { person: 'cy', order: 'newest', limit: 2 });
    const rows = await Promise.all(reads.flatMap(({ mock }) => mock.results.map(({ value }) => value)));
    expect(sourceIds(page)).toEqual(['step-297', 'step-294']);
    expect(rows.flat().length).toBeLessThan(20);
    expect(sourceIds(await actions(ledger, { person: 'cy', limit: 2 }))).toEqual(['lone', 'step-0']);
  });
});

const tangle = [
  ...crew,
  record('trigger', 'ann-asks-too', { person: 'ann', at: 1000 }),
  action('twin-10', 'ann-asks-too', { at: 5000 }),
  action('twin-9', 'ann-asks-too', { at: 5000 }),
  traced('long', 'span', 'long-root', { at: 500, actor: 'planner' }),
  traced('long', 'span', 'ask-2', { at: 600, parent: 'long-root', payloads: { content: 'second' } }),
  traced('long', 'span', 'ask-1', { at: 600, parent: 'long-root', payloads: { content: 'first' } }),
  traced('long', 'action', 'late', { at: 8000, parent: 'ask-1', tool: 'pay', person: 'ann' }),
  traced('two-roots', 'span', 'root-b', { at: 700, payloads: { content: 'b' } }),
  traced('two-roots', 'span', 'root-a', { at: 700, payloads: { content: 'a' } }),
  traced('rootless', 'action', 'early', { at: 800, parent: 'lost', tool: 'pay' }),
  traced('rootless', 'action', 'later', { at: 7000, parent: 'lost', tool: 'pay' }),
];

async function answersAfter(location, tenant, imports) {
  const { ledger, close } = await openLedger({ ...location, tenant }, 'create');
  for (const readings of imports) await take(ledger, ...readings);
  const answers = [];
  for (const [filter] of FILTERS) answers.push(await runs(ledger, filter), await actions(ledger, filter));
  for (const id of ['pay', 'twin-9', 'late', 'root-b', 'later', 'rootless']) answers.push(await chain(ledger, id));
  await close();
  // Each ledger has ids of its own, so they are numbered as they appear.
  const numbers = new Map();
  const numbered = (id) => numbers.get(id) ?? numbers.set(id, numbers.size).get(id);
  return JSON.parse(JSON.stringify(answers).replaceAll(/"[0-9a-z]{24}"/g, numbered));
}

it('gives the same answers whatever the order of arrival', async () => {
  const location = await freshSqlite();
  const expected = await answersAfter(location, 'in-order', [tangle]);
  expect(sourceIds(expected[0])).toEqual(['long-root', 'root-a', 'rootless', 'ann-asks', 'ann-asks-too', 'bob-asks']);
  let count = 0;
  const shuffles = fc.shuffledSubarray(tangle, { minLength: tangle.length });
  const property = fc.asyncProperty(shuffles, fc.nat(tangle.length), async (shuffled, cut) => {
    expect(await answersAfter(location, `t${count++}`, [shuffled.slice(0, cut), shuffled])).toEqual(expected);
  });
  await fc.assert(property, { numRuns: 30 });
});

it.each(['oldest', 'newest'])('lists runs %s first in one order, however few are wanted at once', async (order) => {
  const ledger = await open(await freshSqlite());
  const hours = (count) => 1000 + count * 3_600_000;
  await take(
    ledger,
    ...Array.from({ length: 12 }, (_, at) => traced(`short-${at}`, 'span', `root-${at}`, { at: hours(12 * (at + 1)) })),
    traced('long', 'span', 'late', { at: hours(200), parent: 'long-root' }),
  );
  await take(ledger, traced('long', 'span', 'long-root', { at: hours(0) }));
  const expected = sourceIds(await runs(ledger, { order }));
  expect(expected.at(order === 'oldest' ? 0 : -1)).toBe('long-root');
  for (const limit of [1, 2, 3, 5, 13]) {
    expect(sourceIds(await runs(ledger, { order, limit }))).toEqual(expected.slice(0, limit));
  }
});
