import { describe, expect, test } from 'vitest';
import { argumentAt } from '../../src/contract/argument-path.js';
import { compileContract } from '../../src/contract/compile.js';
import { diffContracts } from '../../src/contract/diff.js';
import { parseDuration } from '../../src/contract/duration.js';
import { MINIMAL, mistakesIn, PERMIT } from './support.js';

const toolWith = (settings, more = '') =>
  compileContract({ yaml: `agents: {}\ntools:\n  t: { ${settings} }\n${more}` }).tools.get('t');

describe('defaults', () => {
  test('fill in the least contract', () => {
    const contract = compileContract({ yaml: MINIMAL });
    expect(contract).toMatchObject({
      mode: 'enforce',
      thresholds: { confirm: 0.2, approve: 0.7 },
      delegation: { maxDepth: 8 },
      approvals: { approvers: [], escalateAfterMs: 3_600_000, expireAfterMs: 86_400_000, allowOwn: false },
      onViolation: 'suspend-grant',
    });
    expect([contract.roles, contract.changes]).toEqual([undefined, undefined]);
    expect(contract.tools.get('pay')).toEqual({
      name: 'pay',
      checks: [],
      paths: [],
      effect: 'write',
      blastRadius: 'internal',
      risk: 0.9,
      approvers: ['controller'],
      signatures: 1,
      executor: 'caller',
      idempotent: false,
      timeoutMs: 300_000,
      untrusted: false,
      destinations: [],
      dataClasses: [],
      budgets: [],
    });
  });

  test.each([
    ['effect: read', 0],
    ['effect: write', 0.5],
    ['effect: read, blastRadius: external', 0.5],
    ['effect: write, blastRadius: external', 0.7],
    ['effect: write, blastRadius: irreversible', 0.9],
    ['effect: write, blastRadius: irreversible, risk: 0', 0],
  ])('give {%s} the risk %d', (settings, risk) => expect(toolWith(settings).risk).toBe(risk));

  test('do not fill an empty list of approvers', () => {
    const fallback = 'approvals: { approvers: [cfo] }';
    expect(toolWith('effect: write', fallback).approvers).toEqual(['cfo']);
    expect(toolWith('effect: write, approvers: []', fallback).approvers).toEqual([]);
  });
});

test('a tool lists each of its budgets once', () => {
  const budgets = `budgets:
  often: { tools: [t, t], calls: 20, per: 1h }
  much: { tools: [t], sum: total.cents, max: 500, per: 1d, by: payee }`;
  expect(toolWith('effect: write', budgets).budgets).toEqual([
    { name: 'often', tools: ['t'], max: 20, perMs: 3_600_000, scope: 'tenant' },
    { name: 'much', tools: ['t'], sum: 'total.cents', max: 500, perMs: 86_400_000, scope: 'tenant', by: 'payee' },
  ]);
});

test('names that objects inherit are ordinary names', () => {
  const yaml = 'agents:\n  constructor: { tools: [__proto__] }\ntools:\n  __proto__: { effect: read }\n';
  const policies = 'permit (principal == Agent::"constructor", action == Action::"__proto__", resource);';
  const contract = compileContract({ yaml, policies });
  expect([...contract.tools.keys()]).toEqual(['__proto__']);
  expect(contract.policies.evaluate({ agent: 'constructor', tool: '__proto__', arguments: {}, context: {} })).toEqual({
    allowed: true,
    rule: 'policy-1',
  });
  expect(mistakesIn('agents:\n  a: { tools: [toString] }\ntools: {}')).toHaveLength(1);
});

test('one anchor serves hundreds of tools, and merges can be overridden', () => {
  const aliases = Array.from({ length: 500 }, (_, at) => `  t${at}: *safe\n`).join('');
  const yaml = `agents: {}\ntools:\n  a: &safe { effect: read, risk: 0.1 }\n  b: { <<: *safe, risk: 0.3 }\n${aliases}`;
  const { tools } = compileContract({ yaml });
  expect([tools.get('b').effect, tools.get('b').risk, tools.get('t499').risk]).toEqual(['read', 0.3, 0.1]);
});

