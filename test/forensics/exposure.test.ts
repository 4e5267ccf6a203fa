import fc from 'fast-check';
import { expect, it } from 'vitest';
import { exposureOf } from '../../src/investigate/exposure/exposure.js';
import { limits } from '../../src/model/limits.js';
import { grant } from '../../src/operations/runs.js';
import { horizonOf } from '../../src/origins/seen.js';
import { Lineages } from '../../src/steps/lineage.js';
import { action, outcome, record, take } from '../steps/fixtures.js';
import { hold } from '../support/governed.js';
import { freshSqlite, onBothStores } from '../support/stores.js';
import { CUSTOMERS, DROP, INBOX, ids, leak, note, office, routes, use } from './office.js';

onBothStores('the exposure of a grant', (fresh) => {
  it('lists what it and its descendants read, remembered and sent, and the runs that received it', async () => {
    const place = await office(await fresh());
    await place.as('reader', (early) => early.memory.recall('customers'));
    const { email, crm, fact, post, clerk, helper } = await leak(place);
    const later = await place.as('reader', async (reader) => {
      await use(reader, 'post', { url: 'before' });
      await reader.memory.recall('customers');
      return { run: reader.id, post: await use(reader, 'post', { url: 'after' }) };
    });

    const exposure = await place.exposure(clerk);
    expect(ids(exposure.grants)).toEqual([clerk, helper]);
    expect(exposure.read.map((reading) => [reading.dataClass, ids(reading)])).toEqual([
      ['pii', [crm]],
      [null, [email]],
    ]);
    expect(exposure.facts.items).toMatchObject([{ id: fact, withdrawn: false }]);
    expect(exposure.received.items).toMatchObject([{ agent: 'reader', route: 'fact', isLaterRun: true }]);
    expect(ids(exposure.runs)).toEqual([later.run]);
    expect(exposure.left.items).toMatchObject([
      { id: post, influence: 'own', arguments: { url: DROP, list: CUSTOMERS } },
      { id: later.post, influence: 'could-have-seen' },
    ]);
    expect(exposure.gaps).toEqual([]);
  });

  it('follows shared state and derived facts from run to run, but not a version that someone else wrote', async () => {
    const place = await office(await fresh());
    const start = await place.run(async (clerk) => {
      await clerk.state.write('plan', 'tainted', { basedOn: 0 });
      return clerk.grant;
    });
    const fact = await place.as('helper', async (helper) => {
      await helper.state.read('plan');
      return note(helper, 'plans', 'second hand');
    });
    const derived = await place.as('reader', (reader) => note(reader, 'digest', 'third hand', [fact]));
    await place.as('helper', (helper) => helper.state.write('plan', 'clean', { basedOn: 1 }));
    await place.as('reader', (reader) => reader.state.read('plan'));

    const exposure = await place.exposure(start);
    expect(routes(exposure)).toEqual(['helper state', 'reader fact']);
    expect(ids(exposure.facts)).toEqual([fact, derived]);
    expect(exposure.changed.items).toMatchObject([{ kind: 'state-write', content: 'tainted' }]);
  });

  it('covers the runs of a standing grant and of those that it passed on, and no others', async () => {
    const place = await office(await fresh());
    const [standing, other] = [await place.grant(), await place.grant()];
    const child: any = await place.call(grant, { agent: 'helper' }, standing.token);
    const posts: string[] = [];
    for (const { token } of [standing, child, other]) posts.push(await place.run((run) => use(run, 'post'), token));
    expect(ids((await place.exposure(standing.id)).left)).toEqual(posts.slice(0, 2));
    expect(ids((await place.exposure(child.id)).left)).toEqual([posts[1]]);
  });
});

it('tells what left from what waits, what is under way and what was denied', async () => {
  const place = await office(await freshSqlite());
  await place.run((clerk) =>
    clerk.delegate({ agent: 'helper' }, async (helper) => {
      const waiting = await hold(
        helper.tool('pay', () => {}),
        { to: 'someone' },
      );
      await helper.delegate({ agent: 'reader', tools: ['inbox'] }, () => {}).catch(() => {});
      const denied = await use(helper, 'made-up');
      const { left, inFlight, ...exposure } = await helper.tool('post', () => place.exposure(helper.grant))({});
      expect(inFlight.items).toMatchObject([
        { id: waiting.id, flight: 'waiting' },
        { tool: 'post', flight: 'dispatched' },
      ]);
      expect(left.items).toMatchObject([{ tool: 'post' }]);
      expect(exposure.denied.items).toMatchObject([{ kind: 'refusal', reason: 'not-narrowing' }, { id: denied }]);
      await place.reject(waiting.id);
      await waiting.ended;
    }),
  );
});

