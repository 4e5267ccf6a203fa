import { expect, it } from 'vitest';
import { CONTRACT } from '../support/governed.js';
import { onBothStores } from '../support/stores.js';
import { admitted, denied, HOUR, MINUTE, pending, stepwise } from './fixtures.js';

const READS = { contract: `${CONTRACT}budgets: { reads: { tools: [read], calls: 2, per: 1h } }` };
const PAYEES = {
  contract: `${CONTRACT}budgets: { payee: { tools: [write, pay], sum: amount, max: 0.3, per: 1h, by: to } }`,
};
const INVOICES = {
  contract: CONTRACT.replace('risk: 0.1', 'risk: 0.1, approvers: [controller], businessKey: [invoice]'),
};
const over = denied('over-budget');

onBothStores('budgets', (fresh) => {
  it('slides its window, and charges no denial', async () => {
    const gate = await stepwise(await fresh(), READS);
    const clerk = await gate.open();
    const answers = [];
    for (const minutes of [0, 40, 10, 11, 1, 39]) {
      gate.advance(minutes * MINUTE);
      answers.push(await clerk.use('read'));
    }
    expect(answers).toMatchObject([admitted, admitted, over, admitted, over, admitted]);
  });

  it.each(['a standing grant', 'a grant for each run'])(
    'is not renewed by a new run, writer or restart, under %s',
    async (kind) => {
      const location = await fresh();
      const gate = await stepwise(location, READS);
      const other = await stepwise(location, { contract: null });
      const standing = kind === 'a standing grant' ? await gate.grant() : undefined;
      const read = async (from) => (await from.open(standing)).use('read');
      await read(gate);
      await Promise.all([gate, other, gate, other].map(read));
      expect(await read(await stepwise(location, { contract: null }))).toMatchObject(over);
      expect([...gate.ran, ...other.ran]).toHaveLength(2);
    },
  );

  it('sums exactly for each payee, however the payment is split or the name spelled', async () => {
    const gate = await stepwise(await fresh(), PAYEES);
    const clerk = await gate.open();
    expect(await clerk.use('write', { amount: 0.1, to: 'Acme Ltd' })).toMatchObject(admitted);
    expect(await (await clerk.delegate('helper')).use('write', { amount: 0.2, to: 'ACME LTD.' })).toMatchObject(
      admitted,
    );
    expect(await clerk.use('write', { amount: 0.01, to: 'ａｃｍｅ-ltd' })).toMatchObject(over);
    expect(await clerk.use('write', { amount: 0.3, to: 'Bolt' })).toMatchObject(admitted);
    expect(JSON.stringify(await gate.entries())).not.toMatch(/acme.?ltd/i);
  });

  it('denies a call whose amount or payee cannot be charged', async () => {
    const gate = await stepwise(await fresh(), PAYEES);
    const clerk = await gate.open();
    for (const damage of [
      { amount: -1 },
      { amount: '0.1' },
      { amount: null },
      { to: null },
      { to: ' ' },
      { to: ['a'] },
    ]) {
      expect(await clerk.use('write', { amount: 0.1, to: 'a', ...damage })).toMatchObject(
        denied('invalid-arguments', { rule: 'payee' }),
      );
    }
    expect(await clerk.use('write', { amount: 1e308, to: 'a' })).toMatchObject(over);
    expect(gate.ran).toEqual([]);
  });

  it('judges a held call by the budget at its admission, and not while it waits', async () => {
    const gate = await stepwise(await fresh(), PAYEES);
    const clerk = await gate.open();
    const args = { amount: 0.2, to: 'a' };
    const [early, late] = [await clerk.use('pay', args), await clerk.use('pay', args)];
    await clerk.use('write', args);
    expect(await clerk.claim(late.id)).toMatchObject(pending);
    await gate.approve(early.id);
    expect(await clerk.claim(early.id)).toMatchObject(over);
    gate.advance(HOUR);
    await gate.approve(late.id);
    expect(await clerk.claim(late.id)).toMatchObject(admitted);
    expect(gate.ran).toHaveLength(2);
  });
});

onBothStores('business keys', (fresh) => {
  it('runs one of ten calls for one invoice, in any runs, and holds the rest for a person', async () => {
    const gate = await stepwise(await fresh(), INVOICES);
    const clerks = await Promise.all(Array.from({ length: 10 }, () => gate.open()));
    const answers = await Promise.all(clerks.map((clerk) => clerk.use('write', { invoice: 'INV-7' })));
    expect(gate.ran).toHaveLength(1);
    const at = answers.findIndex(({ status }) => status === 'pending');
    expect(await gate.step(answers[at].id)).toMatchObject({ verdict: 'held', reason: 'duplicate' });
    await gate.approve(answers[at].id);
    expect(await clerks[at].claim(answers[at].id)).toMatchObject(admitted);
  });

  it('knows a key in another spelling, and denies a call without one', async () => {
    const gate = await stepwise(await fresh(), INVOICES);
    const clerk = await gate.open();
    for (const pair of [
      ['INV-7', 'ｉｎｖ 7'],
      [8, '8'],
      ['ΑΣ-Β', 'ΑΣΒ'],
      ['Straße', 'STRASSE'],
    ]) {
      expect(await clerk.use('write', { invoice: pair[0] })).toMatchObject(admitted);
      expect(await clerk.use('write', { invoice: pair[1] })).toMatchObject(pending);
    }
    expect(await clerk.use('write', {})).toMatchObject(denied('invalid-arguments'));
  });

  it('does not count a call that was rejected', async () => {
    const gate = await stepwise(await fresh(), INVOICES);
    const clerk = await gate.open();
    await gate.reject((await clerk.use('write', { invoice: 1 }, { confidence: 0 })).id);
    expect(await clerk.use('write', { invoice: 1 })).toMatchObject(admitted);
  });
});
