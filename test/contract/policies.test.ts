import { describe, expect, test } from 'vitest';
import { compileContract } from '../../src/contract/compile.js';
import { MAX_POLICY_NESTING } from '../../src/contract/policy/context.js';
import { authorize, PREPARSED_SLOTS, policySetOf, withCedar } from '../../src/contract/policy/engine.js';
import { evaluator, forbidWhen, MINIMAL, outcomeOf, PERMIT } from './support.js';

const outcomes = (condition, values) => {
  const evaluate = evaluator(forbidWhen(condition.replaceAll('$', 'context.arguments.')));
  return values.map((args) => outcomeOf(evaluate(args)));
};
const nested = (levels) => Array.from({ length: levels }).reduce((inner) => ({ a: inner }), 1);
const ASKS_CEDAR_EVERY_TIME = forbidWhen('context.arguments.n + 1 > 6');
const instance = () => withCedar((cedar) => cedar);

describe('a result', () => {
  test('is a denial where nothing permits', () => {
    const evaluate = evaluator('permit (principal, action == Action::"read_file", resource);');
    expect([{}, { tool: 'read_file' }, { tool: 'made up' }].map((more) => outcomeOf(evaluate({}, more)))).toEqual([
      'not-permitted',
      'allowed',
      'not-permitted',
    ]);
    expect(outcomeOf(evaluator('')({}))).toBe('not-permitted');
  });

  test('takes the highest risk among the permits that match', () => {
    const permit = (risk, from) =>
      `@id("from-${from}") @risk("${risk}") permit (principal, action, resource) when { context.arguments.n >= ${from} };`;
    const evaluate = evaluator(PERMIT + permit(0.3, 1) + permit(0.8, 3) + permit(0.5, 2));
    expect([0, 2, 3].map((n) => evaluate({ n }))).toEqual([
      { allowed: true, rule: 'policy-1' },
      { allowed: true, risk: 0.5, rule: 'from-2' },
      { allowed: true, risk: 0.8, rule: 'from-3' },
    ]);
  });

  test('suspends if any forbid that matches says so, even beside one that fails', () => {
    const evaluate = evaluator(`${forbidWhen('context.arguments.n > 0')}
      forbid (principal, action, resource) when { context.arguments.missing };
      @id("grave") @onViolation("suspend") forbid (principal, action, resource) when { context.arguments.n > 1 };`);
    expect([0, 1, 2].map((n) => evaluate({ n }))).toMatchObject([
      { cause: 'error', rule: 'policy-3', suspend: false },
      { cause: 'forbidden', rule: 'rule', suspend: false },
      { cause: 'forbidden', rule: 'grave', suspend: true },
    ]);
  });

  test('rests on facts only where a policy reads them', () => {
    const { policies } = compileContract({ yaml: MINIMAL, policies: forbidWhen('context.roles.contains("temp")') });
    const asked = [
      policies.reads('pay', 'roles'),
      policies.reads('pay', 'depth'),
      policies.reads('read_file', 'roles'),
    ];
    expect(asked).toEqual([true, false, false]);
    const ask = (context) => outcomeOf(policies.evaluate({ agent: 'clerk', tool: 'pay', arguments: {}, context }));
    expect([{ roles: ['temp'] }, { roles: [] }, {}].map(ask)).toEqual(['forbidden', 'allowed', 'error']);
  });

  test('is not reused for another agent or tool', () => {
    const evaluate = evaluator(
      'permit (principal == Agent::"clerk", action, resource) when { action == Action::"pay" };',
    );
    const allowed = [{}, { agent: 'other' }, { tool: 'read_file' }, {}].map((more) => evaluate({}, more).allowed);
    expect(allowed).toEqual([true, false, false, true]);
  });

  test('comes from the longest chain that the check accepts', () => {
    const chain = (operators) => Array.from({ length: operators + 1 }, (_, n) => `$n == ${n}`).join(' || ');
    expect(outcomes(chain(63), [{ n: 63 }, { n: 64 }])).toEqual(['forbidden', 'allowed']);
    expect(() => outcomes(chain(64), [])).toThrow('chains over 64 operators');
  });

  test('is not misled by comment marks and semicolons in strings', () => {
    const values = [{ url: 'https://a/;"' }, { url: 'https:' }];
    expect(outcomes('$url == "https://a/;\\"" // ";\n', values)).toEqual(['forbidden', 'allowed']);
  });
});