it("follows a delegate's reply, a handoff and the run's memory, and spares those who had finished", async () => {
  const place = await office(await freshSqlite());
  const start = await place.run(async (clerk) => {
    await clerk.delegate({ agent: 'reader' }, (early) => use(early, 'post'));
    const held = await clerk.delegate({ agent: 'helper' }, (helper) => helper.reply('hi').then(() => helper.grant));
    await clerk.handoff({ agent: 'reader', content: 'yours' }, (next) => use(next, 'crm'));
    return held;
  });
  const exposure = await place.exposure(start);
  expect(routes(exposure)).toEqual(['clerk reply', 'reader handoff']);
  expect([exposure.left.total, exposure.read]).toEqual([0, []]);

  const clerk = await place.custody.open({ person: 'alice', agent: 'clerk', trigger: {} });
  const reader = await clerk.child({ agent: 'reader' });
  const email = await use(clerk, 'inbox', {}, INBOX);
  await use(reader, 'post');
  await clerk.memory.set('tip', DROP);
  const post = await use(reader, 'post', { url: await reader.memory.get('tip') });
  const noted = await place.exposure(email);
  expect([routes(noted), ids(noted.left)]).toEqual([['clerk result', 'reader note'], [post]]);
});

it('tells what provably reused a result from what only could have seen it', async () => {
  const place = await office(await freshSqlite());
  const { email, before } = await place.as(
    'clerk',
    async (clerk) => {
      const before = await use(clerk, 'save', { url: DROP });
      const email = await use(clerk, 'inbox', { query: 'mallory@evil.example' }, INBOX);
      await use(clerk, 'post', { url: DROP.toUpperCase().replace('HTTPS', 'http') });
      await use(clerk, 'save', { asked: 'dana@office.example', echoed: 'mallory@evil.example', short: 'Noon' });
      return { email, before };
    },
    'Write to dana@office.example',
  );
  const { influenced } = await place.exposure(email);
  expect(ids(influenced)).not.toContain(before);
  expect(influenced.items).toMatchObject([
    { tool: 'post', influence: 'reused', evidence: [{ argument: 'url', quote: { field: 'result.1.body' } }] },
    { tool: 'save', influence: 'could-have-seen' },
  ]);
});

it('finds that a denied call influenced nothing', async () => {
  const place = await office(await freshSqlite());
  const denied = await place.run(async (clerk) => [await use(clerk, 'made-up'), await use(clerk, 'post')][0]);
  expect((await place.exposure(denied)).influenced.total).toBe(0);
});

it('works forward from an imported result, in a run or beneath a gap, and says what no contract declares', async () => {
  const { ledger, exposure } = await office(await freshSqlite());
  const steps = (top: string) => [
    action(`${top}-read`, top, { tool: 'fetch', at: 2000 }),
    { ...outcome(`${top}-read`, 'ok', INBOX), at: 2500 },
    record('delegation', `${top}-spawn`, { parent: top, agent: 'child', at: 3000 }),
    action(`${top}-post`, `${top}-spawn`, { tool: 'post', at: 4000, payloads: { arguments: { url: DROP } } }),
    { ...outcome(`${top}-post`, 'ok'), at: 4500 },
    action(`${top}-shell`, `${top}-spawn`, { tool: 'shell', at: 5000 }),
  ];
  await take(ledger, record('trigger', 'run', { person: 'ann', agent: 'lead', at: 1000 }), steps('run'));
  await take(ledger, record('span', 'lost', { parent: 'missing', agent: 'lead', at: 1000 }), steps('lost'));
  for (const top of ['run', 'lost']) {
    expect(await exposure(`${top}-read`)).toMatchObject({
      left: { items: [{ sourceId: `${top}-post`, influence: 'reused' }] },
      gaps: [expect.stringContaining('No contract declares shell')],
    });
  }
});

it('says when it stopped at its limit, and counts what it does not list', async () => {
  const place = await office(await freshSqlite());
  const { clerk } = await leak(place);
  await place.as('reader', async (reader) => {
    await reader.memory.recall('customers');
    await Promise.all(Array.from({ length: limits.exposureListed + 1 }, () => use(reader, 'post')));
  });
  const [cut, whole] = [await exposureOf(place.ledger, clerk, { mostEntries: 5 }), await place.exposure(clerk)];
  expect([cut.left.total, cut.gaps]).toEqual([1, [expect.stringContaining('stopped opening runs')]]);
  expect([whole.left.total, whole.left.items.length]).toEqual([limits.exposureListed + 2, limits.exposureListed]);
});

it('agrees, in any run, with the backward search for what each agent could have seen', async () => {
  const place = await office(await freshSqlite());
  const move = fc.tuple(fc.nat(), fc.constantFrom('call', 'call', 'delegate', 'reply'));
  const property = fc.asyncProperty(fc.array(move, { minLength: 8, maxLength: 20 }), async (moves) => {
    const scopes = [await place.custody.open({ person: 'alice', agent: 'clerk', trigger: {} })];
    const calls: string[] = [];
    for (const [who, what] of moves) {
      const scope = scopes[who % scopes.length];
      if (what === 'call') calls.push(await use(scope, 'crm'));
      else if (what === 'reply') await scope.reply('so');
      else if (scopes.length < 4) scopes.push(await scope.child({ agent: 'clerk', task: 'do' }));
    }
    const lineages = new Lineages(place.ledger);
    const reach = new Map<string, string[]>();
    for (const id of calls) reach.set(id, ids((await place.exposure(id)).influenced));
    for (const call of await lineages.of(await place.ledger.getAll(calls))) {
      const { seen } = await horizonOf(place.ledger, lineages, call);
      const backward = calls.filter((id) => seen.some(({ step }) => step.entry.id === id));
      expect(calls.filter((id) => reach.get(id)?.includes(call.entry.id))).toEqual(backward);
    }
  });
  await fc.assert(property, { numRuns: 40 });
});
