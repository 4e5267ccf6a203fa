import { expect, it } from 'vitest';
import { Client } from '../../src/client/custody.js';
import { getDistance, getDrift } from '../../src/operations/findings.js';
import { Watch } from '../../src/watch/watch.js';
import { governed } from '../support/governed.js';
import { scriptedModel } from '../support/scripted-model.js';
import { freshSqlite } from '../support/stores.js';

const contract = `
agents: { lead: { tools: [mail] }, a: { tools: [] }, b: { tools: [] }, mailer: { tools: [mail] } }
tools: { mail: { effect: write, blastRadius: external } }`;

/** The model takes each restatement to be its own comparison. */
async function crew(poll = {}, chat: any = ({ restatement }) => restatement) {
  const gate = await governed(await freshSqlite(), { contract });
  const { endpoint, requests } = await scriptedModel({ chat });
  const custody = new Client(gate.transport, { model: { ...endpoint, price: { input: 1e4, output: 0 } }, poll });
  const run = (
    work,
    constraints: any = { budget: 'Under 900', date: 'In May' },
    content = 'Book it, under 900, in May',
  ) =>
    custody.run({ person: 'alice', agent: 'lead', trigger: { content }, constraints }, async (lead) => {
      await work(lead);
      return lead.id;
    });
  return { ...gate, run, requests, drift: (run) => gate.call(getDrift, { run }) };
}

const AGREES = JSON.stringify({ asserts: ['budget', 'date'], contradicts: [], omits: [] });
const DIFFERS = JSON.stringify({ asserts: ['date'], contradicts: ['budget'], omits: [] });

/** Keeps each agent at work, answering polls, while `work` runs. */
const withAgents = (lead, [[agent, restate] = [], ...rest]: any[], work) =>
  agent
    ? lead.delegate({ agent }, (child) => {
        child.objectives.onPoll(restate);
        return withAgents(lead, rest, work);
      })
    : work();

it('asks nobody while none is stale, and then the external first, up to a cap that shows', async () => {
  const { run, requests, drift, custody } = await crew({ cap: 2 });
  const agents = [
    ['a', () => ({ text: AGREES, cost: 5 })],
    ['b', () => AGREES],
    ['mailer', () => DIFFERS],
  ];
  const id = await run((lead) =>
    withAgents(lead, agents, async () => {
      await lead.handoff({ agent: 'a', carries: ['budget', 'date'] });
      expect(requests).toEqual([]);
      await lead.objectives.correct({ budget: 'Under 600' });
      await lead.handoff({ agent: 'a', carries: ['budget', 'date'] });
    }),
  );
  expect(await drift(id)).toMatchObject({
    polls: [
      { agent: 'mailer', outcome: 'mismatch' },
      { agent: 'a', outcome: 'agrees' },
      { agent: 'b', outcome: 'capped' },
    ],
    cost: { total: 7, custody: 7 },
  });
  expect(await custody.findings()).toMatchObject([
    { kind: 'belief-mismatch', agents: ['mailer'], detail: { contradicts: ['budget'] } },
  ]);
});

it('samples agents that are up to date, once each', async () => {
  const { run, drift } = await crew({ sample: 1 });
  const id = await run((lead) =>
    withAgents(lead, [['a', () => DIFFERS]], async () => {
      for (const agent of ['a', 'b']) await lead.handoff({ agent, carries: ['budget', 'date'] });
    }),
  );
  expect((await drift(id)).polls).toMatchObject([{ agent: 'a', outcome: 'mismatch' }]);
});

it.each([
  ['is not JSON', () => 'all fine'],
  ['leaves an id out', () => JSON.stringify({ asserts: [], contradicts: ['budget'], omits: [] })],
  ['makes an id up', () => JSON.stringify({ asserts: ['date'], contradicts: ['price'], omits: [] })],
  ['is missing', () => undefined],
  ['never comes', () => new Promise(() => {})],
  ['throws', () => Promise.reject(new Error('down'))],
])('takes a reply that %s as unknown', async (_, restate) => {
  const { run, drift, custody } = await crew({ timeoutMs: 50 });
  const id = await run((lead) =>
    withAgents(lead, [['a', restate]], () => lead.objectives.correct({ budget: 'Under 600' })),
  );
  expect((await drift(id)).polls).toMatchObject([{ outcome: 'unknown' }]);
  expect(await custody.findings()).toEqual([]);
});

it("extracts constraints once, and only in the request's own words", async () => {
  const replies = [['under 900', 'in May'], ['cheap']];
  const { run, drift } = await crew({}, () => ({ constraints: replies.shift() }));
  expect(await drift(await run(() => {}, 'extract'))).toMatchObject({
    constraints: [
      { id: 'c1', text: 'under 900' },
      { id: 'c2', text: 'in May' },
    ],
    cost: { custody: 1 },
  });
  await expect(run(() => {}, 'extract')).rejects.toThrow("the request's own words");
});

it('reports survival by hop, fan-out and the greatest staleness', async () => {
  const { run, drift, advance, custody } = await crew();
  const id = await run(async (lead) => {
    await expect(lead.handoff({ agent: 'a', carries: ['budgte'] })).rejects.toThrow('Its ids are: budget, date');
    await lead.handoff({ agent: 'a', carries: ['budget'] }, async (a) => {
      await a.handoff({ agent: 'b' });
      await lead.objectives.correct({ date: 'In June' });
      await a.decide({ chosen: 'it never held the date' });
      await lead.objectives.correct({ budget: 'Under 600' });
      advance(60_000);
      await a.decide({ chosen: 'stale' });
      advance(60_000);
      await a.decide({ chosen: 'still stale' });
      expect((await a.objectives.refresh()).constraints).toHaveLength(2);
      await a.objectives.acknowledge();
    });
  });
  const { hops, corrections, holders } = await drift(id);
  expect(hops.map(({ survival }) => survival)).toEqual([0.5, null]);
  expect(corrections.map((each) => [each.fanOut, Math.floor(each.greatestStalenessMs / 60_000)])).toEqual([
    [0, 0],
    [2, 2],
  ]);
  expect(holders).toMatchObject([
    { stale: false },
    { agent: 'a', version: 3, acknowledged: 3 },
    { agent: 'b', stale: true },
  ]);
  expect(await custody.findings()).toMatchObject([
    { kind: 'constraint-dropped', detail: { missing: ['date'], lastSeen: id, survival: [{ agent: 'a', share: 0.5 }] } },
    { kind: 'coverage-gap' },
    { kind: 'stale-context', agents: ['a'], detail: { fanOut: 2, held: 1, version: 3 } },
  ]);
});

it('measures distance from origin by words, or by embeddings, and raises nothing', async () => {
  const { run, call, ledger, custody } = await crew();
  const relay = (first, second) =>
    run(
      (lead) => lead.delegate({ agent: 'a', task: first }, (a) => a.delegate({ agent: 'b', task: second }, () => {})),
      [],
      'book Lisbon',
    );
  await relay('Lisbon: book', 'BOOK lisbon');
  const drifted = await relay('book Lisbon', 'buy shoes');
  expect(await call(getDistance, { run: drifted })).toMatchObject({
    measure: 'lexical',
    slope: 1,
    healthy: { runs: 1, median: 0 },
  });
  const { endpoint } = await scriptedModel({ embed: (text) => (text.includes('shoes') ? [3, 4] : [1, 0]) });
  new Watch(ledger, { embeddings: endpoint }, () => {});
  expect(await call(getDistance, { run: drifted })).toMatchObject({
    measure: 'embeddings',
    slope: expect.closeTo(0.4),
  });
  expect(await custody.findings()).toEqual([]);
});
