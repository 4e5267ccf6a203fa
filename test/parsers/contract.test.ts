import { policySetTextToParts, policyToJson } from '@cedar-policy/cedar-wasm/nodejs';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { compileContract } from '../../src/contract/compile.js';
import { parsePolicies } from '../../src/contract/policy/parse.js';
import { declaredIn } from '../../src/contract/references.js';
import { CustodyError } from '../../src/model/errors.js';
import { misshapen, runs, testParser } from './damage.js';

const YAML = `agents:
  clerk: { tools: &all [read, pay], delegatesTo: [helper] }
  helper:
    tools: *all # the same
tools:
  read: { effect: read }
  pay:
    effect: write
    risk: 0.9
    approvers: [controller]
    signatures: 2
budgets:
  spend: { tools: [pay], sum: cents, max: 5000, per: 1d }
`;

const POLICIES = `permit (principal, action, resource); // all; "but"
@id("cap://high")
forbid (principal, action == Action::"pay", resource) when { context.arguments.cents > 500 };
forbid (principal, action, resource) when { context.arguments.to like "*\\";//*" };
`;

const namesItsLine = (error) => error instanceof CustodyError && /^custody\.yaml:\d+: /m.test(error.message);

/** Each setting that the file gives must be in the contract, as it was given. */
function expectSettings(given, contract) {
  for (const section of ['agents', 'tools', 'budgets']) {
    expect([...contract[section].keys()]).toEqual(Object.keys(given[section] ?? {}));
    for (const [name, settings] of Object.entries(given[section] ?? {})) {
      for (const [key, value] of Object.entries(settings ?? {})) {
        if (key === 'per' || value === null) continue;
        const read = contract[section].get(name)[key];
        expect(new Set([read].flat()), `${section}.${name}.${key}`).toEqual(new Set([value].flat()));
      }
    }
  }
}

describe('a contract', () => {
  testParser({
    samples: [YAML],
    read: (yaml) => compileContract({ yaml }),
    isRefusal: namesItsLine,
    check: (yaml, contract) => expectSettings(parse(yaml.toWellFormed().replace(/\r\n?/g, '\n')), contract),
  });

  it('keeps or refuses any value in any place', () => {
    const property = fc.property(misshapen(JSON.parse(JSON.stringify(parse(YAML)))), (value) => {
      const yaml = JSON.stringify(value);
      try {
        expectSettings(JSON.parse(yaml), compileContract({ yaml }));
      } catch (error) {
        if (!namesItsLine(error)) throw error;
      }
    });
    fc.assert(property, runs(500));
  });
});

describe('a file of policies', () => {
  const declared = declaredIn(parse(YAML));
  const meanings = (texts) => texts.map((text) => JSON.stringify(policyToJson(text))).sort();
  testParser({
    samples: [POLICIES],
    runs: 500,
    read: (text) => parsePolicies(text.toWellFormed().replaceAll('\r', '\n'), declared),
    isRefusal: () => false,
    check(text, { rules, mistakes }) {
      if (text === POLICIES) expect(mistakes).toEqual([]);
      if (mistakes.length > 0) return;
      const { policies, errors } = policySetTextToParts(text.toWellFormed().replaceAll('\r', '\n'));
      expect(errors).toBeUndefined();
      expect(meanings(rules.map((rule) => rule.text))).toEqual(meanings(policies));
    },
  });
});
