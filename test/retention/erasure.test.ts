import { expect, it } from 'vitest';
import { Importer } from '../../src/ingest/import.js';
import { newId } from '../../src/model/ids.js';
import { getPerson, linkPeople } from '../../src/operations/people.js';
import { extract } from '../../src/retention/extract.js';
import { search } from '../../src/retention/search.js';
import { CONTRACT, counting, hold } from '../support/governed.js';
import { onBothStores } from '../support/stores.js';
import { office } from './fixtures.js';

const source = { document: 'file.pdf', version: '1' };
const failing = (code) => expect.objectContaining({ code });

onBothStores('what an erasure finds', (fresh) => {
  it("takes a person's runs under every name, and what other runs say of them", async () => {
    const { runOf, erase, preview, call, kept, ledger, verifies } = await office(await fresh());
    await runOf('Ada Byron', 'first-secret');
    await runOf('+15550100', 'second-secret');
    await call(linkPeople, { names: ['Ada Byron', '+15550100', 'ada'] });
    await runOf('Ada Byron-King', 'Send it to ada byron', (run) => run.decide({ chosen: 'their-own-choice' }));
    await runOf('bob', 'ada is a language');
    const size = await ledger.size();

    const previewed = await preview({ person: 'ada' });
    expect(await ledger.size()).toBe(size);
    const erased = await erase({ person: 'ada' });

    const found = { found: { run: 2, person: 3, named: 1, derived: 0 }, entries: 6, unsearched: ['ada'] };
    expect([previewed, erased]).toMatchObject([found, { ...found, status: 'done', person: '[erased]' }]);
    const left = ['their-own-choice', 'Ada Byron-King', 'ada is a language'];
    expect(await kept('first-secret', 'second-secret', '5550100', 'ada byron', '"ada"', ...left)).toEqual(left);
    await verifies();
  });

  it("takes an approver's reasons, and ends the authority that their name stood for", async () => {
    const { run, approve, erase, kept, grant, call, step } = await office(await fresh());
    const id = await run(async (run) => {
      const { id, ended } = await hold(run.tool('pay', counting()), { memo: 'the-memo' });
      await approve(id, 'carol', 'her-own-words');
      return ended.then(() => id);
    });
    await erase({ person: 'carol' });
    expect(await kept('the-memo', 'her-own-words', 'carol')).toEqual(['the-memo']);
    expect(await step(id)).toMatchObject({ outcome: 'ok', approvals: [{ person: '[erased]' }] });

    const { token } = await grant();
    await erase({ person: 'alice' });
    await expect(run(() => {}, token)).rejects.toEqual(failing('denied'));
    await expect(call(getPerson, { name: 'alice' })).rejects.toEqual(failing('not-found'));
  });

  it("takes a subject's results, records and facts, and the decisions that cited those", async () => {
    const { runOf, erase, kept, verifies } = await office(await fresh());
    await runOf('alice', 'the-request', async (run) => {
      await run.tool('read', () => 'her-address')({ email: 'Nora@Example.com' });
      await run.tool('read', () => 'the-weather')({});
      await run.state.write('customer/nora@example.com', 'her-balance', { basedOn: 0 });
      const fact = await run.memory.remember({ subject: 'nora@example.com', content: 'her-illness', source });
      await run.memory.remember({ subject: 'ward', content: 'her-bed', derivedFrom: [fact.id] });
      await run.memory.remember({ subject: 'ward', content: 'visiting-hours', source });
    });
    await runOf('alice', 'Plan', async (run) => {
      await run.memory.recall('ward');
      await run.decide({ prompt: 'her-prompt' });
    });

    await erase({ subjects: ['nora@example.com'] });

    const left = ['the-request', 'the-weather', 'visiting-hours', 'file.pdf', 'alice'];
    expect(await kept('her-', 'xample.com', ...left)).toEqual(left);
    const recalled = [];
    await runOf('alice', 'Again', async (run) => void recalled.push(...(await run.memory.recall('ward'))));
    expect(recalled).toMatchObject([{ content: 'visiting-hours' }]);
    await verifies();
  });

  it('takes whole runs if asked, and gives an access request the same entries', async () => {
    const { runOf, erase, kept, ledger, all } = await office(await fresh());
    await runOf('alice', 'About Nora Quinn', (run) => run.decide({ chosen: 'she-qualifies' }));
    await runOf('alice', 'another-matter');
    const sought = { subjects: ['Nora Quinn'], wholeRuns: true };
    const lines = [];
    for await (const line of extract(ledger, await search(ledger, sought))) lines.push(JSON.parse(line));
    expect(lines).toMatchObject([
      { kind: 'trigger', content: { content: 'About Nora Quinn' } },
      { kind: 'decision', agent: 'clerk', content: { chosen: 'she-qualifies' } },
    ]);

    await erase(sought);

    expect(await kept('Nora', 'she-qualifies', 'another-matter')).toEqual(['another-matter']);
    const [{ body }] = await all('erasure');
    expect(body.entries).toEqual(await Promise.all(lines.map(async ({ id }) => (await ledger.get(id)).seq)));
  });

  it('takes what an import gave before its parent, or with no trigger at all', async () => {
    const { ledger, erase, kept } = await office(await fresh());
    const call = (id, fields) => [
      { kind: 'outcome', key: ['t', id, 'end'], parent: ['t', id], status: 'ok', payloads: { result: `${id}-result` } },
      { kind: 'action', key: ['t', id], parent: ['t', 'lost', id], tool: 'get', ...fields },
    ];
    const records = [
      ...call('hers', { person: 'nora', payloads: { arguments: 'hers-asked' } }),
      ...call('named', { payloads: { arguments: 'for Nora Quinn' } }),
      ...call('other', { payloads: { arguments: 'nothing' } }),
    ];
    await new Importer(ledger).take([{ file: 'log', records }]);
    await erase({ person: 'nora', subjects: ['Nora Quinn'] });
    expect(await kept('hers-', 'named-', 'Quinn', 'other-result')).toEqual(['other-result']);
  });

  it('says which contract names the subject, and leaves it in force', async () => {
    const { erase, all, runOf } = await office(await fresh(), { contract: `# By Nora Quinn${CONTRACT}` });
    const [{ id }] = await all('contract');
    expect(await erase({ subjects: ['Nora Quinn'] })).toMatchObject({ entries: 0, contracts: [id] });
    await runOf('alice', 'Go', (run) => run.tool('read', counting())({}));
  });

  it('refuses a request that is unclear, or whose reason would keep the name', async () => {
    const { erase, runOf, all } = await office(await fresh());
    const run = await runOf('alice', 'Nora Quinn');
    const unclear = [{}, { run, person: 'alice' }, { subjects: ['No'] }];
    for (const asked of [
      ...unclear,
      { person: 'alice', reason: 'Alice asked' },
      { subjects: ['Quinn'], reason: 'QUINN' },
    ]) {
      await expect(erase(asked)).rejects.toEqual(failing('invalid-input'));
    }
    await expect(erase({ person: 'alise' })).rejects.toEqual(failing('not-found'));
    expect(await all('erasure-request')).toEqual([]);
  });

  it('answers a repeated request with the first, though the name has gone', async () => {
    const { erase, runOf, all } = await office(await fresh());
    await runOf('bob', 'Go');
    const asked = { id: newId(), person: 'bob', reason: 'DSR-7', as: 'carol' };
    for (const _ of [1, 2]) expect(await erase(asked)).toMatchObject({ status: 'done', entries: 2, by: 'carol' });
    expect(await all('erasure-request')).toHaveLength(1);
  });
});
