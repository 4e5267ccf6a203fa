import { expect, it } from 'vitest';
import { prepareQuarantine } from '../../src/investigate/exposure/quarantine.js';
import { SYSTEM } from '../../src/model/entry.js';
import { previewOrder } from '../../src/operations/forensics.js';
import { revoke } from '../../src/operations/orders.js';
import { hold } from '../support/governed.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { ids, leak, note, office } from './office.js';

const recalled = async (place) =>
  (await place.as('reader', (reader) => reader.memory.recall('customers'))).map(({ id }) => id);

onBothStores('a revocation with quarantine', (fresh) => {
  it.each(['grant', 'run', 'agent'])('of a %s withdraws what its preview showed, and nothing else', async (type) => {
    const place = await office(await fresh());
    const { fact, clerk, run } = await leak(place);
    const derived = await place.as('reader', (reader) => note(reader, 'customers', 'a digest', [fact]));
    const unrelated = await place.as('reader', (reader) => note(reader, 'customers', 'they pay on time'));
    const subject = { [type]: { grant: clerk, run, agent: 'clerk' }[type] };

    const preview = await place.call(previewOrder, subject);
    // The grants ended with their run, and their facts outlast them.
    expect([ids(preview.grants), ids(preview.facts)]).toEqual([[], [fact, derived]]);
    expect((await place.call(revoke, { ...subject, quarantine: true })).quarantined).toEqual([fact, derived]);
    expect(await recalled(place)).toEqual([unrelated]);
    expect((await place.exposure(clerk)).facts.items).toMatchObject([{ withdrawn: true }, { withdrawn: true }]);
    expect((await place.call(previewOrder, subject)).facts.total).toBe(0);
  });

  it('catches a fact that a new delegate remembers after the search and before the lock', async () => {
    const place = await office(await fresh());
    await place.run(async (clerk) => {
      const quarantine = await prepareQuarantine(place.ledger, { type: 'grant', id: clerk.grant });
      const late = await clerk.delegate({ agent: 'helper' }, (helper) => note(helper, 'customers', 'late'));
      await place.as('reader', (reader) => note(reader, 'customers', 'innocent'));
      const order = { actor: SYSTEM, parent: clerk.grant };
      expect(await place.ledger.transact((transaction) => quarantine(transaction, order))).toEqual([late]);
    });
  });

  it('leaves no fact standing when it races the agent that writes them', async () => {
    const place = await office(await fresh());
    await place.run(async (clerk) => {
      await note(clerk, 'customers', 'first');
      const write = async () => {
        while (await note(clerk, 'customers', 'more').catch(() => false));
      };
      await Promise.all([write(), write(), place.call(revoke, { grant: clerk.grant, quarantine: true })]);
    });
    expect(await recalled(place)).toEqual([]);
  });
});

it('leaves facts alone unless asked, and can be asked after the revocation', async () => {
  const place = await office(await freshSqlite());
  const { fact, helper } = await leak(place);
  const first = await place.call(revoke, { grant: helper });
  expect([first.quarantined, await recalled(place)]).toEqual([undefined, [fact]]);
  expect(await place.call(revoke, { grant: helper, quarantine: true })).toMatchObject({
    id: first.id,
    quarantined: [fact],
  });
});

it('quarantines by agent where there is no contract, and so no grant', async () => {
  const place = await office(await freshSqlite(), { contract: null });
  const fact = await place.run((clerk) => note(clerk, 'customers', 'so'));
  expect((await place.call(revoke, { agent: 'clerk', quarantine: true })).quarantined).toEqual([fact]);
});

it('previews the actions that wait and those that are dispatched, and writes nothing', async () => {
  const place = await office(await freshSqlite());
  const bystander = (await place.grant('reader')).id;
  await place.run(async (clerk) => {
    const waiting = await hold(
      clerk.tool('pay', () => {}),
      { to: 'someone' },
    );
    await clerk.tool('save', async (_, { id }) => {
      const size = await place.ledger.size();
      for (const subject of [{ grant: clerk.grant }, { person: 'alice' }, {}]) {
        const preview = await place.call(previewOrder, subject);
        expect([ids(preview.waiting), ids(preview.dispatched)]).toEqual([[waiting.id], [id]]);
      }
      const other = await place.call(previewOrder, { grant: bystander });
      expect([ids(other.grants), other.waiting.total, other.dispatched.total]).toEqual([[bystander], 0, 0]);
      expect(await place.ledger.size()).toBe(size);
    })({});
    await place.reject(waiting.id);
    await waiting.ended;
  });
});
