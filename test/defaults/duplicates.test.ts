import { expect, it } from 'vitest';
import { compileContract } from '../../src/contract/compile.js';
import { applyContract } from '../../src/operations/contract.js';
import { requestErasure } from '../../src/operations/erasure.js';
import { revoke } from '../../src/operations/orders.js';
import { enrolPerson } from '../../src/operations/people.js';
import { eitherWay, once, released, verifies, word } from './support.js';

const keyed = (keys: Record<string, string>) => `
agents:
  clerk: { tools: [${Object.keys(keys)}] }
approvals: { approvers: [controller] }
tools:
${Object.entries(keys)
  .map(([tool, key]) => `  ${tool}: { effect: write, risk: 0.1${key && `, businessKey: ${key}`} }`)
  .join('\n')}
`;
const INVOICE = { vendor: 'Acme', invoice: 'INV-007' };
const BOTH = keyed({ pay: '[vendor, invoice]' });

async function pay(gate, args, { tool = 'pay', who = 'dave' } = {}) {
  const answer = await once(gate, who, tool, args);
  return answer.message?.includes('has the same') ? `${answer.status}: duplicate` : word(answer);
}
const HELD = 'pending: duplicate';

const SAME = [
  ['INV-007', 'INV-7'],
  ['007', 7],
  ['12.50', 12.5],
  ['$88.50', 88.5],
  ['-1.088,50 €', '-€1088.5'],
  ['1,012.50', 1012.5],
  ['1.012,50', '1012.5'],
  ['+5', '5.00'],
  ['−5', -5],
  [1e21, '1000000000000000000000'],
  ['INV-2024-001', 'inv 2024/1'],
  ['INV-2024-001', 'INV2024001'],
  ['DE8937040044', 'DE89 3704 0044'],
  ['INV-٤٢', 'INV\u200b-4\u200b2'],
  ['José', 'JOSE'],
];
const DIFFERENT = [
  [5, -5],
  [12.5, 125],
  ['12.5', '12.05'],
  ['INV-1-12', 'INV-11-2'],
  ['1 112', '11 12'],
  ['INV-1', 'INV-10'],
  ['किरण', 'करण'],
  ['かき', 'がき'],
];

eitherWay('two values of a business key', (open) => {
  it.each([
    ['are one if only their spelling differs', SAME, HELD],
    ['are two if they mean different things', DIFFERENT, 'admitted'],
  ])('%s', async (_, pairs, expected) => {
    const gate = await open({ contract: BOTH });
    for (const [at, pair] of [...pairs, ...pairs.map((pair) => pair.toReversed())].entries()) {
      const answers = [];
      for (const invoice of pair) answers.push(await pay(gate, { vendor: at, invoice }));
      expect(answers, pair.join(' and ')).toEqual(['admitted', expected]);
    }
  });
});

eitherWay('an invoice that was paid is held', (open) => {
  it.each([
    ['the key is reordered', '[vendor, invoice]', '[invoice, vendor]'],
    ['the key loses a part', '[vendor, invoice]', '[invoice]'],
    ['the key gains a part', 'invoice', '[vendor, invoice]'],
    ['the tool is first given a key', '', '[invoice]'],
  ])('after %s', async (_, before, after) => {
    const gate = await open({ contract: keyed({ pay: before }) });
    await pay(gate, INVOICE);
    await gate.call(applyContract, { yaml: keyed({ pay: after }) });
    expect([await pay(gate, INVOICE), await pay(gate, { ...INVOICE, invoice: 8 })]).toEqual([HELD, 'admitted']);
    await verifies(gate);
  });

  it('after the key was taken away and put back', async () => {
    const gate = await open({ contract: BOTH });
    await pay(gate, { ...INVOICE, invoice: 1 });
    await gate.call(applyContract, { yaml: keyed({ pay: '' }) });
    await pay(gate, INVOICE);
    await gate.call(applyContract, { yaml: BOTH });
    expect(await pay(gate, INVOICE)).toBe(HELD);
  });

  it('after the person who asked is erased, though no entry shows the invoice', async () => {
    const gate = await open({ contract: BOTH });
    await pay(gate, INVOICE, { who: 'alice' });
    await gate.call(requestErasure, { person: 'alice' });
    expect(JSON.stringify(await gate.local.ledger.between(0, 1e9))).not.toMatch(/acme|INV/);
    expect(await pay(gate, INVOICE)).toBe(HELD);
    await verifies(gate);
  });

  it('through any tool whose key has parts of the same names', async () => {
    const contract = keyed({
      pay: '[vendor, invoice]',
      wire: '[invoice, vendor]',
      cheque: '{ vendor: payee, invoice: bill.number }',
      refund: '{ vendor: vendor, refunded: invoice }',
    });
    const gate = await open({ contract });
    await pay(gate, INVOICE);
    expect(await pay(gate, INVOICE, { tool: 'wire' })).toBe(HELD);
    expect(await pay(gate, { payee: 'ACME', bill: { number: 'inv 7' } }, { tool: 'cheque' })).toBe(HELD);
    expect(await pay(gate, INVOICE, { tool: 'refund' })).toBe('admitted');
  });
});

it.each([
  ['{}', 'tools.pay.businessKey is a mapping'],
  ['{ invoice: 7 }', 'tools.pay.businessKey.invoice is 7'],
  ['{ invoice: invoce }, arguments: [invoice]', 'Did you mean "invoice"?'],
])('the business key %s is a mistake', (key, message) => {
  expect(() => compileContract({ yaml: keyed({ pay: key }) })).toThrow(message);
});

eitherWay('a person who is erased', (open) => {
  const comesBack = async (gate, name) => word(await gate.clerkOf(name));

  it('stays barred if they were disabled, until an admin adds them again', async () => {
    const gate = await open();
    await gate.call(revoke, { person: 'alice' });
    for (const name of ['alice', ' ALICE']) {
      await gate.call(requestErasure, { person: 'alice' });
      expect(await comesBack(gate, name)).toBe('person-disabled');
    }
    await gate.call(enrolPerson, { name: 'alice' });
    expect(await comesBack(gate, 'alice')).toBe('opened');
    await gate.call(requestErasure, { person: 'alice' });
    expect(await comesBack(gate, 'alice')).toBe('opened');
    await verifies(gate);
  });
});

eitherWay('in a ledger of the first release', (open) => {
  it.each([
    ['as it is', async () => {}],
    [
      'after an erasure',
      async (gate, yaml) => {
        await gate.call(requestErasure, { person: 'alice' });
        // Her erased payments would now use up every vendor's allowance.
        await gate.call(applyContract, { yaml: yaml.replace('max: 30000', 'max: 50000') });
      },
    ],
    ['after the tool is renamed', (gate, yaml) => gate.call(applyContract, { yaml: yaml.replaceAll('pay', 'wire') })],
  ])('its business keys count by the new rules, %s', async (how, change) => {
    const { gate, yaml } = await released(open);
    await change(gate, yaml);
    const options = { tool: how.includes('renamed') ? 'wire' : 'pay' };
    const again = (vendor, invoice) => pay(gate, { vendor, invoice, cents: 1 }, options);
    expect([await again('acme', 'INV-7'), await again('Brill', '05')]).toEqual([HELD, HELD]);
    expect(await again('Brill', -5)).toBe('admitted');
    await verifies(gate);
  });
});
