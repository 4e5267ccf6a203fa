import { expect, it } from 'vitest';
import { getTrends } from '../../src/operations/findings.js';
import { dropPayloads } from '../support/content.js';
import { CONTRACT, governed } from '../support/governed.js';
import { dropGuards, freshSqlite, sql } from '../support/stores.js';
import { CREW_CONTRACT, dice, randomRun } from './crew.js';

const LIMITED = CONTRACT.replace('effect: read }', 'effect: read, rate: { calls: 5, per: 1h } }');
const read = (run, times) => Promise.all(Array.from({ length: times }, () => run.tool('read', () => 1)({})));

it("finds one agent's rate across runs, one call past the limit and not before, in a sliding window", async () => {
  const { run, custody, advance } = await governed(await freshSqlite(), { contract: LIMITED });
  await run((clerk) => read(clerk, 5));
  advance(3_600_000);
  await run((clerk) => read(clerk, 5));
  expect(await custody.findings()).toEqual([]);
  await run((clerk) => read(clerk, 1));
  expect(await custody.findings()).toMatchObject([
    { kind: 'rate', agents: ['clerk'], detail: { calls: 6, tool: 'read' } },
  ]);
});

it('finds a delegation tree that spreads its calls', async () => {
  const { run, custody } = await governed(await freshSqlite(), { contract: LIMITED });
  await run(async (clerk) => [
    await read(clerk, 3),
    await clerk.delegate({ agent: 'reader' }, (reader) => read(reader, 3)),
  ]);
  expect(await custody.findings()).toMatchObject([{ kind: 'rate', agents: ['clerk', 'reader'] }]);
});

it.each([
  ['share their mistakes', 0.95, 0.7, [{ kind: 'correlated-collapse', agents: ['clerk', 'helper'] }]],
  ['err independently', 0, 0.7, []],
  ['agree because both are right', 0, 0.98, []],
])('judges two agents that %s', async (_, copying, accuracy, expected) => {
  const { run, custody, call } = await governed(await freshSqlite());
  const { next } = dice(7);
  let differed = 0;
  const rounds = Array.from({ length: 100 }, () => {
    const first = next() < accuracy;
    const second = next() < copying ? first : next() < accuracy;
    differed += Number(first !== second);
    const answer = async (agent, correct) =>
      custody.mark((await agent.decide({ type: 'vat', chosen: correct })).id, { correct });
    return run(async (clerk) => [
      await answer(clerk, first),
      await clerk.delegate({ agent: 'helper' }, (helper) => answer(helper, second)),
    ]);
  });
  await Promise.all(rounds);
  expect(await custody.findings()).toMatchObject(expected);
  const { disagreement } = await call(getTrends, {});
  expect(disagreement.reduce((sum, hour) => sum + hour.differed, 0)).toBe(differed);
});

it.each([
  ['is the one with the newer value', 'helper', [['helper']]],
  ['reads again in the meantime', 'reader', [['helper', 'reader']]],
])('finds a split brain where another delegation to the stale agent %s', async (_, updater, expected) => {
  const { run, custody } = await governed(await freshSqlite());
  await run((clerk) =>
    clerk.delegate({ agent: 'helper' }, async (stale) => {
      await stale.state.read('k');
      await clerk.delegate({ agent: updater }, async (other) => {
        await other.decide({ chosen: 1 });
        await other.state.write('k', 1, { basedOn: 0 });
        await other.reply(1);
      });
      if (updater !== 'helper') await clerk.delegate({ agent: 'helper' }, (fresh) => fresh.state.read('k'));
      await stale.reply(0);
    }),
  );
  expect(await custody.findings()).toMatchObject(expected.map((agents) => ({ kind: 'split-brain', agents })));
});

const twoWrites = async (agent, key = 'k') => {
  await agent.decide({ chosen: 1 });
  for (const value of [1, 2]) await agent.state.write(key, value, { basedOn: 0 }).catch(() => {});
};

it.each([
  ['notify', '', ['ran', 'ran']],
  ['suspend', '', ['suspended', 'ran']],
  ['halt', '', ['suspended', 'suspended']],
  ['halt', 'mode: observe', ['ran', 'ran']],
])('carries out the response %s %s', async (response, mode, expected) => {
  const contract = `${CONTRACT}findings: { stale-write: ${response} }\n${mode}`;
  const { run, custody, call } = await governed(await freshSqlite(), { contract });
  await run((clerk) =>
    clerk.delegate({ agent: 'helper' }, async (helper) => {
      await twoWrites(helper);
      await custody.findings();
      const tries = [helper, clerk].map((agent) =>
        agent.state.read('k').then(
          () => 'ran',
          ({ reason }) => reason,
        ),
      );
      expect(await Promise.all(tries)).toEqual(expected);
    }),
  );
  expect((await call(getTrends, {})).staleWrites).toMatchObject([{ writes: 2, stale: 1, rate: 0.5 }]);
});

it('only notifies of a finding that rests on imported entries', async () => {
  const { ledger, custody } = await governed(await freshSqlite(), { contract: `${LIMITED}findings: { rate: halt }` });
  await ledger.transact((transaction) => {
    const [id, basis] = [transaction.newId(), 'imported' as const];
    transaction.append({ kind: 'trigger', id, run: id, basis, body: { agent: transaction.name('clerk', basis) } });
    for (let call = 0; call < 6; call++)
      transaction.append({ kind: 'action', basis, parent: id, body: { tool: transaction.name('read', basis) } });
  });
  expect(await custody.findings()).toMatchObject([
    { kind: 'rate', agents: ['clerk'], response: 'notify', run: expect.any(String) },
  ]);
  expect(await ledger.under(['k:suspension'])).toEqual([]);
});

it('refuses a contract that misspells a kind of finding', async () => {
  const { apply } = await governed(await freshSqlite());
  await expect(apply(`${CONTRACT}findings: { stale-writes: halt }`)).rejects.toThrow('Did you mean "stale-write"?');
});

it('carries on over erased payloads, and a finding forgets an erased key', async () => {
  const location = await freshSqlite();
  const first = await governed(location, { contract: CREW_CONTRACT });
  const faults = [
    'works from an old copy',
    'retries a call that had worked',
    'writes over a newer version',
    'misses a correction',
  ];
  await Promise.all(faults.map((fault, seed) => randomRun(first.custody, seed + 1, fault)));
  await first.transport.close();
  await dropGuards(location);
  await dropPayloads(location, ({ name }) => !['yaml', 'name', 'message', 'detail'].includes(name));
  await sql(location, "DELETE FROM postings WHERE term LIKE 'cursor:%'");
  const findings = await (await governed(location, { contract: null })).custody.findings();
  expect(findings).toHaveLength(faults.length);
  expect(findings.find(({ kind }) => kind === 'stale-write')?.message).toContain('"[erased]"');
});
