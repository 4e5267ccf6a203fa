import assert from 'node:assert/strict';
import { PolicyEngine } from '@microsoft/agent-governance-sdk';
import { compileContract } from '../../dist/contract/compile.js';
import { argumentsOf, contractOf, toolsOf } from '../support/admissions.js';
import { perSecond, sideBySide } from '../support/timing.js';

const ROUNDS = 7;
const DENIED_EVERY = 10;

export async function* measure(bench) {
  const calls = Array.from({ length: bench.scaled(20_000, 5000) }, (_, at) => ({
    ...argumentsOf(at),
    ...(at % DENIED_EVERY === 0 && { cents: 600_000 + at }),
  }));
  const rateOf = (tools, isAllowed) => () =>
    perSecond(calls.length, () => {
      for (const [at, args] of calls.entries()) {
        assert.equal(isAllowed(tools[(at * 7) % tools.length], args), at % DENIED_EVERY !== 0);
      }
    });
  const [few, many] = [toolsOf(50), toolsOf(500)];
  const [usual, theirs] = [rateOf(few, ours(few)), rateOf(few, peer(few))];
  const unit = 'calls/s';
  yield { variant: '100 rules', ...(await sideBySide(ROUNDS, usual, theirs)), unit, atLeast: 2 };
  yield { variant: '1,000 rules', ...(await sideBySide(ROUNDS, rateOf(many, ours(many)), usual)), unit, atLeast: 0.67 };
}

function ours(tools) {
  const { policies } = compileContract(contractOf(tools));
  return (tool, args) => policies.evaluate({ agent: 'clerk', tool, arguments: args, context: {} }).allowed;
}

function peer(tools) {
  const rules = tools.flatMap((tool) =>
    ['arguments.cents > 500000', "arguments.payee.country == 'XX'"].map((test, at) => ({
      name: `${tool}-${at}`,
      condition: `tool == '${tool}' and ${test}`,
      ruleAction: 'deny',
    })),
  );
  const engine = new PolicyEngine();
  engine.loadPolicy({ name: 'bench', agents: ['*'], rules, default_action: 'allow' });
  return (tool, args) => engine.evaluatePolicy('clerk', { tool, arguments: args }).allowed;
}
