import { expect, it, vi } from 'vitest';
import { proposeAction } from '../../src/operations/actions.js';
import { applyContract } from '../../src/operations/contract.js';
import { requestErasure } from '../../src/operations/erasure.js';
import { linkPeople } from '../../src/operations/people.js';
import { delegate, grant } from '../../src/operations/runs.js';
import { Tables } from '../../src/store/tables.js';
import { CONTRACT } from '../support/governed.js';
import { eitherWay, HOUR, once, passTime, released, verifies, word } from './support.js';

const budget = (more = '', name = 'daily') =>
  `${CONTRACT}budgets:\n  ${name}: { tools: [write, pay], sum: cents, max: 50000, per: 1d${more} }\n`;
const spend = async (gate, who, cents, more = {}) => word(await once(gate, who, 'write', { cents, ...more }));
const apply = (gate, yaml) => gate.call(applyContract, { yaml });
const standing = (gate, terms = {}) => gate.call(grant, { agent: 'clerk', person: 'alice', ...terms });

eitherWay('with 49,999 of 50,000 spent', (open) => {
  it.each([
    ['for another person', async () => 'dave'],
    ['under a new grant', standing],
    ['for another agent', (gate) => standing(gate, { agent: 'helper' })],
    ['after a link', (gate) => gate.call(linkPeople, { names: ['al', 'alice'] }).then(() => 'al')],
    ['after a renaming', (gate) => apply(gate, budget('', 'spend')).then(() => 'alice')],
    ['after a narrower scope', (gate) => apply(gate, budget(', scope: person')).then(() => 'alice')],
    ['after a `by` is added', (gate) => apply(gate, budget(', by: to')).then(() => 'alice')],
    [
      'after an erasure and a renaming',
      async (gate) => {
        await gate.call(requestErasure, { person: 'alice' });
        await apply(gate, budget(', by: to', 'spend'));
        return 'dave';
      },
    ],
  ])('900 more is denied %s, and 1 is not', async (_, change) => {
    const gate = await open({ contract: budget() });
    expect(await spend(gate, 'alice', 49_999, { to: 'Acme' })).toBe('admitted');
    const who = await change(gate);
    expect(await spend(gate, who, 900, { to: 'Acme' })).toBe('over-budget');
    expect(await spend(gate, who, 1, { to: 'Acme' })).toBe('admitted');
  });
});

eitherWay('a budget', (open) => {
  it('counts what was admitted in its window before it was written, by when it was admitted', async () => {
    const gate = await open();
    await spend(gate, 'alice', 30_000);
    const clerk = await gate.clerkOf();
    const held = await clerk.propose('pay', { cents: 49_999 });
    await clerk.propose('pay', { cents: 1 });
    passTime(20 * HOUR);
    await gate.approve(held.id);
    await clerk.claim(held.id);
    passTime(20 * HOUR);
    await apply(gate, budget());
    expect([await spend(gate, 'dave', 2), await spend(gate, 'dave', 1)]).toEqual(['over-budget', 'admitted']);
  });

  it('with the scope of a person follows that human through grants and links', async () => {
    const gate = await open({ contract: budget(', scope: person') });
    expect([await spend(gate, 'alice', 30_000), await spend(gate, 'al', 19_999)]).toEqual(['admitted', 'admitted']);
    await gate.call(linkPeople, { names: ['al', 'alice'] });
    expect(await spend(gate, await standing(gate), 900)).toBe('over-budget');
    expect(await spend(gate, 'dave', 50_000)).toBe('admitted');
  });

  it.each([
    ['agent', 'over-budget'],
    ['run', 'admitted'],
  ])('with the scope of one %s is not dodged by delegating', async (scope, inAnotherRun) => {
    const gate = await open({ contract: budget(`, scope: ${scope}`) });
    const clerk = await gate.clerkOf();
    await clerk.propose('write', { cents: 49_999 });
    const { token } = (await gate.call(delegate, { agent: 'helper' }, clerk.token)).grant;
    const answer = await gate.call(proposeAction, { tool: 'write', arguments: { cents: 900 } }, token);
    expect(answer).toMatchObject({ reason: 'over-budget', message: expect.stringContaining(`for this ${scope};`) });
    expect(await spend(gate, 'dave', 900)).toBe(inAnotherRun);
    expect(await spend(gate, await standing(gate, { agent: 'helper' }), 900)).toBe('admitted');
  });

  it("keeps a grant's lower allowance when it is renamed", async () => {
    const gate = await open({ contract: budget() });
    const capped = await standing(gate, { budgets: { daily: 1000 } });
    await spend(gate, capped, 999);
    await apply(gate, budget('', 'spend'));
    expect([await spend(gate, capped, 2), await spend(gate, capped, 1)]).toEqual(['over-budget', 'admitted']);
  });

  it('gives one payee one allowance in any spelling, and two payees two', async () => {
    const gate = await open({ contract: budget(', by: to') });
    const answers = [];
    for (const to of ['DE89 3704 0044', 'de8937040044', '007', 7, '1-12', '11-2']) {
      answers.push((await spend(gate, 'alice', 50_000, { to })) === 'admitted');
    }
    expect(answers).toEqual([true, false, true, false, true, true]);
  });

  it('and a business key cost an admission no more reading after 200 calls than after 5', async () => {
    const contract = budget(', by: to').replace('risk: 0.1', 'risk: 0.1, businessKey: [invoice]');
    const clerk = await (await open({ contract })).clerkOf();
    const select = vi.spyOn(Tables.prototype as any, 'select');
    // The numbers are too short for the detector of value conflicts, whose reading is not the admission's.
    const pay = (n) => clerk.propose('write', { cents: 1, to: 'Acme', invoice: `INV-${n}` });
    const rowsRead = async (n) => {
      await pay(n);
      select.mockClear();
      expect(word(await pay(n + 1))).toBe('admitted');
      // The detectors follow the ledger meanwhile, by position.
      const results = select.mock.results.filter((_, at) => String(select.mock.calls[at][0]).includes('postings'));
      return (await Promise.all(results.map(({ value }) => value))).flat().length;
    };
    await Promise.all([1, 2, 3].map(pay));
    const early = await rowsRead(4);
    await Promise.all(Array.from({ length: 195 }, (_, n) => pay(n + 6)));
    const late = await rowsRead(777);
    select.mockRestore();
    expect(late).toBeLessThanOrEqual(early + 10);
  });
});

eitherWay('in a ledger of the first release', (open) => {
  it.each(['total', 'renamed'])('what was spent still counts, erased or not, against "%s"', async (name) => {
    const { gate, issued, yaml } = await released(open);
    if (name !== 'total') await apply(gate, yaml.replace('total', name).replace('by-vendor', 'each'));
    let invoice = 100;
    const pay = (who, vendor, cents) => once(gate, who, 'pay', { vendor, cents, invoice: invoice++ });
    const over = (text) => ({ reason: 'over-budget', message: expect.stringContaining(text) });

    expect(await pay('carol', 'Dunn', 1001)).toMatchObject(over('allows 50000; 49000 is used'));
    expect(await pay(issued.bob, 'Dunn', 101)).toMatchObject(over('allows 20000 for this grant; 19900 is used'));
    // The erased payment of 100 could have gone to any vendor.
    expect(await pay(issued.alice, 'ACME', 901)).toMatchObject(over('allows 30000 for this vendor; 29100 is used'));
    expect(word(await pay(issued.alice, 'Dunn', 1000))).toBe('admitted');
    await verifies(gate);
  });
});
