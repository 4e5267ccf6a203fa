import canonicalize from 'canonicalize';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { canonicalJson, exactJson, nearestJson } from '../../src/model/json.js';
import { limits } from '../../src/model/limits.js';

const circular = { name: 'loop' };
circular.self = circular;

class Order {
  cents = 5;
}

const ODD = [
  // What it is called, the value, and the nearest JSON.
  ['NaN', Number.NaN, 'NaN'],
  ['-Infinity', Number.NEGATIVE_INFINITY, '-Infinity'],
  ['undefined', undefined, null],
  ['a bigint', 2n ** 64n, '18446744073709551616'],
  ['a function', () => 1, null],
  ['a symbol', Symbol('s'), 'Symbol(s)'],
  ['text with a lone surrogate', 'a\ud800', 'a\ufffd'],
  ['text with a lone surrogate', { '\udc00': 1 }, { '\ufffd': 1 }],
  ['an instance of Date', new Date(0), '1970-01-01T00:00:00.000Z'],
  ['an instance of Map', new Map([['a', 1n]]), [['a', '1']]],
  ['an instance of Set', new Set([1]), [1]],
  ['an instance of Buffer', Buffer.from('hi'), { base64: 'aGk=' }],
  ['an instance of TypeError', new TypeError('no'), { name: 'TypeError', message: 'no' }],
  ['an instance of Order', new Order(), { cents: 5 }],
  ['a circular reference', circular, { name: 'loop', self: '[circular]' }],
];

describe.each([exactJson, nearestJson])('%o', (convert) => {
  it('copies any JSON unchanged', () => {
    fc.assert(
      fc.property(fc.jsonValue({ stringUnit: 'binary' }), (value) => void expect(convert(value, 'it')).toEqual(value)),
    );
  });

  it('shares nothing with the original, and takes a repeated object for no cycle', () => {
    const item = { cents: 1, absent: undefined };
    const copy = convert([item, item], 'it');
    item.cents = 2;
    expect(copy).toStrictEqual([{ cents: 1 }, { cents: 1 }]);
  });

  it('keeps a member named __proto__ as data', () => {
    const text = '{"__proto__":{"admin":true}}';
    const copy = convert(JSON.parse(text), 'it');
    expect([canonicalJson(copy), copy.admin]).toEqual([text, undefined]);
  });

  it('takes nesting up to the limit', () => {
    const nested = (depth) => Array.from({ length: depth }).reduce((inner) => ({ inner }), 0);
    expect(convert(nested(limits.nestingDepth), 'it')).toEqual(nested(limits.nestingDepth));
    for (const depth of [limits.nestingDepth + 1, 100_000]) {
      expect(() => convert(nested(depth), 'result')).toThrow(
        expect.objectContaining({ code: 'limit-exceeded', message: 'result is nested more than 128 levels deep.' }),
      );
    }
  });
});

it.each(ODD)('exactJson refuses %s and says where, and nearestJson keeps what it can', (words, value, nearest) => {
  const message = expect.stringMatching(`^arguments\\.items\\[0\\]\\S* is ${words},`);
  expect(() => exactJson({ items: [value] }, 'arguments')).toThrow(
    expect.objectContaining({ code: 'invalid-input', message }),
  );
  expect(nearestJson([value], 'result')).toEqual([nearest]);
});

it('makes of anything a value that JSON holds exactly', () => {
  const extras = { withBigInt: true, withDate: true, withMap: true, withSet: true, withTypedArray: true };
  const anything = fc.anything({ ...extras, withBoxedValues: true, withNullPrototype: true, withSparseArray: true });
  fc.assert(
    fc.property(anything, (value) => {
      const nearest = nearestJson(value, 'it');
      expect(exactJson(nearest, 'it')).toEqual(nearest);
    }),
  );
});

describe('canonicalJson', () => {
  const key = fc.oneof(fc.string({ unit: 'binary' }), fc.nat(20).map(String), fc.constantFrom('__proto__', 'toJSON'));
  const wide = fc.dictionary(key, fc.option(fc.jsonValue({ maxDepth: 1 }), { nil: undefined }), {
    maxKeys: 40,
    size: 'max',
  });

  it('gives the bytes that another implementation gives', () => {
    const text = fc.string({ unit: fc.constantFrom(...'a"\\/\0\b\n\x1f\x7f\u2028é€😀\uffff') });
    const value = fc.oneof(
      fc.jsonValue({ stringUnit: 'binary' }),
      wide,
      text,
      fc.constant([undefined, -0, 1e21, 1e-7, new Date(0)]),
    );
    fc.assert(
      fc.property(value, (value) => canonicalJson(value) === canonicalize(value)),
      { numRuns: 1000 },
    );
  });

  it.each([Number.NaN, Number.POSITIVE_INFINITY, 'a\ud800', { '\udc00': 1 }, 1n, () => 1])('refuses %o', (odd) =>
    expect(() => canonicalJson({ odd })).toThrow('JSON cannot hold'),
  );
});
