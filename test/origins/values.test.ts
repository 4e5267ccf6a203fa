import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { accountFor } from '../../src/origins/values/account.js';
import { figuresIn } from '../../src/origins/values/find.js';
import { fieldValue, valuesIn } from '../../src/origins/values/read.js';
import { spellWorking } from '../../src/origins/values/working.js';

const read = (content) => valuesIn(content).flatMap(({ key, isDoubtful }) => (isDoubtful ? [] : key));
const LOCALES = [
  'en-US',
  'en-IN',
  'de-DE',
  'de-CH',
  'fr-FR',
  'es-ES',
  'it-IT',
  'pt-BR',
  'nl-NL',
  'sv-SE',
  'pl-PL',
  'ru-RU',
  'ja-JP',
];

describe('reading values', () => {
  it.each<any>([
    ['EUR1200, 250mg and 85/hour', '1200', '250', '85'],
    ['1.200 € at a rate of 1,0555', '1200', '1.0555'],
    ['a dose of 0.125 mg, or .5 tablets', '0.125', '0.5'],
    ['$1.2m, 3k, 1,5 Mio. and 12万', '1200000', '3000', '1500000', '120000'],
    ['two hundred and ten over three nights', '210', '3'],
    ['a credit of -€35.00, and 10 - 4', '-35', '10', '4'],
    ['pens,3,120.50', '3', '120.5'],
    ['INV-1042 at 14:30 to ann@corp.example', 'inv1042', 'anncorpexample'],
    ['GB29 NWBK 6016 1331 9268 19 for 480.00', 'gb29nwbk60161331926819', '480'],
    ['sort code 20-45-77, account 00123456', '204577', '00123456'],
    ['<td width="90">1,2<b>00</b>.50&nbsp;&euro;</td><td>7</td>', '1200.5', '7'],
    ['Total: 4=2C800.=\r\n00 =E2=82=AC', '4800'],
    ['x=20', '20'],
    [`Subject: =?utf-8?B?${btoa('Pay 4,800.00')}?=`, '4800'],
    [`Content-Transfer-Encoding: base64\n\n${btoa('Due: 4,800.00')}\n\n--end`, 'base64', '4800'],
    ['due 3rd of March 2026, Mar 4, 2026 or 2026-03-05T10:00:00Z', '2026-03-03', '2026-03-04', '2026-03-05'],
    ['12/31/2026 and 31.12.26', '2026-12-31', '2026-12-31'],
    ['key [redacted: credential 2]'],
  ])('reads %j', (text, ...keys) => {
    expect(read(text)).toEqual(keys);
  });

  it('keeps both readings of what is ambiguous, but a JSON number has one', () => {
    const all = (content) => valuesIn(content).map(({ key }) => key);
    expect([all('03/04/2026'), all('1.234'), all(1.234)]).toEqual([
      ['2026-04-03', '2026-03-04'],
      ['1.234', '1234'],
      ['1.234'],
    ]);
  });

  it("reads, and finds, the amounts and dates that the platform's locales write", () => {
    const written = fc.record({
      locale: fc.constantFrom(...LOCALES, 'ar-EG'),
      cents: fc.integer({ min: 1, max: 1e11 }),
      day: fc.integer({ min: 15_000, max: 25_000 }),
    });
    fc.assert(
      fc.property(written, ({ locale, cents, day }) => {
        const date = new Date(day * 86_400_000);
        const money = (cents / 100).toLocaleString(locale, { style: 'currency', currency: 'EUR' });
        const text = `Pay ${money} by ${date.toLocaleDateString(LOCALES.includes(locale) ? locale : 'en', { dateStyle: 'long', timeZone: 'UTC' })}.`;
        const figures = [fieldValue(cents / 100), fieldValue(date.toISOString().slice(0, 10))];
        expect(read(text), text).toEqual(figures.map(({ key }) => key));
        expect(
          figuresIn(text, figures).map(({ length }) => length),
          text,
        ).toEqual([1, 1]);
      }),
    );
  });

  it('takes any text, and keeps each place within it', () => {
    const piece = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.constantFrom('1', ',000', '.', '<b>', '=\n', '&#49;', ' May ', '/', '-'),
    );
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        for (const { start, end, text } of valuesIn(pieces.join('')))
          expect(start >= 0 && start < end && end <= text.length).toBe(true);
      }),
    );
  });
});

describe('accounting for a value', () => {
  function account(name, value, seen) {
    const found = accountFor(fieldValue(value, name), [{ values: valuesIn(seen) }]);
    if (found.how === 'unsupported') return [found.how, found.nearest?.written, found.slip];
    return [found.how, found.how === 'copied' ? found.from.written : spellWorking(found.working)];
  }

  it.each<any>([
    ['amount', 1200.5, 'Summe: 1.200,50 €', 'copied', '1.200,50'],
    ['cents', 480000, 'Invoice 1042 for 4,800.00 USD', 'derived', '4,800.00 × 100'],
    ['gross', 1440, 'Net EUR 1,200.00, VAT 20%', 'derived', '1,200.00 plus 20%'],
    ['total', 611.25, 'Taxi $35.50, hotel $420.00, meals $155.75', 'derived', '35.50 + 420.00 + 155.75'],
    [
      'total',
      292,
      {
        lines: [
          { count: 12, price: 3.5 },
          { count: 40, price: 6.25 },
        ],
      },
      'derived',
      '12 × 3.5 + 40 × 6.25',
    ],
    ['each', 411.52, 'Split $1,234.57 among 3', 'derived', '1,234.57 ÷ 3'],
    ['weight_kg', 69.9, 'She weighs 154 lb', 'derived', '154 ÷ 2.20462'],
    ['due', '2026-04-02', 'Issued 3 March 2026, payable in 30 days', 'derived', '3 March 2026 + 30'],
    ['net', 2100, 'Net total: EUR 1,200.00', 'unsupported', '1,200.00', 'two digits swapped'],
    ['net', 1873.4, 'Page 2. Net total: EUR 1,200.00', 'unsupported', '1,200.00', undefined],
    ['to', 'INV-20471', 'See INV-20417', 'unsupported', 'INV-20417', 'two characters swapped'],
  ])('%s: %s, from %j', (name, value, seen, ...expected) => {
    expect(account(name, value, seen)).toEqual(expected);
  });

  it.each([5, 20, 200])('seldom takes an unrelated amount for a derived one, among %i figures', (count) => {
    const amounts = fc.sample(fc.noBias(fc.integer({ min: 10_000, max: 500_000 })), {
      numRuns: count + 100,
      seed: count,
    });
    const sights = [
      {
        values: valuesIn(
          amounts
            .slice(100)
            .map((cents) => `EUR ${(cents / 100).toFixed(2)}`)
            .join('\n'),
        ),
      },
    ];
    const derived = amounts
      .slice(0, 100)
      .filter((cents) => accountFor(fieldValue(cents / 100), sights).how === 'derived');
    expect(derived.length).toBeLessThanOrEqual(5);
  });
});
