import { expect, it } from 'vitest';
import { factsUnder } from '../../src/memory/facts.js';
import { quarantineFacts } from '../../src/memory/withdrawal.js';
import { SYSTEM } from '../../src/model/entry.js';
import { governed } from '../support/governed.js';
import { freshSqlite, onBothStores } from '../support/stores.js';

const source = { document: 'terms.pdf', version: '1' };
const contents = async (run, subject) => (await run.memory.recall(subject)).map(({ content }) => content);

onBothStores('facts', (fresh) => {
  it('fall with their source, transitively, and the decisions that used them are listed', async () => {
    const { run, custody } = await governed(await fresh());
    const facts = await run(async ({ memory }) => {
      const first = await memory.remember({ subject: 'acme', content: 'net 30', source });
      const second = await memory.remember({ subject: 'acme', content: 'due in May', derivedFrom: [first.id] });
      const third = await memory.remember({ subject: 'plan', content: 'pay in April', derivedFrom: [second.id] });
      await memory.remember({ subject: 'acme', content: 'in Cork', source: { document: 'web', version: '1' } });
      expect((await memory.recall('acme')).at(-1)).toMatchObject({ id: first.id, source, agent: 'clerk' });
      return [first.id, second.id, third.id];
    });
    const decisions = await run(async (clerk) => {
      await clerk.decide({ chosen: 'before' });
      await clerk.memory.recall('plan');
      await clerk.delegate({ agent: 'helper' }, (helper) => helper.decide({ chosen: 'unrelated' }));
      return [(await clerk.decide({ chosen: 'wait' })).id, (await clerk.decide({ chosen: 'pay' })).id];
    });

    expect(await custody.reviseSource('terms.pdf', '1')).toMatchObject({ facts: [] });
    expect(await custody.reviseSource('terms.pdf', '2')).toMatchObject({ facts, decisions });
    await expect(custody.reviseSource('term.pdf', '2')).rejects.toMatchObject({ code: 'not-found' });
    await run(async (clerk) => {
      expect([await contents(clerk, 'acme'), await contents(clerk, 'plan')]).toEqual([['in Cork'], []]);
      const again = (more) => clerk.memory.remember({ subject: 'acme', content: 'net 60', ...more });
      await expect(again({ source })).rejects.toThrow('is at version "2"');
      await expect(again({ derivedFrom: [facts[2]] })).rejects.toMatchObject({ code: 'conflict' });
      await expect(again({})).rejects.toThrow('needs its provenance');
      const { id } = await again({ source: { ...source, version: '2' } });
      expect((await custody.reviseSource('terms.pdf', null)).facts).toEqual([id]);
    });
  });
});

it('quarantines what a grant wrote, and what was derived from that', async () => {
  const { run, ledger } = await governed(await freshSqlite());
  await run(async (clerk) => {
    const { grant, id } = await clerk.delegate({ agent: 'helper' }, async ({ grant, memory }) => ({
      grant,
      ...(await memory.remember({ subject: 's', content: 'poisoned', source })),
    }));
    await clerk.memory.remember({ subject: 's', content: 'derived', derivedFrom: [id] });
    await clerk.memory.remember({ subject: 's', content: 'sound', source });
    const written = (await factsUnder(ledger, grant)).map((fact) => fact.id);
    await ledger.transact((transaction) => quarantineFacts(transaction, written, { actor: SYSTEM }));
    expect(await contents(clerk, 's')).toEqual(['sound']);
  });
});

it('keeps a data class from an agent that lacks it, also once it is derived from or rewritten', async () => {
  const contract =
    'agents: { clerk: { tools: [] }, helper: { tools: [], dataClasses: [] }, nurse: { tools: [], dataClasses: [health] } }\ntools: {}\ndataClasses: [health]';
  const { run } = await governed(await freshSqlite(), { contract });
  await run(async (clerk) => {
    const { id } = await clerk.memory.remember({ subject: 's', content: 'asthma', source, dataClass: 'health' });
    await clerk.memory.remember({ subject: 's', content: 'no smoke', derivedFrom: [id] });
    await clerk.state.write('chart', 1, { basedOn: 0, dataClass: 'health' });
    await clerk.state.write('chart', 2, { basedOn: 1 });
    expect(await clerk.delegate({ agent: 'nurse' }, (nurse) => contents(nurse, 's'))).toHaveLength(2);
    await clerk.delegate({ agent: 'helper' }, async (helper) => {
      expect(await contents(helper, 's')).toEqual([]);
      await expect(helper.state.read('chart')).rejects.toMatchObject({ reason: 'data-class' });
      await expect(helper.state.write('chart', 3, { basedOn: 2 })).rejects.toMatchObject({ reason: 'data-class' });
    });
  });
});

it('shares run memory within its run, and discards it at the end', async () => {
  const { run } = await governed(await freshSqlite());
  const ended = await run(async (clerk) => {
    await clerk.memory.set('draft', { to: 'bob' });
    expect(await clerk.delegate({ agent: 'helper' }, ({ memory }) => memory.get('draft'))).toEqual({ to: 'bob' });
    expect(await run((other) => other.memory.get('draft'))).toBeUndefined();
    return clerk;
  });
  await expect(ended.memory.get('draft')).rejects.toMatchObject({ reason: 'run-ended' });
  await expect(ended.memory.set('draft', 1)).rejects.toMatchObject({ reason: 'run-ended' });
});
