import { isAuthorized } from '@cedar-policy/cedar-wasm/nodejs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { evaluator, outcomeOf, PERMIT } from './support.js';

// The twin is plain Cedar, given every policy and the whole context. It can take quarters because every number,
// in policies and arguments alike, is multiplied by four, which changes no comparison or sum.
function twin(policies, tool, args) {
  const { response } = isAuthorized({
    principal: { type: 'Agent', id: 'clerk' },
    action: { type: 'Action', id: tool },
    resource: { type: 'Tool', id: tool },
    context: { arguments: JSON.parse(JSON.stringify(args), (_, item) => (typeof item === 'number' ? item * 4 : item)) },
    entities: [],
    policies: { staticPolicies: policies.replace(/\d+/g, (digits) => String(digits * 4)) },
  });
  if (response.decision === 'deny' && response.diagnostics.reason.length > 0) return 'forbidden';
  if (response.diagnostics.errors.length > 0) return 'error';
  return response.decision === 'allow' ? 'allowed' : 'not-permitted';
}

const spelled = (...parts) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(''));

const whole = fc.integer({ min: -2, max: 2 });
const path = spelled('context.arguments', fc.constantFrom('.a', '.a', '.b', '.b', '.r.a', '["r"].b', '.r', '.s', ''));
const literal = fc.oneof(whole.map(String), whole.map(String), fc.constantFrom('"x"', 'true', '[1]', '{a: 1, b: 1}'));
const operator = fc.constantFrom(' < ', ' <= ', ' > ', ' >= ', ' == ', ' != ');
const { condition } = fc.letrec((tie) => ({
  term: fc.oneof(
    { maxDepth: 2 },
    { arbitrary: path, weight: 6 },
    spelled('(', path, fc.constantFrom(' + ', ' - '), tie('term'), ')'),
    spelled('(if ', tie('condition'), ' then ', path, ' else ', literal, ')'),
    spelled('{left: ', path, '}.left'),
  ),
  condition: fc.oneof(
    { maxDepth: 3 },
    spelled(path, operator, literal),
    spelled(literal, operator, tie('term')),
    spelled(tie('term'), operator, tie('term')),
    spelled(tie('term'), ' has ', fc.constantFrom('a', 'r', 'r.a')),
    spelled('[', literal, ', ', fc.oneof(literal, path), '].contains(', path, ')'),
    spelled('context.arguments.s', fc.constantFrom('.isEmpty()', '.contains(1)', '.contains(context.arguments.a)')),
    spelled(path, ' like "', fc.string({ unit: fc.constantFrom('x', 'y', '*'), maxLength: 4 }), '"'),
    spelled('(', tie('condition'), fc.constantFrom(') && (', ') || (', ') && !('), tie('condition'), ')'),
  ),
}));
const policy = spelled(
  fc.constantFrom('permit', 'forbid'),
  ' (principal, ',
  fc.constantFrom(
    'action, resource',
    'action == Action::"pay", resource',
    'action in [Action::"pay", Action::"read_file"], resource is Tool',
    'action, resource in Tool::"read_file"',
  ),
  fc.constantFrom(') when { ', ') unless { '),
  condition,
  ' };\n',
);
const policies = spelled(
  fc.constantFrom(PERMIT, PERMIT, ''),
  fc.array(policy, { minLength: 1, maxLength: 3 }).map((all) => all.join('')),
);

const text = fc.string({ unit: fc.constantFrom('x', 'y'), maxLength: 3 });

function requests(number) {
  const value = fc.oneof(
    { arbitrary: number, weight: 8 },
    { arbitrary: text, weight: 3 },
    fc.constantFrom(true, false, [1], {}),
  );
  const r = fc.record({ a: value, b: value }, { requiredKeys: ['a'] });
  const args = fc.record({ a: value, b: value, r, s: fc.array(number, { maxLength: 3 }) });
  return fc.array(fc.tuple(fc.constantFrom('pay', 'read_file'), args), { minLength: 16, maxLength: 16 });
}

function compare(number, check) {
  const seen = new Set();
  const property = fc.property(policies, requests(number), (text, calls) => {
    const evaluate = evaluator(text);
    for (const [tool, args] of calls) {
      const outcome = outcomeOf(evaluate(args, { tool }));
      seen.add(outcome);
      check(outcome, twin(text, tool, args));
    }
  });
  fc.assert(property, { numRuns: 300 });
  expect(seen.size).toBe(4);
}

test('slicing policies, cutting down the context and reusing results change no answer', () => {
  compare(whole, (outcome, exact) => expect(outcome).toBe(exact));
});

test('a fraction gets the exact answer or an error', () => {
  const quarter = fc.integer({ min: -9, max: 9 }).map((quarters) => quarters / 4);
  compare(quarter, (outcome, exact) => expect([exact, 'error']).toContain(outcome));
});

test('a pattern matches the same texts as in Cedar alone', () => {
  const pattern = fc.string({ unit: fc.constantFrom('x', 'y', '😀', '*', '*', '\\*'), maxLength: 5 });
  const texts = fc.array(fc.string({ unit: fc.constantFrom('x', 'x', 'y', '😀', '*'), maxLength: 4 }), {
    minLength: 30,
  });
  fc.assert(
    fc.property(pattern, texts, (pattern, texts) => {
      const policy = `permit (principal, action, resource) when { context.arguments.a like "${pattern}" };`;
      const evaluate = evaluator(policy);
      for (const a of texts) expect(outcomeOf(evaluate({ a }))).toBe(twin(policy, 'pay', { a }));
    }),
  );
});
