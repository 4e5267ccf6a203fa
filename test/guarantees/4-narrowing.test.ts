import { expect, it } from 'vitest';
import { grant, whoAmI } from '../../src/operations/runs.js';
import { admitted, denied, HOUR, stepwise } from '../gate/fixtures.js';
import { CONTRACT, counting } from '../support/governed.js';
import { onBothStores } from '../support/stores.js';

const BUDGETED = `${CONTRACT}budgets: { reads: { tools: [read], calls: 5, per: 1h } }`;

const CLASSIFIED = `
agents:
  clerk: { tools: [accounts, charts] }
  helper: { tools: [accounts, charts] }
  teller: { tools: [accounts, charts], dataClasses: [finance] }
tools:
  accounts: { effect: read, dataClasses: [finance] }
  charts: { effect: read, dataClasses: [health] }
roles:
  controller: { dataClasses: [finance] }
  doctor: { dataClasses: [health] }
`;

onBothStores('Narrowing', (fresh) => {
  it('gives a child no tool that its parent lacks, asked for or not', async () => {
    const gate = await stepwise(await fresh());
    const reader = await (await gate.open()).delegate('reader');
    expect(await reader.delegate('helper', { tools: ['read', 'write'] })).toMatchObject(denied('not-narrowing'));
    const helper = await reader.delegate('helper');
    expect(await gate.call(whoAmI, {}, helper.token)).toMatchObject({ tools: ['read'] });
    expect(await helper.use('write')).toMatchObject(denied('outside-grant'));
    expect(gate.ran).toEqual([]);
  });

  it('narrows a standing grant that is passed on, and keeps its person', async () => {
    const gate = await stepwise(await fresh());
    const { token, expires } = await gate.grant('clerk', { tools: ['read'], expiresInMs: HOUR });
    const pass = (terms) => gate.call(grant, { agent: 'helper', ...terms }, token);
    expect(await pass({ expiresInMs: 9 * HOUR })).toMatchObject({ tools: ['read'], expires });
    expect(await pass({ tools: ['pay'] })).toMatchObject(denied('not-narrowing'));
    await expect(pass({ person: 'carol' })).rejects.toMatchObject({ code: 'forbidden' });
  });

  it('lets no child outlive its parent, or its run', async () => {
    const gate = await stepwise(await fresh());
    const helper = await (await gate.open()).delegate('helper', { expiresInMs: HOUR });
    const reader = await helper.delegate('reader', { expiresInMs: 9 * HOUR });
    await expect(gate.open(reader)).rejects.toMatchObject({ code: 'forbidden' });
    await expect(gate.open(await gate.call(grant, { agent: 'reader' }, helper.token))).rejects.toMatchObject({
      code: 'forbidden',
    });
    gate.advance(HOUR);
    expect(await reader.use('read')).toMatchObject(denied('grant-expired'));
    expect(gate.ran).toEqual([]);
  });

  it('gives twenty children, calling at once, one budget between them', async () => {
    const gate = await stepwise(await fresh(), { contract: BUDGETED });
    const clerk = await gate.open();
    const children = await Promise.all(
      Array.from({ length: 20 }, () => clerk.delegate('reader', { budgets: { reads: 100 } })),
    );
    const answers = await Promise.all(children.map((child) => child.use('read')));
    expect(answers.filter(({ reason }) => reason === 'over-budget')).toHaveLength(15);
    expect(await clerk.use('read')).toMatchObject(denied('over-budget', { rule: 'reads' }));
    expect(gate.ran).toHaveLength(5);
  });

  it('holds a subtree to its lower allowance, which a grandchild cannot raise', async () => {
    const gate = await stepwise(await fresh(), { contract: BUDGETED });
    const clerk = await gate.open();
    const helper = await clerk.delegate('helper', { budgets: { reads: 2 } });
    const reader = await helper.delegate('reader', { budgets: { reads: 5 } });
    await Promise.all([helper.use('read'), reader.use('read')]);
    expect(await reader.use('read')).toMatchObject(denied('over-budget'));
    await Promise.all(Array.from({ length: 5 }, () => clerk.use('read')));
    expect(gate.ran).toHaveLength(5);
    await expect(clerk.delegate('helper', { budgets: { raeds: 1 } })).rejects.toMatchObject({ code: 'invalid-input' });
  });

  it('stops at the depth limit, and at an agent that may not be delegated to', async () => {
    const contract = `${CONTRACT.replace('[read] }', '[read], delegatesTo: [] }')}delegation: { maxDepth: 2 }`;
    const gate = await stepwise(await fresh(), { contract });
    const clerk = await gate.open();
    const deepest = await (await clerk.delegate('helper')).delegate('helper');
    expect(await deepest.use('read')).toMatchObject(admitted);
    expect(await deepest.delegate('helper')).toMatchObject(denied('too-deep'));
    expect(await (await clerk.delegate('reader')).delegate('reader')).toMatchObject(denied('not-delegable'));
    expect(await clerk.delegate('stranger')).toMatchObject(denied('undeclared-agent'));
    expect(await gate.entries('refusal')).toHaveLength(3);
  });

  it("keeps to the data classes of the person's roles today, the agent and every grant above", async () => {
    const gate = await stepwise(await fresh(), { contract: CLASSIFIED });
    await gate.enrol('alice', 'controller');
    const clerk = await gate.open();
    expect(await clerk.use('charts')).toMatchObject(denied('data-class'));
    expect(await clerk.delegate('helper', { dataClasses: ['health'] })).toMatchObject(denied('not-narrowing'));
    await gate.enrol('alice', 'controller', 'doctor');
    for (const child of [
      await clerk.delegate('helper', { dataClasses: ['finance'] }),
      await clerk.delegate('teller'),
    ]) {
      expect(await child.delegate('helper', { dataClasses: ['health'] })).toMatchObject(denied('not-narrowing'));
      expect(await (await child.delegate('helper')).use('charts')).toMatchObject(denied('data-class'));
    }
    expect(gate.ran).toEqual([]);
    expect(await clerk.use('charts')).toMatchObject(admitted);
  });

  it('refuses a data class that the contract does not name, which would be stored for ever', async () => {
    const clerk = await (await stepwise(await fresh())).open();
    await expect(clerk.delegate('helper', { dataClasses: ['ann@example.com'] })).rejects.toMatchObject({
      code: 'invalid-input',
    });
  });

  it("gives a delegate no more for holding its parent's wrapped tool", async () => {
    const gate = await stepwise(await fresh());
    const write = counting();
    const lent = gate.run((run) => {
      const wrapped = run.tool('write', write);
      return run.delegate({ agent: 'reader' }, () => wrapped({}));
    });
    await expect(lent).rejects.toMatchObject({ reason: 'outside-grant' });
    expect(write.calls).toEqual([]);
  });
});