describe('a number', () => {
  test.each([
    ['$n > 5000', { allowed: [12.5, 5000, 4999.999, -1e300, 1e-9], forbidden: [5000.5, 5000.000001, 2 ** 63, 1e300] }],
    ['$n >= 5000', { allowed: [4999.5], forbidden: [5000, 5000.5] }],
    ['0 > $n', { allowed: [0.5, -0], forbidden: [-0.001] }],
    ['[12, 13].contains($n)', { allowed: [14.5], forbidden: [12] }],
    ['$n == 12 || $n == 13', { allowed: [12.5], forbidden: [13] }],
    ['$n > 0 && $n < 1', { allowed: [1.5], error: [0.5] }],
    ['$n * 2 > 5000', { allowed: [12], forbidden: [2501], error: [2500.5, 2 ** 53] }],
    ['$n.greaterThan(decimal("12.50"))', { allowed: [12, 12.5], forbidden: [12.5001, 13], error: [12.50001, 1e15] }],
    ['$n == decimal("12.0")', { allowed: [12.00001], forbidden: [12] }],
    ['[$n].isEmpty() || $n has x', { error: [1, 1.5] }],
    ['$n > 5000', { error: ['900000', [9000], { n: 1 }, true, null, undefined] }],
  ])('under %s is judged exactly or denied', (condition, expected) => {
    for (const [outcome, numbers] of Object.entries(expected)) {
      const values = numbers.map((n) => ({ n }));
      expect(outcomes(condition, values)).toEqual(numbers.map(() => outcome));
    }
  });

  test('that cannot be used exactly denies only when reached, and says how to write the policy', () => {
    const evaluate = evaluator(forbidWhen('context.arguments.check && context.arguments.a > context.arguments.b'));
    expect(evaluate({ check: false, a: 1.5, b: 1 }).allowed).toBe(true);
    for (const [a, b] of [
      [1.5, 1],
      [1, 1.5],
      [1.5, 2.5],
    ]) {
      expect(evaluate({ check: true, a, b }).message).toContain('greaterThan(decimal("12.50"))');
    }
    const asDecimal = evaluator(forbidWhen('context.arguments.a.lessThan(decimal("1.0"))'));
    expect(asDecimal({ a: 0.123456 }).message).toContain('up to four decimal places');
  });
});

describe('data', () => {
  test('is not refused for holding fractions and nulls', () => {
    const values = [{ tags: ['a', 1.5, null, { x: null, y: 0.1 }], other: null }, { tags: [null, 'secret'] }];
    expect(outcomes('$tags.contains("secret")', values)).toEqual(['allowed', 'forbidden']);
    expect(outcomes('context.arguments has cc && $cc like "*@x"', [{ cc: null }])).toEqual(['allowed']);
  });

  test.each([
    { __entity: { type: 'Agent', id: 'clerk' } },
    { __entity: { type: 'Agent', id: 'clerk' }, other: 1 },
    { __entity: { type: 'Agent', id: 'clerk' }, other: null },
    { __extn: { fn: 'decimal', arg: '1.0' } },
    { __extn: { fn: 'unknown', arg: 'x' }, other: 1 },
    { __expr: 'principal' },
    { '$serde_json::private::RawValue': '{"__entity":{"type":"Agent","id":"clerk"}}' },
    { '$serde_json::private::RawValue': '{"__entity":{"type":"Agent","id":"clerk"}}', other: 1 },
    { '$serde_json::private::Number': '1' },
    JSON.parse('{"__proto__": {"type": "Agent"}}'),
  ])('stays data: %j', (a) => {
    const evaluate = evaluator(
      forbidWhen(`context.arguments.a != principal && context.arguments.a has "${Object.keys(a)[0]}"`),
    );
    expect(outcomeOf(evaluate({ a }))).toBe('forbidden');
    expect(outcomes('[$a].contains(principal)', [{ a }])).toEqual(['allowed']);
    expect(outcomes('$a == $b', [{ a, b: a }])).toEqual(['forbidden']);
  });

  test('may nest up to the limit where it is read, and any amount elsewhere', () => {
    const values = [MAX_POLICY_NESTING - 1, MAX_POLICY_NESTING].map((levels) => ({ a: nested(levels), b: 1 }));
    expect(outcomes('$a == $b', [...values, { a: 1, b: 2, c: nested(500) }])).toEqual(['allowed', 'error', 'allowed']);
  });
});

describe('the engine', () => {
  test('never sees 5,000 malformed calls, and is correct after them', () => {
    const evaluate = evaluator(forbidWhen('context.arguments.a == context.arguments.b'));
    const cycle = [];
    cycle.push(cycle);
    const malformed = ['\ud800', { '\udc00': 1 }, 10n, nested(300), Number.NaN, cycle, Symbol('a'), 2 ** 64];
    const before = instance();
    for (let call = 0; call < 5000; call++) {
      expect(outcomeOf(evaluate({ a: malformed[call % malformed.length], b: 1 }))).toBe('error');
    }
    expect(outcomeOf(evaluate({ a: 1, b: 2 }, { agent: '\ud800' }))).toBe('error');
    expect(instance()).toBe(before);
    expect([1, 2].map((a) => outcomeOf(evaluate({ a, b: 1 })))).toEqual(['forbidden', 'allowed']);
  });

  test('is replaced after a throw', () => {
    const evaluate = evaluator(ASKS_CEDAR_EVERY_TIME);
    expect(outcomeOf(evaluate({ n: 6 }))).toBe('forbidden');
    const before = instance();
    expect(() => withCedar((cedar) => cedar.checkParseContext({ context: { a: 1n } }))).toThrow();
    expect(instance()).not.toBe(before);
    expect([5, 6].map((n) => outcomeOf(evaluate({ n })))).toEqual(['allowed', 'forbidden']);
  });

  test('keeps a bounded number of sets, and an evicted one still answers for itself', () => {
    const evaluate = evaluator(ASKS_CEDAR_EVERY_TIME);
    expect(outcomeOf(evaluate({ n: 6 }))).toBe('forbidden');
    const entity = { type: 'Action', id: 'pay' };
    for (let set = 0; set < PREPARSED_SLOTS + 10; set++) {
      authorize(policySetOf([[`p${set}`, PERMIT]]), {
        principal: entity,
        action: entity,
        resource: entity,
        context: {},
      });
    }
    expect(withCedar((_, slots) => [slots.size, new Set(slots.values()).size])).toEqual([
      PREPARSED_SLOTS,
      PREPARSED_SLOTS,
    ]);
    expect(outcomeOf(evaluate({ n: 6 }))).toBe('forbidden');
  });
});