describe('a mistake is reported at its line', () => {
  test.each([
    ['  x: { effect: read, rsik: 1 }', 'tools.x.rsik is not a known key. Did you mean "risk"?'],
    ['  x: { risk: 0 }', 'tools.x.effect is missing. Write one of: read, write.'],
    ['  x: { effect: read, risk: 9 }', 'is 9. Write a number from 0 to 1.'],
    ['  x: { effect: read, approvers: }', 'tools.x.approvers is empty.'],
    ['  x: { effect: read, idempotent: yes }', 'is "yes". Write true or false.'],
    ['  x: { effect: read, timeout: 1M }', '"1M" is not a duration'],
    ['  x: { effect: read, arguments: [invoice], businessKey: [invoce] }', 'Did you mean "invoice"?'],
    ['  "#x": { effect: read }', 'Write a name of up to 128'],
    ['  pay: { effect: read }', '"pay" is already set on line 6.'],
    ['  x: *nothing', '*nothing is an alias with no anchor.'],
    ['\tx: { effect: read }', 'Indent with spaces.'],
    ['\u00A0 x: a: b', 'has a non-breaking space.'],
    ['thresholds: { confirm: 0.8 }', 'has confirm (0.8) above approve (0.7).'],
    ['budgets: { b: { tools: [pey], calls: 1, per: 1h } }', 'not a declared tool. Did you mean "pay"?'],
    ['budgets: { b: { tools: [pay], sum: cents, per: 1h } }', 'Give "calls" alone, or both "sum" and "max".'],
    ['budgets: { b: { tools: [pay], calls: 1, max: 2, per: 1h } }', 'Give "calls" alone'],
    ['decisions: { refund: { owner: clerc } }', 'not a declared agent. Did you mean "clerk"?'],
    ['roles: { cfo: { dataClasses: [finance] } }', 'not a data class of any tool.'],
    ['approvals: { escalateTo: [cfo], expireAfter: 1h }', 'Make escalateAfter shorter than expireAfter.'],
    ['changes: { approvers: [] }', 'Name at least one.'],
    ['policies: rules.cedar', 'names rules.cedar, which was not found.'],
    ['"\\e[2J": 1', '\uFFFD[2J is not a known key.'],
  ])('%s', (line, message) => {
    const mistakes = mistakesIn(`${MINIMAL}${line}\n`);
    expect(mistakes[0]).toMatch(/^custody\.yaml:7: /);
    expect(mistakes[0]).toContain(message);
  });

  test.each([
    ['permit (principal, action == Action::"pey", resource);', 'Did you mean "pay"?'],
    ['permit (principal, action, resource) when { principal in [Agent::"clerc"] };', 'Did you mean "clerk"?'],
    ['permit (principal is Agnet, action, resource);', 'Did you mean "Agent"?'],
    ['permit (principal, action, resource == Action::"pay");', 'Write Tool instead.'],
    ['permit (principal, action, resource) when { action == Tool::"pay" };', 'Write Action instead.'],
    ['permit (principal, action, resource) when { context has role };', 'Did you mean "roles"?'],
    ['permit (principal, action, resource) when { principal.name == "clerk" };', 'has no attributes'],
    ['permit (principal, action == Action::"x", resource) when { context.arguments.cent > 1 };', 'mean "cents"?'],
    ['permit (principal, action, resource) when { context.arguments.a > 12.50 };', 'decimal("12.50")'],
    ['permit (principal, action, resource) when { context.arguments.a > 9007199254740993 };', 'cannot hold exactly'],
    ['permit (principal, action, resource) when { [decimal("1.5")].contains(context.arguments.a) };', 'directly'],
    ['permit (principal, action, resource) when { context.arguments.a.lessThan(decimal("5")) };', 'decimal("5.0")'],
    ['permit (principal, action, resource) when { context.depth > 1 && context.depth == decimal("1.5") };', 'in both'],
    ['permit (principal, action, resource) when { context.arguments == { __extn: 1 } };', 'by itself'],
    ['permit (principal == ?principal, action, resource);', 'template'],
    ['permit (principal, action, resource)', 'unexpected end of input'],
    ['@rsik("1") permit (principal, action, resource);', 'Did you mean "risk"?'],
    ['@risk("high") permit (principal, action, resource);', 'a number from 0 to 1'],
    ['@risk permit (principal, action, resource);', 'a number from 0 to 1'],
    ['@risk("1") forbid (principal, action, resource);', 'Put it on a permit.'],
    ['@onViolation("stop") forbid (principal, action, resource);', 'Write "suspend".'],
    ['@id("two words") forbid (principal, action, resource);', 'Write a name'],
    ['@id("policy-1") forbid (principal, action, resource);', 'same name as the policy on line 2'],
  ])('%s', (policy, message) => {
    const yaml = `${MINIMAL}  x: { effect: read, arguments: [cents] }\n`;
    const mistakes = mistakesIn(yaml, `// é; "\r\n${PERMIT}\r\n${policy}\r\n`);
    expect(mistakes).toEqual([expect.stringContaining(message)]);
    expect(mistakes[0]).toMatch(/^policies\.cedar:4: /);
  });

  test('beside all the others, in both files', () => {
    const yaml = 'mode: enforc\nagents:\n  a:\n    tools:\n      - t\n      - u\ntools:\n  t: { efect: read }\n';
    const policies = 'permit (principal, action);\nforbid (principal, action, resource)\nwhen { "ééééééé" ==\n == 1 };';
    expect(mistakesIn(yaml, policies).map((line) => line.split(': ')[0])).toEqual([
      ...[1, 6, 8, 8].map((line) => `custody.yaml:${line}`),
      ...[1, 4].map((line) => `policies.cedar:${line}`),
    ]);
  });

  test('when a policy is too deep for Cedar', () => {
    const deep = `permit (principal, action, resource) when { ${'['.repeat(20_000)}${']'.repeat(20_000)} };`;
    expect(mistakesIn(MINIMAL, PERMIT + deep)).toEqual([expect.stringMatching(/^policies\.cedar:2: Cedar failed/)]);
    expect(mistakesIn(MINIMAL, PERMIT)).toEqual([]);
  });
});

