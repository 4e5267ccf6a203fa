import { readdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';
import { json } from '../support/cli.js';
import { governed } from '../support/governed.js';
import { scratch } from '../support/scratch.js';
import { freshSqlite } from '../support/stores.js';
import { exported, SECRET, story, validate, withValidators } from './story.js';

it('PROV says who made each call, for whom, on whose approval, and how it ended', async () => {
  const place = await freshSqlite();
  const { ids } = await story(place);
  const { read: document, text, out } = await exported(place, 'prov', '--run', ids.run);
  const label = (id) => document.agent[id]['prov:label'];
  const where = (section, key, id): any[] => Object.values<any>(document[section]).filter((it) => it[key] === id);
  const agentsOf = (id) => where('wasAssociatedWith', 'prov:activity', id).map((it) => label(it['prov:agent']));
  const behalfIn = (id) =>
    where('actedOnBehalfOf', 'prov:activity', id).map((it) => [it['prov:delegate'], it['prov:responsible']].map(label));
  const [paid, rejected, lost] = [ids.approved, ids.rejected, ids.lost].map((id) => `ledger:${id}`);

  expect(document.activity[paid]).toMatchObject({ 'custody:tool': 'pay', 'custody:outcome': 'ok' });
  expect([agentsOf(paid), behalfIn(paid)]).toEqual([['clerk'], [['clerk', 'alice']]]);
  expect(where('wasInformedBy', 'prov:informed', paid).map((it) => agentsOf(it['prov:informant']))).toEqual([
    ['carol'],
  ]);
  expect(where('wasStartedBy', 'prov:activity', paid)).toMatchObject([{ 'prov:starter': `ledger:${ids.run}` }]);
  expect(document.activity[rejected]).toMatchObject({ 'custody:outcome': 'denied', 'custody:reason': 'rejected' });
  expect(where('wasGeneratedBy', 'prov:activity', rejected)).toEqual([]);
  expect(document.activity[lost]['custody:outcome']).toBe('unknown');
  expect(document.activity[lost]).not.toHaveProperty('prov:endTime');
  const delegation = Object.keys(document.activity).find(
    (id) => document.activity[id]['prov:type'].$ === 'custody:delegation',
  );
  expect(behalfIn(delegation)).toContainEqual(['reader', 'clerk']);

  expect(text).not.toContain(SECRET);
  expect(readdirSync(dirname(out))).toEqual(['prov']);
  expect((await exported(place, 'prov', '--no-payloads')).text).not.toMatch(/alice|carol|dave|shred/);
  const { entity } = (await exported(place, 'prov', '--arguments')).read;
  expect(JSON.parse(entity[`${paid}.arguments`]['prov:value'])).toEqual({ account: SECRET, amount: 1 });
});

it('a PROV document of many pages declares each agent once and loses no step', async () => {
  const place = await freshSqlite();
  const { ledger } = await governed(place);
  await ledger.transact(async (transaction) => {
    const actor = { type: 'agent', id: 'clerk' } as const;
    for (let at = 0; at < 1200; at++) transaction.append({ kind: 'reply', basis: 'reported', actor, body: {} });
  });
  const { read, text, said } = await exported(place, 'prov');
  expect([said.count, Object.keys(read.activity).length]).toEqual([1200, 1200]);
  expect(Object.keys(read.wasAssociatedWith)).toHaveLength(1200);
  expect(text.match(/prov:SoftwareAgent/g)).toHaveLength(1);
});

withValidators('the `prov` package', () => {
  it('reads every record, and refuses a document that is damaged', async () => {
    const place = await freshSqlite();
    const { ids } = await story(place);
    await json(place, 'import', 'samples/openclaw');
    const good: any[] = [];
    for (const flags of [['--arguments'], ['--no-payloads'], ['--run', ids.run]]) {
      good.push(await exported(place, 'prov', ...flags));
    }
    const { read } = good[0];
    const damaged = [{ wasMadeUp: {} }, { agent: {} }, { activity: { 'ledger:a': { 'prov:startTime': [] } } }].map(
      (change) => {
        const file = join(scratch(), 'damaged');
        writeFileSync(file, JSON.stringify({ ...read, ...change }));
        return file;
      },
    );
    const results = await validate('prov', ...good.map(({ out }) => out), ...damaged);
    const recordsIn = ({ prefix, ...sections }) => Object.values(sections).flatMap(Object.keys).length;
    expect(results.slice(0, 3)).toMatchObject(good.map(({ read }) => ({ faults: [], records: recordsIn(read) })));
    expect(results[0].provn).toContain("prov:type='prov:SoftwareAgent'");
    expect(results.slice(3).map(({ faults }) => faults.length > 0)).toEqual([true, true, true]);
  });
});
