import { expect, it, vi } from 'vitest';
import { enforceRetention, removeRecordClass } from '../../src/operations/retention.js';
import { Enforcer } from '../../src/retention/enforcer.js';
import { recordRequest } from '../../src/retention/requests.js';
import { search } from '../../src/retention/search.js';
import { append, note } from '../ledger/fixtures.js';
import { dropPayloads, tracesOf } from '../support/content.js';
import { counting, hold as held } from '../support/governed.js';
import { onBothStores } from '../support/stores.js';
import { DAY, office } from './fixtures.js';

const YEAR = 366 * DAY;
const writing = (run) => run.tool('write', counting())({});

onBothStores('a maximum', (fresh) => {
  it('erases content when it is reached, and not before', async () => {
    const location = await fresh();
    const { runOf, keep, advance, enforce, call, verifies } = await office(location);
    await keep('all', { maximum: '30d' });
    await runOf('olga', 'older-content', (run) => run.state.read('older-key'));
    await runOf('regular', 'older-too');
    await advance(10 * DAY);
    await runOf('regular', 'newer-content', (run) => run.decide({ model: 'a-model' }));
    expect(await tracesOf(location, ['older-', 'olga'])).toHaveLength(2);
    await advance(20 * DAY - 60_000);
    expect(await enforce()).toMatchObject({ expired: 0 });

    await advance(60_000);
    const { expired } = await call(enforceRetention, { dryRun: true });
    expect(await enforce()).toEqual({ expired, erased: 0, cleared: true });

    const left = ['newer-content', 'regular', 'carol', 'a-model', 'agents:'];
    expect(await tracesOf(location, ['older-', 'olga', ...left])).toEqual(left);
    await advance(YEAR);
    await enforce();
    expect(await tracesOf(location, left)).toEqual(['carol', 'a-model', 'agents:']);
    await runOf('alice', 'The gate still works', writing);
    await verifies();
  });

  it('covers only its class, and gives way to the minimum of another', async () => {
    const { runOf, keep, advance, enforce, kept, call } = await office(await fresh());
    await runOf('alice', 'chat-trigger', (run) => run.decide({ prompt: 'chat-prompt' }));
    await runOf('alice', 'paid-trigger', (run) => run.decide({ prompt: 'paid-prompt' }).then(() => writing(run)));
    const texts = ['chat-trigger', 'chat-prompt', 'paid-trigger', 'paid-prompt'];
    await keep('books', { minimum: '6y', tools: ['write'], agents: ['clerk'] });
    await advance(91 * DAY);
    expect(await keep('prompts', { maximum: '90d', kinds: ['decision'], dryRun: true })).toMatchObject({ expiring: 1 });
    expect(await enforce()).toMatchObject({ expired: 0 });

    await keep('prompts', { maximum: '90d', kinds: ['decision'] });
    await enforce();

    expect(await kept(...texts)).toEqual(['chat-trigger', 'paid-trigger', 'paid-prompt']);
    expect(await call(removeRecordClass, { name: 'books' })).toMatchObject({ expiring: 1 });
  });

  it("is one tenant's own", async () => {
    const location = await fresh();
    const [ours, theirs] = [await office(location), await office(location, { tenant: 'theirs' })];
    await Promise.all([ours.runOf('alice', 'our-content'), theirs.runOf('alice', 'their-content')]);
    await ours.keep('all', { maximum: '1d' });
    for (const each of [ours, theirs]) await each.advance(8 * DAY);
    await Promise.all([ours.enforce(), theirs.enforce()]);
    expect(await ours.kept('our-content', 'their-content')).toEqual(['their-content']);
  });

  it('refuses terms that make no sense', async () => {
    const { keep, event } = await office(await fresh());
    for (const terms of [
      {},
      { minimum: '2y', maximum: '1y' },
      { maximum: '6m' },
      { preset: 'ie-aml', maximum: '4y' },
    ]) {
      await expect(keep('all', terms)).rejects.toMatchObject({ code: 'invalid-input' });
    }
    expect(await keep('all', { maximum: '1y', tools: ['write', 'wrtie'] })).toMatchObject({ unknown: ['wrtie'] });
    await expect(event('closd', { person: 'alice' })).rejects.toMatchObject({ code: 'not-found' });
  });
});