test('a difference covers both files and ignores line ends', () => {
  expect(diffContracts({ yaml: 'a\nb\n' }, { yaml: 'a\nc\n', policies: 'p\n' })).toBe(
    '--- a/custody.yaml\n+++ b/custody.yaml\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n' +
      '--- /dev/null\n+++ b/policies.cedar\n@@ -0,0 +1,1 @@\n+p\n',
  );
  expect(diffContracts({ yaml: '\uFEFFa\r\n' }, { yaml: 'a\n' })).toBe('');
  expect(diffContracts(undefined, { yaml: 'a\n' })).toContain('--- /dev/null\n+++ b/custody.yaml');
});

test('an argument path reaches only data', () => {
  const args = { payee: { iban: 'IE1' }, lines: [{ cents: 5 }], note: null };
  expect(['payee.iban', 'lines.0.cents', 'note'].map((path) => argumentAt(args, path))).toEqual(['IE1', 5, null]);
  for (const path of ['constructor', '__proto__', 'lines.length', 'payee.iban.length', 'note.x']) {
    expect(argumentAt(args, path)).toBeUndefined();
  }
});

test('a duration is a number and one unit', () => {
  expect(['250ms', '90s', '1.5h', '7d'].map(parseDuration)).toEqual([250, 90_000, 5_400_000, 604_800_000]);
  for (const text of ['', '90', '-1h', '0s', '1M', '1h30m', '36501d']) {
    expect(() => parseDuration(text)).toThrow(expect.objectContaining({ code: 'invalid-input' }));
  }
});