onBothStores('a minimum', (fresh) => {
  it('defers an erasure with its reason, and the name with it, until it is due', async () => {
    const { runOf, keep, erase, erasures, advance, enforce, kept, all } = await office(await fresh());
    await keep('books', { minimum: '6y', tools: ['write'] });
    await runOf('bob', 'small-talk');
    await runOf('bob', 'the-booking', writing);

    const { status, deferred } = await erase({ person: 'bob' });

    const until = expect.stringMatching(`^${new Date().getUTCFullYear() + 6}`);
    expect({ status, deferred }).toEqual({
      status: 'deferred',
      deferred: { entries: 4, reasons: [{ class: 'books', entries: 4, until }] },
    });
    await advance(5 * YEAR);
    await enforce();
    expect(await kept('small-talk', 'the-booking', '"bob"')).toEqual(['the-booking', '"bob"']);
    expect(await all('erasure-deferral')).toHaveLength(1);
    await advance(YEAR);
    expect(await enforce()).toMatchObject({ erased: 4 });
    expect([await kept('the-booking', '"bob"'), await erasures()]).toMatchObject([[], [{ status: 'done' }]]);
  });

  it("keeps an approver's name for as long as the record that they signed", async () => {
    const { run, approve, keep, erase, kept } = await office(await fresh());
    await keep('payments', { minimum: '6y', tools: ['pay'] });
    await run(async (run) => {
      const { id, ended } = await held(run.tool('pay', counting()), {});
      await Promise.all([approve(id), ended]);
    });
    expect([await erase({ person: 'carol' }), await erase({ person: 'dave' })]).toMatchObject([
      { status: 'deferred' },
      { status: 'done' },
    ]);
    expect(await kept('carol', 'dave')).toEqual(['carol']);
  });

  it('is counted from an event, for the runs that had it', async () => {
    const { runOf, keep, erase, erasures, event, advance, enforce, kept, ledger } = await office(await fresh());
    await keep('files', { preset: 'ie-aml', maximum: '7y' });
    const asked = await runOf('alice', 'M-14 asked-for');
    await runOf('alice', 'M-14 left-alone');
    await runOf('alice', 'M-15 still-open');
    const texts = ['asked-for', 'left-alone', 'still-open'];
    expect((await erase({ run: asked })).deferred.reasons).toEqual([
      { class: 'files', entries: 1, awaits: 'matter-closed' },
    ]);
    await advance(10 * YEAR);
    await enforce();
    expect(await kept(...texts)).toEqual(texts);

    const time = new Date(ledger.now - 4 * YEAR).toISOString();
    expect(await event('matter-closed', { subjects: ['M-14'], time })).toMatchObject({ runs: 2 });
    await enforce();
    expect(await erasures()).toMatchObject([{ deferred: { reasons: [{ until: expect.any(String) }] } }]);
    await advance(YEAR);
    await enforce();
    expect(await kept(...texts)).toEqual(texts.slice(1));
    await advance(2 * YEAR);
    await enforce();
    expect(await kept(...texts)).toEqual(texts.slice(2));
  });

  it("gives a year's end only to the runs that have had none", async () => {
    const { runOf, keep, event, advance, ledger } = await office(await fresh());
    await keep('books', { preset: 'ie-accounting' });
    const ends = [];
    for (const content of ['one', 'two', 'three']) {
      await runOf('alice', content);
      ends.push(new Date(ledger.now + DAY / 2).toISOString());
      await advance(DAY);
    }
    for (const until of ends.slice(0, 2))
      expect(await event('year-end', { until })).toMatchObject({ runs: 1, time: until });
  });
});

onBothStores('a legal hold', (fresh) => {
  it.each([
    ['everything', () => ({ all: true }), ['held-trigger', 'held-choice', 'later-trigger', 'free-trigger']],
    ['a person', () => ({ person: 'bob' }), ['held-trigger', 'held-choice', 'later-trigger']],
    ['a subject', () => ({ subjects: ['Nora Quinn'] }), ['held-trigger', 'held-choice', 'later-trigger']],
    ['a subject who is a person', () => ({ subjects: ['BOB'] }), ['held-trigger', 'held-choice', 'later-trigger']],
    ['a run', (run) => ({ run }), ['held-trigger', 'held-choice']],
  ])('on %s stops expiry and erasure until it is released', async (_, on, left) => {
    const { runOf, keep, hold, release, erase, advance, enforce, kept, verifies } = await office(await fresh());
    const run = await runOf('bob', 'held-trigger', (run) => run.decide({ chosen: 'held-choice for Nora Quinn' }));
    await runOf('alice', 'free-trigger');
    const placed = await hold({ ...on(run), reason: 'the-lawsuit' });
    await runOf('bob', 'later-trigger for NORA QUINN');
    await keep('all', { maximum: '1d' });
    const texts = ['held-trigger', 'held-choice', 'later-trigger', 'free-trigger', '"bob"', 'the-lawsuit'];

    expect(await erase({ person: 'bob' })).toMatchObject({ deferred: { reasons: [{ hold: placed.id }] } });
    await advance(YEAR);
    await enforce();
    expect(await kept(...texts)).toEqual([...left, '"bob"', 'the-lawsuit']);

    await release(placed);
    await enforce();
    expect(await kept(...texts, 'Quinn')).toEqual([]);
    await verifies();
  });

  it('whose subjects were lost holds everything', async () => {
    const location = await fresh();
    const { runOf, hold, erase } = await office(location);
    await hold({ subjects: ['Nora Quinn'] });
    await dropPayloads(location, ({ name }) => name === 'subjects');
    expect(await erase({ run: await runOf('alice', 'Go') })).toMatchObject({ status: 'deferred' });
  });

  it('that is placed after an erasure was judged still stops it', async () => {
    const location = await fresh();
    const [{ runOf, erase, kept, ledger }, other] = [
      await office(location),
      await office(location, { contract: null }),
    ];
    const run = await runOf('alice', 'the-evidence');
    const transactAlone = ledger.transactAlone.bind(ledger);
    vi.spyOn(ledger, 'transactAlone').mockImplementationOnce((work) =>
      other.hold({ run }).then(() => transactAlone(work)),
    );
    expect(await erase({ run })).toMatchObject({ status: 'deferred' });
    expect(await kept('the-evidence')).toHaveLength(1);
  });
});

onBothStores('enforcers', (fresh) => {
  it('finish a request whose maker died, and expire each entry once, however many run', async () => {
    const location = await fresh();
    const first = await office(location);
    const offices = [first, await office(location, { contract: null }), await office(location, { contract: null })];
    const { ledger, runOf, keep, all, kept, verifies } = first;
    const enforcers = offices.map(({ ledger }) => new Enforcer(ledger));
    const after = async (ms) => {
      for (const { setClockBy } of offices.slice(1)) setClockBy(ms);
      await first.advance(ms);
      return Promise.all(enforcers.map((enforcer) => enforcer.round()));
    };
    await keep('spans', { maximum: '30d', kinds: ['span'] });
    const sought = { run: await runOf('alice', 'asked-for') };
    await Promise.all(Array.from({ length: 1200 }, () => append(ledger, note('older-note'))));
    expect(await tracesOf(location, ['asked-for', 'older-note'])).toHaveLength(2);
    const found = await search(ledger, sought);
    await ledger.transact((transaction) => recordRequest(transaction, { id: transaction.newId() }, sought, found));
    await after(0);

    await after(61_000);
    expect(await kept('asked-for', 'older-note')).toEqual(['older-note']);
    await after(30 * DAY - 3_600_000);
    await append(ledger, note('newer-note'));
    expect(await kept('older-note')).toHaveLength(1);
    await after(3_600_000);

    expect(await tracesOf(location, ['asked-for', 'older-note', 'newer-note'])).toEqual(['newer-note']);
    const erased = (await all('erasure')).flatMap(({ body }) => body.entries);
    expect([erased.length, new Set(erased).size, (await all('erasure-end')).length]).toEqual([1201, 1201, 1]);
    await verifies();
  });
});
